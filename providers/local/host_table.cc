#include "providers/local/host_table.h"

#include <fcntl.h>
#include <sys/file.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/ray_processes.h"
#include "providers/local/host.h"
#include "support/clock.h"
#include "support/environment.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/json.h"
#include "support/shell.h"

namespace autoscaler::local {
namespace {

// Compare-and-swap on the state file. Stdin is the expected text, a zero byte and the wanted text.
//
// The start commands may have given Ray's monitor another temp folder than an SSH login has. While
// that monitor runs, its file is the one used, and is copied to where the daemon will look for it.
constexpr char kSwapScript[] = R"sh(
enter() { mkdir -p "$1" && cd "$1" && exec {lock}>>"$name.lock" && flock $lock; }
write() { printf %s "$1" >"$name.new" && mv "$name.new" "$name.state"; }
ours=${RAY_TMPDIR:-${TMPDIR:-/tmp}}/ray
folder=$ours
for pid in $(pids monitor); do
  its=$(setting $pid/environ RAY_TMPDIR || setting $pid/environ TMPDIR || echo /tmp)/ray
  [ ! -e "$its/$name.state" ] || folder=$its
done
IFS= read -rd '' expected
IFS= read -rd '' wanted
[ -e "$folder/$name.state" ] || [ -n "$wanted" ] || exit 0
enter "$folder" || exit
held=
IFS= read -rd '' held 2>/dev/null <"$name.state"
if [ "$held" = "$expected" ] && [ "$held" != "$wanted" ]; then
  write "$wanted" || exit
  held=$wanted
fi
cd
[ "$folder" -ef "$ours" ] || { enter "$ours" && write "$held"; } || exit
printf %s "$held")sh";

std::string TableToJson(const HostTable& table) {
  Value::Map hosts;
  for (const auto& [id, entry] : table) {
    hosts.emplace_back(id, Value::Map{{"tags", ToValue(entry.tags)},
                                      {"state", entry.in_use ? "running" : "terminated"}});
  }
  return ToJson(hosts);
}

}  // namespace

HostTableStore::HostTableStore(const ProviderContext& context)
    : context_(context), head_(context.config["provider"]["head_ip"].AsString()) {}

absl::StatusOr<HostTable> HostTableStore::Parse(const std::string& text,
                                                const std::string& where) const {
  if (text.empty()) return HostTable();
  const absl::StatusOr<Value> hosts = ParseJson(text);
  if (!hosts.ok() || !hosts->IsMap()) {
    return ProviderError(
        ErrorKind::kInvalidConfig,
        absl::StrCat(where, " is damaged. Delete it; the hosts will be set up anew"));
  }
  HostTable table;
  for (const auto& [id, host] : hosts->AsMap()) {
    // As in Ray, a table with another head belongs to an earlier cluster of the same name.
    if ((host["tags"][tag::kNodeKind] == tag::kHead) != (id == head_)) return HostTable();
    table[id] = {.tags = LabelsFromValue(host["tags"]), .in_use = host["state"] == "running"};
  }
  return table;
}

absl::StatusOr<HostTable> HostTableStore::Read(absl::Time deadline) {
  return Update([](HostTable&) {}, deadline);
}

absl::StatusOr<HostTable> HostTableStore::Update(const std::function<void(HostTable&)>& change,
                                                 absl::Time deadline) {
  if (node_setup::Access{context_.config}.OnHead()) return UpdateHere(change);
  const std::lock_guard lock(mutex_);
  // The copy here is needed only while the head is out of reach.
  const HostTable copy = UpdateHere([](HostTable&) {}).value_or(HostTable());
  if (SteadyNow() < head_is_silent_until_) return UpdateHere(change);
  absl::StatusOr<HostTable> table = UpdateOnHead(copy, change, deadline);
  if (node_setup::IsFailedLogin(table.status()) && copy.contains(head_) && copy.at(head_).in_use) {
    head_is_silent_until_ = SteadyNow() + absl::Minutes(1);
    context_.log(absl::StrCat("warning: ", table.status().message(),
                              "; going by what this machine last knew of the cluster"));
    return UpdateHere(change);
  }
  // A head that is off or has no container runs no cluster. A head that refuses our key might.
  if (absl::IsUnavailable(table.status()) || absl::IsNotFound(table.status())) {
    return UpdateHere(change);
  }
  RETURN_IF_ERROR(table.status());
  // If this machine is the head, the copy is the file itself, and may be newer by now.
  const absl::Status copied = UpdateHere([&](HostTable& kept) {
                                if (kept == copy) kept = *table;
                              }).status();
  if (!copied.ok() && !std::exchange(has_warned_of_copy_, true)) {
    context_.log(absl::StrCat("warning: ", copied.message()));
  }
  return table;
}

absl::StatusOr<HostTable> HostTableStore::UpdateHere(
    const std::function<void(HostTable&)>& change) const {
  const std::string stem = RayTempDir() / ("cluster-" + context_.cluster_name);
  const std::string path = stem + ".state";
  std::error_code error;
  std::filesystem::create_directories(RayTempDir(), error);
  const FileDescriptor lock(open((stem + ".lock").c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0644));
  if (!lock.IsOpen() || flock(lock.get(), LOCK_EX) != 0) return FileError("lock", stem + ".lock");
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!absl::IsNotFound(text.status())) RETURN_IF_ERROR(text.status());
  ASSIGN_OR_RETURN(const HostTable before, Parse(text.value_or(""), path));
  HostTable table = before;
  change(table);
  if (table != before) RETURN_IF_ERROR(WriteFileAtomically(path, TableToJson(table)));
  return table;
}

absl::StatusOr<HostTable> HostTableStore::UpdateOnHead(
    const HostTable& copy, const std::function<void(HostTable&)>& change, absl::Time deadline) {
  const std::string where = absl::StrCat("cluster-", context_.cluster_name, ".state on ", head_);
  while (true) {
    const std::string seen = last_seen_on_head_;
    ASSIGN_OR_RETURN(HostTable before, Parse(seen, where));
    if (before.empty()) before = copy;
    // `ray up` records the head only on the machine that it runs on.
    if (copy.contains(head_) && !before[head_].tags.contains(tag::kLaunchConfig)) {
      before[head_] = copy.at(head_);
    }
    HostTable table = before;
    change(table);
    const std::string wanted = table == before ? seen : TableToJson(table);
    ASSIGN_OR_RETURN(last_seen_on_head_, SwapOnHead(seen, wanted, deadline));
    if (last_seen_on_head_ == wanted) return table;
  }
}

absl::StatusOr<std::string> HostTableStore::SwapOnHead(const std::string& expected,
                                                       const std::string& wanted,
                                                       absl::Time deadline) const {
  const node_setup::Access access = {context_.config, context_.state_dir};
  const std::string script = node_setup::WithProcessFunctions(
      absl::StrCat("name=", ShellQuote("cluster-" + context_.cluster_name), kSwapScript));
  return access.Open(ListedHead(context_.config), 0, {deadline})
      .Ask(script, node_setup::Place::kRay, expected + '\0' + wanted);
}

}  // namespace autoscaler::local
