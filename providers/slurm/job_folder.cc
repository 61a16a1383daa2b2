#include "providers/slurm/job_folder.h"

#include <algorithm>
#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "model/status_macros.h"
#include "support/digest.h"
#include "support/files.h"

namespace autoscaler::slurm {

std::string NoteKey(const Tags& tags) {
  const Instance node = {.tags = tags};
  return absl::BytesToHexString(Sha256(node.Tag(tag::kLaunchRequest)).substr(0, 4));
}

std::filesystem::path JobFolder::Note(const Instance& node, const char* kind) const {
  return dir_ / absl::StrCat(node.id, "-", NoteKey(node.tags), kind);
}

absl::StatusOr<std::set<std::string>> JobFolder::Names() const {
  std::set<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator file(dir_, error); !error && file != end(file);
       file.increment(error)) {
    names.insert(file->path().filename());
  }
  if (!error || error == std::errc::no_such_file_or_directory) return names;
  return absl::UnavailableError(absl::StrCat("cannot read ", dir_.string(), ": ", error.message()));
}

absl::StatusOr<RunningRay> JobFolder::ReadReady(const Instance& node) const {
  constexpr size_t kLongestNote = 8192;
  const std::filesystem::path file = Note(node, note::kReady);
  const std::scoped_lock lock(mutex_);
  if (const auto known = read_.find(file); known != read_.end()) return known->second;
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kLongestNote));
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (lines.size() < 4 || lines[0] != "1") {
    return absl::DataLossError(absl::StrCat(file.string(), " is damaged, or of a later format"));
  }
  return read_[file] = {lines[1], lines[2], lines[3]};
}

std::string JobFolder::EndOfLog(const std::string& id) const {
  constexpr std::streamoff kBytesRead = 1000;
  constexpr size_t kLinesShown = 6;
  std::ifstream log(Log(id), std::ios::ate);
  if (!log) {
    return absl::StrCat("it wrote no ", Log(id).string(),
                        "; the compute nodes must share that folder, or set AUTOSCALER_STATE_DIR "
                        "to one that they do");
  }
  log.seekg(std::max<std::streamoff>(0, log.tellg() - kBytesRead));
  std::string text(kBytesRead, '\0');
  text.resize(static_cast<size_t>(log.read(text.data(), kBytesRead).gcount()));
  std::vector<std::string> lines = absl::StrSplit(text, '\n', absl::SkipWhitespace());
  if (lines.size() > kLinesShown) lines.erase(lines.begin(), lines.end() - kLinesShown);
  return absl::StrCat(Log(id).string(), " ends with:\n  ", absl::StrJoin(lines, "\n  "));
}

void JobFolder::Tidy(const std::set<std::string>& kept_ids) const {
  constexpr size_t kLogsKept = 100;
  std::error_code ignored;
  std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> logs;
  const std::scoped_lock lock(mutex_);
  for (const std::string& name : Names().value_or(std::set<std::string>())) {
    const std::filesystem::path file = dir_ / name;
    const std::string kind = file.extension();
    if (kind == ".log" && !kept_ids.contains(file.stem())) {
      logs.emplace_back(last_write_time(file, ignored), file);
    } else if ((kind == note::kReady || kind == note::kFailed || kind == note::kDone) &&
               !kept_ids.contains(name.substr(0, name.rfind('-')))) {
      remove(file, ignored);
      read_.erase(file);
    }
  }
  std::ranges::sort(logs, std::greater());
  for (size_t index = kLogsKept; index < logs.size(); ++index) remove(logs[index].second, ignored);
}

}  // namespace autoscaler::slurm
