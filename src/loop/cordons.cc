#include "loop/cordons.h"

#include <algorithm>
#include <utility>

namespace autoscaler::loop {
namespace {

constexpr absl::Duration kRenewal = absl::Seconds(1);
constexpr absl::Duration kCordonTimeout = absl::Seconds(3);
constexpr absl::Duration kPauseAfterError = absl::Seconds(30);
// How long the GCS may take to show a change on a raylet.
constexpr absl::Duration kReportLag = absl::Seconds(1);

bool HoldsOnlyCpus(const RayNode& raylet) {
  return std::ranges::all_of(raylet.total, [&](const Resources::Entry& entry) {
    return entry.first.text() == "CPU" || raylet.available.Get(entry.first) == entry.second;
  });
}

void ShowView(const UncordonedView& view, absl::Duration idle_for, RayNode& raylet) {
  raylet.available.Set("CPU", std::min(view.free_cpus, raylet.total.Get("CPU")));
  if (raylet.status == NodeStatus::kDraining || idle_for < absl::ZeroDuration() ||
      !HoldsOnlyCpus(raylet)) {
    return;
  }
  raylet.status = NodeStatus::kIdle;
  raylet.idle_for = idle_for;
  raylet.activity.clear();
}

}  // namespace

void Cordons::Keep(const std::set<std::string>& wanted, const std::shared_ptr<Gcs>& gcs) {
  const absl::Time now = environment_.Now();
  const bool may_use_list = !is_list_in_use_ && now >= list_retry_at_;
  if (!listed_) {
    if (may_use_list) Load(gcs);
    return;
  }
  std::set<std::string> to_list = wanted;
  for (const std::string& id : wanted) {
    if (listed_->contains(id)) cordons_.try_emplace(id);
  }
  for (auto& [id, cordon] : cordons_) {
    const absl::Duration since_call = now - cordon.called_at;
    if (!cordon.is_surely_open) to_list.insert(id);
    if (cordon.is_under_way) continue;
    if (wanted.contains(id) && now >= cordon.paused_until) {
      const absl::Duration pause =
          cordon.opened_at && !cordon.has_failed ? absl::ZeroDuration() : kRenewal;
      if (listed_->contains(id) && since_call >= pause) Renew(id, gcs);
    } else if (!cordon.is_surely_open) {
      const absl::Duration pause = cordon.opened_at    ? 2 * kCordonTimeout
                                   : cordon.has_failed ? kRenewal
                                                       : absl::ZeroDuration();
      if (since_call >= pause) Open(id, gcs);
    }
  }
  if (may_use_list && to_list != *listed_) Save(std::move(to_list), gcs);
}

void Cordons::Hide(absl::Time asked_at, Snapshot& snapshot) {
  // A new Ray has a new list.
  if (std::exchange(session_, snapshot.session_name) != snapshot.session_name && !is_list_in_use_) {
    listed_.reset();
  }
  if (cordons_.empty()) return;
  std::set<std::string> still_needed;
  for (RayNode& raylet : snapshot.nodes) {
    const auto found = cordons_.find(raylet.node_id);
    if (found == cordons_.end() || !raylet.IsAlive()) continue;
    Cordon& cordon = found->second;
    raylet.is_cordoned = asked_at > cordon.cordoned_at &&
                         !(asked_at > cordon.opened_at.value_or(absl::InfiniteFuture()));
    const bool looks_reserved = raylet.available.Get("CPU") < Amount::Units(1);
    if (cordon.view &&
        (!cordon.opened_at || (asked_at < *cordon.opened_at + kReportLag && looks_reserved))) {
      ShowView(*cordon.view, asked_at - cordon.idle_since, raylet);
    } else if (cordon.opened_at && raylet.status == NodeStatus::kIdle &&
               asked_at - raylet.idle_for < *cordon.opened_at + kReportLag) {
      raylet.idle_for = std::max(raylet.idle_for, asked_at - cordon.idle_since);
    } else if (cordon.opened_at) {
      cordon.idle_since = absl::InfiniteFuture();
    }
    if (cordon.idle_since != absl::InfiniteFuture()) still_needed.insert(raylet.node_id);
  }
  std::erase_if(cordons_, [&](const auto& entry) {
    return entry.second.is_surely_open && !entry.second.is_under_way &&
           asked_at >= entry.second.paused_until && !still_needed.contains(entry.first);
  });
}

void Cordons::Load(const std::shared_ptr<Gcs>& gcs) {
  is_list_in_use_ = true;
  environment_.Submit(Lane::kCordon, [this, gcs, deadline = environment_.Now() + kCordonTimeout] {
    return [this, node_ids = gcs->LoadCordons(deadline)] {
      is_list_in_use_ = false;
      if (!node_ids.ok()) {
        list_retry_at_ = environment_.Now() + kRenewal;
        return;
      }
      listed_ = *node_ids;
      for (const std::string& id : *node_ids) cordons_.try_emplace(id);
    };
  });
}

void Cordons::Save(std::set<std::string> node_ids, const std::shared_ptr<Gcs>& gcs) {
  is_list_in_use_ = true;
  std::erase_if(*listed_, [&](const std::string& id) { return !node_ids.contains(id); });
  environment_.Submit(Lane::kCordon, [this, gcs, node_ids = std::move(node_ids),
                                      deadline = environment_.Now() + kCordonTimeout] {
    return [this, node_ids, saved = gcs->SaveCordons(node_ids, deadline)] {
      is_list_in_use_ = false;
      if (saved.ok()) listed_ = node_ids;
      if (!saved.ok()) list_retry_at_ = environment_.Now() + kPauseAfterError;
    };
  });
}

void Cordons::Renew(const std::string& node_id, const std::shared_ptr<Gcs>& gcs) {
  Cordon& cordon = cordons_.at(node_id);
  cordon.is_under_way = true;
  cordon.is_surely_open = false;
  cordon.called_at = environment_.Now();
  environment_.Submit(Lane::kCordon, [this, gcs, node_id, reserved = cordon.reserved,
                                      deadline = cordon.called_at + kCordonTimeout] {
    return [this, node_id, view = gcs->Cordon(node_id, reserved, deadline)] {
      OnRenewed(cordons_.at(node_id), view);
    };
  });
}

void Cordons::OnRenewed(Cordon& cordon, const absl::StatusOr<UncordonedView>& view) {
  const absl::Time now = environment_.Now();
  error_ = view.status();
  cordon.is_under_way = false;
  cordon.opened_at.reset();
  if (!view.ok()) {
    cordon = {
        .called_at = cordon.called_at, .has_failed = true, .paused_until = now + kPauseAfterError};
    return;
  }
  const bool has_run_task = cordon.view && view->tasks_run > cordon.view->tasks_run;
  if (!view->idle_for) {
    cordon.idle_since = absl::InfiniteFuture();
  } else {
    cordon.idle_since =
        has_run_task ? now : std::min(cordon.idle_since, cordon.called_at - *view->idle_for);
  }
  if (!cordon.reserved) cordon.cordoned_at = now;
  cordon.reserved = view->free_cpus;
  cordon.view = *view;
  cordon.has_failed = false;
}

void Cordons::Open(const std::string& node_id, const std::shared_ptr<Gcs>& gcs) {
  Cordon& opening = cordons_.at(node_id);
  opening.is_under_way = true;
  opening.reserved.reset();
  opening.called_at = environment_.Now();
  environment_.Submit(Lane::kCordon,
                      [this, gcs, node_id, deadline = opening.called_at + kCordonTimeout] {
                        return [this, node_id, opened = gcs->Uncordon(node_id, deadline)] {
                          Cordon& cordon = cordons_.at(node_id);
                          cordon.is_under_way = false;
                          cordon.has_failed = !opened.ok();
                          if (!opened.ok()) return;
                          cordon.is_surely_open = cordon.opened_at.has_value();
                          cordon.opened_at = cordon.opened_at.value_or(environment_.Now());
                        };
                      });
}

}  // namespace autoscaler::loop
