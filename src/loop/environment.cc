#include "loop/environment.h"

#include "absl/hash/hash.h"

namespace autoscaler::loop {
namespace {

uint64_t VersionOf(const std::vector<Instance>& instances) {
  const auto span = [](std::optional<absl::Time> time) {
    return time.value_or(absl::InfinitePast()) - absl::UnixEpoch();
  };
  uint64_t hash = 0;
  // The bindings stop compiling when one of these structs gets a field that is not hashed here.
  for (const auto& [id, tags, running, hosts, placeholder, failure, interruption, queued, ends_at] :
       instances) {
    hash = absl::HashOf(hash, id, tags, running, placeholder, span(ends_at));
    if (!failure.ok()) hash = absl::HashOf(hash, failure.ToString());
    for (const auto& [host_id, internal_ip, external_ip] : hosts) {
      hash = absl::HashOf(hash, host_id, internal_ip, external_ip);
    }
    if (interruption) {
      const auto& [at, reason] = *interruption;
      hash = absl::HashOf(hash, span(at), reason);
    }
    if (queued) {
      const auto& [reason, expected_start] = *queued;
      hash = absl::HashOf(hash, reason, span(expected_start));
    }
  }
  return hash;
}

}  // namespace

reconciler::ListingTaken Environment::List(Provider& provider, uint64_t settled,
                                           absl::Time deadline) {
  reconciler::ListingTaken taken{.instances = provider.List(deadline)};
  if (!taken.instances.ok()) return taken;
  taken.version = VersionOf(*taken.instances);
  taken.is_unchanged = settled != 0 && taken.version == settled;
  if (taken.is_unchanged) taken.instances = std::vector<Instance>();
  return taken;
}

}  // namespace autoscaler::loop
