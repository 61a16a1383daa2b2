#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// A portable copy is a relocatable folder that runs this program on any Linux of its architecture:
//
//   bin/autoscaler    a static entry point
//   lib/autoscaler/   the program, its libraries, the dynamic loader, certificate authorities
namespace autoscaler::portable {

// What to run, relative to the folder.
inline constexpr char kCommand[] = "bin/autoscaler";

struct Copy {
  // Holds plain files only, and nothing but the copy. Copy it with its permissions.
  std::filesystem::path dir;
  // A hash of the contents, in hexadecimal.
  std::string id;
};

// The copy to install on a head whose `uname -m` printed `machine`: the unpacked tarball that
// $AUTOSCALER_HEAD_PACKAGE names, or else this program. It is kept under ~/.cache/autoscaler. If
// the architectures differ, the error says how to name the right package.
absl::StatusOr<Copy> ForHead(absl::string_view machine);

// Fails where ForHead would, and writes nothing.
absl::Status CheckFitsHead(absl::string_view machine);

// Writes this program's copy into `dir`, which need not exist.
absl::Status WriteOwn(const std::filesystem::path& dir);

// In a portable copy, keeps the C library from loading the host's name service modules, which were
// built for another libc version. Call it before anything else.
void IsolateFromHost();

}  // namespace autoscaler::portable
