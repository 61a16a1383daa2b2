#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/value.h"

namespace autoscaler::aws {

// Answers of AWS that change slowly, a file each. Threads that ask for the same at once share one
// lookup.
class LookupCache {
 public:
  struct Answer {
    Value value;
    // If not OK, the lookup failed with this, and `value` is past its lifetime.
    absl::Status failure;
  };
  // Gives a map, without the keys "version" and "fetched".
  using Fetch = std::function<absl::StatusOr<Value>()>;

  explicit LookupCache(std::filesystem::path dir) : dir_(std::move(dir)) {}

  // Fails only if the lookup does and nothing is cached.
  absl::StatusOr<Answer> Get(const std::string& name, absl::Duration lifetime, const Fetch& fetch);

 private:
  struct Entry {
    std::mutex fetching;
    // Of the last lookup. Those who waited for it do not repeat it.
    absl::Status failure;
    absl::Time failed_at = absl::InfinitePast();
  };

  const std::filesystem::path dir_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace autoscaler::aws
