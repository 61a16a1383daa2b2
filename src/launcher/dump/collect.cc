#include "launcher/dump/collect.h"

#include <algorithm>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "config/secrets.h"
#include "model/status_macros.h"
#include "node_setup/ray_processes.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/shell.h"

namespace autoscaler::launcher {
namespace {

// A part of the output is the boundary, a name, a zero byte and the contents. Parts of one name are
// joined. A part without a name is a secret to mask.
constexpr char kCollectFunctions[] = R"sh(
export LC_ALL=C
room=$((100 << 20))
most=$((10 << 20))
part() { printf '%s%s\0' "$boundary" "$1"; }
note() { part left-out.txt; printf '%s\n' "$1"; }
# take FOLDER PREFIX FIND_TESTS...: the newest files first, and of a large one its last lines.
take() {
  local folder=$1 prefix=$2 size name
  shift 2
  while IFS=' ' read -rd '' _ size name; do
    if [ ! -r "$folder/$name" ]; then note "$prefix/$name: unreadable"; continue; fi
    if ((room <= 0)); then note "$prefix/$name: no room"; continue; fi
    if ((size > most)); then
      note "$prefix/$name: all but its last $((most >> 20)) MiB"
      part "$prefix/$name"
      tail -c $most -- "$folder/$name" | head -c $most | tail -n +2
      size=$most
    else
      part "$prefix/$name"
      head -c $size -- "$folder/$name"
    fi
    room=$((room - size))
  done < <(find "$folder/" -type f -size +0 \( "$@" \) -printf '%T@ %s %P\0' 2>/dev/null | sort -zrn)
}
take_state() {
  take "$1" "$2" -name '*.log' -o -name '*.log.[0-9]' -o -name 'events*.jsonl' -o -name state.json \
    -o -name status.json -o -name request.json -o -name autostop.json -o -name notify.json \
    -o -name supervisor.json -o -name cluster.json
}
for pid in $$ $(pids ray); do
  for name in RAY_AUTH_TOKEN $webhook_variable AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN; do
    part; setting $pid/environ $name
  done
  part; head -c 4096 "$(setting $pid/environ RAY_AUTH_TOKEN_PATH || echo ~/.ray/auth_token)" 2>/dev/null
done
)sh";

constexpr char kFindLogDir[] = R"sh(
for pid in $(pids ray); do logs=${logs:-$(setting $pid/cmdline --log_dir)}; done
logs=${logs:-${temp:-${RAY_TMPDIR:-${TMPDIR:-/tmp}}/ray}/session_latest/logs}
[ -d "$logs" ] || note "Ray's logs: there is no $logs"
)sh";

// Ray's own logs come before those of its workers, which may be thousands.
constexpr char kTakeLogs[] = R"sh(
take "$logs" logs ! -name '*worker-*' ! -name debug_state.txt
take "$logs" logs -name '*worker-*'
)sh";

constexpr char kTakePip[] = R"sh(
part pip_packages.txt
timeout 60 "$(command -v python || echo python3)" -m pip freeze 2>&1 </dev/null | head -c $most
)sh";

constexpr char kTakeProcesses[] = R"sh(
part meta/process_info.txt
for process in /proc/[0-9]*; do
  words=()
  while IFS= read -rd '' word; do words+=("$word"); done 2>/dev/null <$process/cmdline
  case "${words[*]:0:3}" in
    *bash\ -*) continue ;;
    *raylet* | *gcs_server* | ray::* | */ray/* | *autoscaler*) ;;
    *) continue ;;
  esac
  read -r stat 2>/dev/null <$process/stat
  stat=${stat##*) }
  line=${words[*]}
  [ -n "$verbose" ] || line=${line%% --*}
  printf '%s\n' "${process#/proc/} ${stat%% *} $line"
done
)sh";

// A host is not trusted to name a file outside its own folder.
bool StaysInside(const std::filesystem::path& name) {
  return name.is_relative() && name.has_filename() &&
         std::ranges::none_of(name, [](const auto& step) { return step == ".."; });
}

std::string Scrubbed(absl::string_view text, const std::vector<std::string>& secrets) {
  // Masking a shorter text wherever it stands would garble the logs.
  constexpr size_t kShortestSecret = 6;
  std::vector<std::pair<absl::string_view, absl::string_view>> masks;
  for (const std::string& secret : secrets) {
    if (secret.size() >= kShortestSecret) masks.emplace_back(secret, config::kMask);
  }
  // Line by line, or a quote that is never closed would hide the rest of the log.
  const std::string known_masked = absl::StrReplaceAll(text, masks);
  return absl::StrJoin(absl::StrSplit(known_masked, '\n'), "\n",
                       [](std::string* out, absl::string_view line) {
                         out->append(config::MaskSecretsInText(line));
                       });
}

}  // namespace

HostCollection::HostCollection() : boundary_(RandomHex(16)) {}

void HostCollection::AddRay(const DumpParts& parts, const std::string& log_dir,
                            const std::string& temp_dir) {
  absl::StrAppend(&steps_, "logs=", ShellQuote(log_dir), " temp=", ShellQuote(temp_dir),
                  " verbose=", parts.processes_verbose ? "1" : "", kFindLogDir);
  if (parts.debug_state) steps_ += "take \"$logs\" logs -name debug_state.txt\n";
  if (parts.logs) steps_ += kTakeLogs;
  if (parts.pip) steps_ += kTakePip;
  if (parts.processes) steps_ += kTakeProcesses;
}

void HostCollection::AddStateFolder(const std::filesystem::path& folder) {
  absl::StrAppend(&steps_, "take_state ", ShellQuote(folder.string()), " autoscaler\n");
}

void HostCollection::AddStateOfHead(const std::string& cluster_name) {
  absl::StrAppend(&steps_, "name=", ShellQuote(cluster_name), R"sh(
root=${AUTOSCALER_STATE_DIR:-~/.local/state/autoscaler}
take_state "$root/$name" autoscaler
for folder in "$root/$name"@*; do take_state "$folder" "autoscaler@${folder##*@}"; done
)sh");
}

std::string HostCollection::Script() const {
  // The boundary is put together here, since the script may be in a command line that it lists.
  return node_setup::WithProcessFunctions(absl::StrCat(
      "boundary=", boundary_.substr(0, 8), "''", boundary_.substr(8),
      " webhook_variable=", config::kWebhookVariable, kCollectFunctions, steps_, "true"));
}

absl::Status HostCollection::Unpack(absl::string_view output, std::vector<std::string> secrets,
                                    const std::filesystem::path& folder) const {
  // The secrets come before any file.
  for (const absl::string_view part : absl::StrSplit(output, boundary_)) {
    const size_t end = part.find('\0');
    if (end == absl::string_view::npos) continue;
    const std::filesystem::path name = std::string(part.substr(0, end));
    const absl::string_view contents = part.substr(end + 1);
    if (name.empty()) secrets.emplace_back(absl::StripAsciiWhitespace(contents));
    if (!StaysInside(name)) continue;
    RETURN_IF_ERROR(MakePrivateDirectory((folder / name).parent_path()));
    std::ofstream file(folder / name, std::ios::binary | std::ios::app);
    if (!(file << Scrubbed(contents, secrets) << std::flush)) {
      return FileError("write", folder / name);
    }
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::launcher
