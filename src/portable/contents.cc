#include "portable/contents.h"

#include <sys/stat.h>

#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "http/authorities.h"
#include "model/status_macros.h"
#include "portable/embedded_entry_point.h"
#include "portable/portable.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/own_executable.h"
#include "support/subprocess.h"

namespace autoscaler::portable {
namespace {

// entry_point.c hardcodes the first two paths.
constexpr char kLoader[] = "lib/autoscaler/autoscaler";
constexpr char kProgram[] = "lib/autoscaler/program";
constexpr char kLibraries[] = "lib/autoscaler/";

using Sources = std::map<std::string, std::filesystem::path>;

// Asks the loader what it loads for this program. A library is listed as "NAME => PATH (ADDRESS)"
// and the loader itself as "PATH (ADDRESS)".
absl::StatusOr<Sources> LoadedFiles() {
  ASSIGN_OR_RETURN(
      const ProcessResult listing,
      RunProcess({.argv = {OwnExecutable()},
                  .env = {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_PRELOAD", std::nullopt}}},
                 SteadyNow() + absl::Minutes(1)));
  Sources sources;
  for (absl::string_view line : absl::StrSplit(listing.out, '\n')) {
    line = absl::StripAsciiWhitespace(line.substr(0, line.rfind(" (0x")));
    const std::pair<std::string, std::string> entry = absl::StrSplit(line, " => ");
    if (absl::StartsWith(entry.first, "/")) {
      sources[kLoader] = entry.first;
    } else if (!entry.second.empty()) {
      sources[kLibraries + entry.first] = entry.second;
    }
  }
  if (!listing.ok() || !sources.contains(kLoader)) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot list the libraries of ", OwnExecutable().string(), ": ", listing.err));
  }
  return sources;
}

absl::StatusOr<Contents> ReadSources(const Sources& sources) {
  Contents contents;
  for (const auto& [name, path] : sources) {
    ASSIGN_OR_RETURN(contents[name], ReadFile(path));
  }
  return contents;
}

}  // namespace

absl::StatusOr<Contents> OwnContents() {
  if (const auto dir = OwnPortableDir()) return ReadContents(*dir);
  ASSIGN_OR_RETURN(Sources sources, LoadedFiles());
  sources[kProgram] = OwnExecutable();
  if (const auto authorities = http::SystemAuthorities()) {
    sources[http::kPortableCaFile] = *authorities;
  }
  ASSIGN_OR_RETURN(Contents contents, ReadSources(sources));
  contents[kCommand] = std::string(EmbeddedEntryPoint());
  return contents;
}

absl::StatusOr<Contents> ReadContents(const std::filesystem::path& dir) {
  Sources sources;
  for (const char* name : {kCommand, kLoader, kProgram}) sources[name] = dir / name;
  std::error_code reported_by_reading;
  for (const auto& entry :
       std::filesystem::directory_iterator(dir / kLibraries, reported_by_reading)) {
    if (entry.is_regular_file()) sources[kLibraries + entry.path().filename().string()] = entry;
  }
  return ReadSources(sources);
}

absl::Status WriteContents(const Contents& contents, const std::filesystem::path& dir) {
  for (const auto& [name, bytes] : contents) {
    const std::filesystem::path path = dir / name;
    std::error_code reported_by_writing;
    std::filesystem::create_directories(path.parent_path(), reported_by_writing);
    RETURN_IF_ERROR(WriteFileAtomically(path, bytes, Durability::kCached));
    const bool runs = name == kCommand || name == kLoader || name == kProgram;
    if (chmod(path.c_str(), runs ? 0755 : 0644) != 0) return FileError("write", path);
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::portable
