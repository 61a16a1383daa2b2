#pragma once

#include <map>
#include <set>
#include <string>

#include "loop/environment.h"

namespace autoscaler::loop {

// Keeps new work off raylets by reserving their free CPUs, and hides that from the reconciler.
//
// A cordon is renewed every second. That takes up the CPUs of work that has ended, lets in work
// that is tied to the node and that Ray does not report as demand, and shows whether the node is
// idle. A raylet is listed in the GCS before it is cordoned, so that whoever comes next can open
// it.
class Cordons {
 public:
  explicit Cordons(Environment& environment) : environment_(environment) {}

  // Starts the calls that make `wanted` the only cordoned raylets.
  void Keep(const std::set<std::string>& wanted, const std::shared_ptr<Gcs>& gcs);
  // Makes the snapshot show the raylets as they would be with no cordon.
  void Hide(absl::Time asked_at, Snapshot& snapshot);

  bool MayBeCordoned(const std::string& node_id) const {
    return listed_ && listed_->contains(node_id);
  }
  bool MayHaveAny() const { return !cordons_.empty(); }
  // Why the last attempt at a cordon failed.
  const absl::Status& error() const { return error_; }

 private:
  struct Cordon {
    bool is_under_way = false;
    absl::Time called_at = absl::InfinitePast();
    // Set while the last call is known to have cordoned the raylet.
    std::optional<Amount> reserved;
    // As the last renewal saw it. An idle raylet's own clock restarts with each.
    std::optional<UncordonedView> view;
    absl::Time idle_since = absl::InfiniteFuture();
    absl::Time cordoned_at = absl::InfiniteFuture();
    // Set once it is open again. It is opened twice, in case a slow renewal overtook the first.
    std::optional<absl::Time> opened_at;
    bool is_surely_open = false;
    bool has_failed = false;
    // A renewal that failed may have left CPUs reserved, so the raylet is opened until this time.
    absl::Time paused_until = absl::InfinitePast();
  };

  void Load(const std::shared_ptr<Gcs>& gcs);
  void Save(std::set<std::string> node_ids, const std::shared_ptr<Gcs>& gcs);
  void Renew(const std::string& node_id, const std::shared_ptr<Gcs>& gcs);
  void OnRenewed(Cordon& cordon, const absl::StatusOr<UncordonedView>& view);
  void Open(const std::string& node_id, const std::shared_ptr<Gcs>& gcs);

  Environment& environment_;
  // By node id.
  std::map<std::string, Cordon> cordons_;
  // The raylets that are surely in the GCS's list. Unset until that has been read.
  std::optional<std::set<std::string>> listed_;
  bool is_list_in_use_ = false;
  absl::Time list_retry_at_ = absl::InfinitePast();
  std::string session_;
  absl::Status error_;
};

}  // namespace autoscaler::loop
