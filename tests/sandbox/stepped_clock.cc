// Preloaded into a process, adds to its system clock the seconds that the file $CLOCK_STEP holds.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const long result = syscall(SYS_clock_gettime, clock, time);
  const char* path = secure_getenv("CLOCK_STEP");
  if (clock != CLOCK_REALTIME || path == nullptr) return static_cast<int>(result);
  std::array<char, 32> text = {};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (read(file, text.data(), text.size() - 1) > 0)
    time->tv_sec += strtol(text.data(), nullptr, 10);
  close(file);
  return static_cast<int>(result);
}
