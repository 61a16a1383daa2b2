#include "portable/portable.h"

#include <elf.h>
#include <nss.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "portable/contents.h"
#include "support/digest.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/own_executable.h"

namespace autoscaler::portable {
namespace {

constexpr char kPackageVariable[] = "AUTOSCALER_HEAD_PACKAGE";
constexpr std::chrono::days kKeepUnused{7};

// As `uname -m` names it.
absl::string_view ArchitectureOf(absl::string_view executable) {
  constexpr auto kNames =
      std::to_array<std::pair<uint16_t, absl::string_view>>({{EM_X86_64, "x86_64"},
                                                             {EM_AARCH64, "aarch64"},
                                                             {EM_PPC64, "ppc64le"},
                                                             {EM_RISCV, "riscv64"}});
  Elf64_Ehdr header{};
  if (executable.size() >= sizeof header) std::memcpy(&header, executable.data(), sizeof header);
  for (const auto& [machine, name] : kNames) {
    if (machine == header.e_machine) return name;
  }
  return "an unknown architecture";
}

std::string Identify(const Contents& contents) {
  std::string digests;
  for (const auto& [name, bytes] : contents) absl::StrAppend(&digests, name, Sha256(bytes));
  return absl::BytesToHexString(Sha256(digests).substr(0, 8));
}

void RemoveUnused(const std::filesystem::path& cache) {
  const auto cutoff = std::filesystem::file_time_type::clock::now() - kKeepUnused;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(cache, error)) {
    if (entry.last_write_time(error) < cutoff && !error) std::filesystem::remove_all(entry, error);
  }
}

absl::StatusOr<Copy> Cache(const Contents& contents) {
  const std::filesystem::path cache = ExpandHome("~/.cache/autoscaler/bundles");
  Copy copy{.id = Identify(contents)};
  copy.dir = cache / copy.id;
  std::error_code ignored;
  if (const auto cached = ReadContents(copy.dir); !cached.ok() || *cached != contents) {
    RETURN_IF_ERROR(WriteContents(contents, copy.dir));
  }
  std::filesystem::last_write_time(copy.dir, std::filesystem::file_time_type::clock::now(),
                                   ignored);
  RemoveUnused(cache);
  return copy;
}

absl::StatusOr<Contents> ContentsForHead(absl::string_view machine) {
  const std::string package = EnvVariable(kPackageVariable);
  absl::StatusOr<Contents> contents =
      package.empty() ? OwnContents() : ReadContents(ExpandHome(package));
  if (!contents.ok()) {
    return package.empty() ? contents.status()
                           : WithContext(contents.status(),
                                         absl::StrCat(kPackageVariable,
                                                      " must name an unpacked autoscaler tarball"));
  }
  machine = absl::StripAsciiWhitespace(machine);
  const absl::string_view architecture = ArchitectureOf(contents->at(kCommand));
  if (architecture != machine) {
    return absl::FailedPreconditionError(
        absl::StrCat("the head is ", machine, ", but ", package.empty() ? "this program" : package,
                     " is for ", architecture, ". Unpack an autoscaler tarball for ", machine,
                     " (scripts/package makes one on such a machine) and set ", kPackageVariable,
                     " to its folder"));
  }
  return contents;
}

}  // namespace

absl::StatusOr<Copy> ForHead(absl::string_view machine) {
  ASSIGN_OR_RETURN(const Contents contents, ContentsForHead(machine));
  return Cache(contents);
}

absl::Status CheckFitsHead(absl::string_view machine) { return ContentsForHead(machine).status(); }

absl::Status WriteOwn(const std::filesystem::path& dir) {
  ASSIGN_OR_RETURN(const Contents contents, OwnContents());
  return WriteContents(contents, dir);
}

void IsolateFromHost() {
  if (!OwnPortableDir()) return;
  __nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"passwd", "group", "services"}) {
    __nss_configure_lookup(database, "files");
  }
}

}  // namespace autoscaler::portable
