#include "providers/aws/catalog/lookup_cache.h"

#include "http/client.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::aws {

absl::StatusOr<LookupCache::Answer> LookupCache::Get(const std::string& name,
                                                     absl::Duration lifetime, const Fetch& fetch) {
  constexpr int kVersion = 1;
  const absl::Time asked_at = SteadyNow();
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[name];
  lock.unlock();
  const std::lock_guard fetching(entry.fetching);

  const std::filesystem::path path = dir_ / (http::Escape(name) + ".json");
  Value saved = ReadJsonOrNull(path);
  const bool is_saved = saved["version"].AsInt() == kVersion;
  const absl::Duration age = asked_at - FromWall(absl::FromUnixSeconds(saved["fetched"].AsInt()));
  if (is_saved && absl::AbsDuration(age) < lifetime) return Answer{std::move(saved)};

  absl::Status failure = entry.failure;
  if (failure.ok() || entry.failed_at < asked_at) {
    absl::StatusOr<Value> fetched = fetch();
    failure = entry.failure = fetched.status();
    entry.failed_at = SteadyNow();
    if (fetched.ok()) {
      fetched->Set("version", kVersion);
      fetched->Set("fetched", absl::ToUnixSeconds(ToWall(asked_at)));
      // If the cache cannot be written, the answer is just fetched again next time.
      if (MakePrivateDirectory(dir_).ok()) {
        WriteFileAtomically(path, ToJson(*fetched), Durability::kCached).IgnoreError();
      }
      return Answer{*std::move(fetched)};
    }
  }
  if (!is_saved) return failure;
  return Answer{std::move(saved), failure};
}

}  // namespace autoscaler::aws
