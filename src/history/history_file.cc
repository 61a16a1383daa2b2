#include "history/history_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "history/format.h"
#include "model/status_macros.h"
#include "support/file_descriptor.h"
#include "support/files.h"

namespace autoscaler::history {
namespace {

absl::Status DropOldSegments(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const size_t line_break = text.find(absl::StrCat("\n", kSegmentMark),
                                      text.size() - std::min(text.size(), kTrimmedBytes));
  return WriteFileAtomically(
      path, line_break == std::string::npos ? "" : absl::string_view(text).substr(line_break + 1));
}

}  // namespace

absl::Status AppendToFile(const std::filesystem::path& path, absl::string_view lines) {
  std::error_code missing;
  if (std::filesystem::file_size(path, missing) + lines.size() > kMostBytes && !missing) {
    RETURN_IF_ERROR(DropOldSegments(path));
  }
  const bool begins_segment = absl::StartsWith(lines, kSegmentMark);
  const FileDescriptor file(open(path.c_str(),
                                 O_RDWR | O_APPEND | O_CLOEXEC | (begins_segment ? O_CREAT : 0),
                                 S_IRUSR | S_IWUSR));
  if (!file.IsOpen()) return FileError("write", path);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  char last = 0;
  const bool is_whole = pread(file.get(), &last, 1, size - 1) == 1 && last == '\n';
  if (!is_whole && !begins_segment) {
    return absl::DataLossError(absl::StrCat(path.string(), " was cut short"));
  }
  const std::string text = absl::StrCat(is_whole || size == 0 ? "" : "\n", lines);
  for (absl::string_view rest = text; !rest.empty();) {
    const ssize_t written = write(file.get(), rest.data(), rest.size());
    if (written < 0) {
      absl::Status error = FileError("write", path);
      // Or every try on a full disk would leave a torn line.
      std::filesystem::resize_file(path, size, missing);
      return error;
    }
    rest.remove_prefix(written);
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::history
