#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <iostream>
#include <string>

#include "absl/strings/string_view.h"

// Each target includes this once, and defines Fuzz.
namespace autoscaler {

void Fuzz(absl::string_view text);

inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::cerr << "violated: " << property << "\n";
  std::abort();
}

// The path of a file in memory that holds `text` until the next call.
inline std::string AsFile(absl::string_view text) {
  static const int file = memfd_create("input", 0);
  Require(ftruncate(file, 0) == 0 && pwrite(file, text.data(), text.size(), 0) == std::ssize(text),
          "the input can be saved");
  return "/proc/self/fd/" + std::to_string(file);
}

// For readers that choose their file's name: a folder in which each of `names` is AsFile's file.
class InputFolder {
 public:
  explicit InputFolder(std::initializer_list<const char*> names) {
    std::string pattern = std::filesystem::temp_directory_path() / "fuzz.XXXXXX";
    Require(mkdtemp(pattern.data()) != nullptr, "a folder can be made");
    path_ = pattern;
    for (const char* name : names) {
      std::filesystem::create_directories((path_ / name).parent_path());
      std::filesystem::create_symlink(AsFile(""), path_ / name);
    }
  }
  ~InputFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace autoscaler

// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  autoscaler::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
