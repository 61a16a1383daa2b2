#include "launcher/sweep.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "launcher/console.h"
#include "model/error_kinds.h"
#include "model/status_macros.h"
#include "support/clock.h"

namespace autoscaler::launcher {

Swept Sweep(const Cluster& cluster, const std::function<bool(const Instance&)>& select,
            absl::Time not_before) {
  Swept swept;
  std::map<std::string, Instance> picked;
  // The ids of the calls that failed for good, which are not repeated.
  std::set<std::string> refused;
  absl::Status refusal;
  absl::Status last_call;
  const auto is_clear = [&]() -> absl::StatusOr<bool> {
    const bool conclusive = SteadyNow() >= not_before;
    ASSIGN_OR_RETURN(swept.left, cluster.ListWithInterrupted());
    std::erase_if(swept.left, std::not_fn(select));
    std::ranges::stable_sort(swept.left, {}, &Instance::IsHead);
    std::vector<std::string> ids;
    for (const Instance& instance : swept.left) {
      picked[instance.id] = instance;
      if (!refused.contains(instance.id)) ids.push_back(instance.id);
    }
    if (ids.empty()) return conclusive;
    last_call = cluster.provider->Terminate(ids, CallDeadline());
    if (last_call.ok() || IsRetryable(last_call)) return false;
    refusal = last_call;
    refused.insert(ids.begin(), ids.end());
    if (!conclusive) PrintNote(absl::StrCat("warning: ", refusal.message()));
    return false;
  };
  const absl::Duration limit = cluster.provider->Describe().listing_lag + absl::Minutes(10);
  swept.status = WaitUntil("the machines to go", limit, is_clear, cluster.ListingPause());
  if (absl::IsDeadlineExceeded(swept.status) && !last_call.ok()) swept.status = last_call;
  // A refusal stands even if nothing is listed any more: a provider may leave out what it lost.
  swept.status.Update(refusal);

  std::vector<std::string> left_ids;
  for (const Instance& instance : swept.left) {
    left_ids.push_back(instance.id);
    picked.erase(instance.id);
  }
  if (!left_ids.empty()) {
    swept.status = WithContext(swept.status, "cannot remove " + absl::StrJoin(left_ids, ", "));
  }
  for (auto& [id, instance] : picked) swept.removed.push_back(std::move(instance));
  return swept;
}

}  // namespace autoscaler::launcher
