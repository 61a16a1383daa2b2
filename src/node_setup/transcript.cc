#include "node_setup/transcript.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "config/secrets.h"
#include "support/clock.h"
#include "support/files.h"

namespace autoscaler::node_setup {

std::filesystem::path TranscriptsDir(const std::filesystem::path& state_dir) {
  return state_dir / "setup-logs";
}

std::string PlainText(absl::string_view line) {
  line = absl::StripTrailingAsciiWhitespace(line);
  line.remove_prefix(line.rfind('\r') + 1);
  std::string text;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at, 2) == "\x1b[") {
      for (at += 2; at < line.size() && line[at] < '@';) ++at;
    } else if (!absl::ascii_iscntrl(line[at]) || line[at] == '\t') {
      text += line[at];
    }
  }
  return text;
}

Transcript::Transcript(std::filesystem::path file, LineSink echo)
    : path_(std::move(file)), echo_(std::move(echo)) {
  // A full disk must not keep a machine from being set up; End then names no file.
  MakePrivateDirectory(path_.parent_path()).IgnoreError();
  file_.open(path_, std::ios::app);
  file_ << "--- " << absl::FormatTime(absl::RFC3339_sec, WallNow(), absl::UTCTimeZone()) << '\n';
}

void Transcript::Write(absl::string_view line) {
  file_ << line << '\n' << std::flush;
  if (echo_) echo_(line);
}

ProcessSpec Transcript::Begin(absl::string_view kind, absl::string_view what) {
  constexpr size_t kLinesKept = 10;
  constexpr size_t kLongestLineKept = 300;
  kind_ = std::string(kind);
  what_ = config::MaskSecretsInText(absl::StripAsciiWhitespace(what));
  last_lines_.clear();
  Write(absl::StrCat(kind_, ": ", what_));
  const auto record = [this](Stream, absl::string_view line) {
    const std::string text = config::MaskSecretsInText(PlainText(line));
    Write("  " + text);
    if (!text.empty()) last_lines_.push_back(text.substr(0, kLongestLineKept));
    if (last_lines_.size() > kLinesKept) last_lines_.pop_front();
  };
  return {.on_line = record, .capture = false};
}

absl::Status Transcript::End(const absl::StatusOr<ProcessResult>& result,
                             absl::string_view address) {
  if (result.ok() && result->ok()) return absl::OkStatus();
  const std::string ending =
      result.ok() ? result->Ending() : absl::StrCat("failed (", result.status().message(), ")");
  file_ << kind_ << ' ' << ending << '\n' << std::flush;
  std::string message = absl::StrCat(kind_, " ", ending, " on ", address, ": ", what_);
  for (const std::string& line : last_lines_) absl::StrAppend(&message, "\n  | ", line);
  if (file_) absl::StrAppend(&message, "\n  The whole log is in ", path_.string());
  return absl::IsCancelled(result.status()) ? absl::CancelledError(message)
                                            : absl::AbortedError(message);
}

}  // namespace autoscaler::node_setup
