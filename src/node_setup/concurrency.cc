#include "node_setup/concurrency.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace autoscaler::node_setup {

absl::Status InParallel(size_t count, const std::function<absl::Status(size_t)>& work) {
  constexpr size_t kMostAtOnce = 32;
  std::vector<absl::Status> results(count);
  std::atomic<size_t> next = 0;
  const auto serve = [&] {
    for (size_t index = next++; index < count; index = next++) results[index] = work(index);
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(count, kMostAtOnce)) helpers.emplace_back(serve);
  serve();
  helpers.clear();

  std::erase(results, absl::OkStatus());
  if (results.empty()) return absl::OkStatus();
  const auto append = [](std::string* text, const absl::Status& error) {
    absl::StrAppend(text, error.message());
  };
  absl::Status all(results.front().code(), absl::StrJoin(results, "\n", append));
  results.front().ForEachPayload(
      [&](absl::string_view url, const absl::Cord& payload) { all.SetPayload(url, payload); });
  return all;
}

void Pause(absl::Duration duration, std::stop_token stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, absl::ToChronoNanoseconds(duration),
                                         [] { return false; });
}

}  // namespace autoscaler::node_setup
