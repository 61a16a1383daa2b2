#include "support/own_executable.h"

#include <sys/auxv.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "absl/strings/strip.h"

namespace autoscaler {
namespace {

// A portable copy's entry point runs the dynamic loader as a program, so the kernel loads no
// interpreter and /proc/self/exe is the loader. The entry point passes its own path as argv[0].
bool StartedByEntryPoint() { return getauxval(AT_BASE) == 0; }

}  // namespace

std::filesystem::path OwnExecutable() {
  if (StartedByEntryPoint()) return program_invocation_name;
  std::error_code error;
  const std::string path = std::filesystem::read_symlink("/proc/self/exe", error);
  // After an upgrade in place, the new file is the one to run.
  return std::string(absl::StripSuffix(path, " (deleted)"));
}

std::optional<std::filesystem::path> OwnPortableDir() {
  if (!StartedByEntryPoint()) return std::nullopt;
  return OwnExecutable().parent_path().parent_path();
}

}  // namespace autoscaler
