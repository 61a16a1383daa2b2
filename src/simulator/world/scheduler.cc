#include "simulator/world/scheduler.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "model/resource_kinds.h"
#include "simulator/world/placement.h"

namespace autoscaler::world {
namespace {

std::string GroupId(int64_t run) { return absl::StrFormat("%028x01000000", run + 1); }

bool AnyBundleFits(const Work& group, const std::vector<Raylet*>& nodes) {
  return std::ranges::any_of(nodes, [&](const Raylet* node) {
    return std::ranges::any_of(group.bundles,
                               [&](const Shape& bundle) { return node->Room(bundle) > 0; });
  });
}

}  // namespace

Value ToValue(const Progress& progress) {
  return Value::Map{{"waiting", progress.waiting},
                    {"running", progress.running},
                    {"finished", progress.finished},
                    {"interrupted", progress.interrupted},
                    {"moved", progress.moved}};
}

size_t Scheduler::Submit(Work work) {
  const size_t job = jobs_.size();
  const Work& added = jobs_.emplace_back(Job{.work = std::move(work)}).work;
  Count(job, &Progress::waiting, added.count);
  if (added.IsGroup()) {
    for (int64_t i = 0; i < added.count; ++i) {
      runs_[next_run_] = {job, 1, std::vector<Lease>(added.bundles.size()), agenda_.now()};
      waiting_groups_.insert(next_run_++);
    }
    new_groups_ = true;
  } else if (added.count > 0) {
    Enqueue({job, added.count, agenda_.now()});
  }
  PlaceSoon();
  return job;
}

void Scheduler::Cancel(size_t job) {
  if (const auto queue = queues_.find(jobs_[job].work.shape); queue != queues_.end()) {
    std::erase_if(queue->second, [&](const Queued& queued) { return queued.job == job; });
    if (queue->second.empty()) queues_.erase(queue);
  }
  for (auto run = runs_.begin(); run != runs_.end();) {
    if (run->second.job != job) {
      ++run;
      continue;
    }
    Release(run->first, run->second, nullptr);
    waiting_groups_.erase(run->first);
    run = runs_.erase(run);
  }
  Count(job, &Progress::waiting, -jobs_[job].progress.waiting);
  Count(job, &Progress::running, -jobs_[job].progress.running);
}

void Scheduler::NodeLost(Raylet& node) {
  for (const int64_t id : std::set<int64_t>(node.runs())) {
    Run& run = runs_.at(id);
    Release(id, run, &node);
    if (!waiting_groups_.contains(id)) {
      Interrupt(run);
      run.waiting_since = agenda_.now();
    }
    if (jobs_[run.job].work.IsGroup()) {
      run.ends_at = absl::InfiniteFuture();
      waiting_groups_.insert(id);
      new_groups_ = true;
    } else {
      Enqueue({run.job, run.count, agenda_.now()});
      runs_.erase(id);
    }
  }
  PlaceSoon();
}

bool Scheduler::RestartActor(const Raylet& node, absl::string_view actor_id) {
  int64_t id = 0;
  if (!absl::SimpleAtoi(actor_id, &id) || !node.runs().contains(id)) return false;
  Run& run = runs_.at(id);
  const Work& work = jobs_[run.job].work;
  if (!work.is_actor) return false;
  Release(id, run, nullptr);
  Queued queued{run.job, run.count, agenda_.now()};
  if (work.is_restartable) {
    Count(run.job, &Progress::running, -1);
    Count(run.job, &Progress::waiting, 1);
    Count(run.job, &Progress::moved, 1);
    queued.moved = {id, run.started_at, run.ends_at};
  } else {
    Interrupt(run);
  }
  Enqueue(queued);
  runs_.erase(id);
  PlaceSoon();
  return true;
}

std::vector<Occupant> Scheduler::OccupantsOf(const Raylet& node) const {
  std::vector<Occupant> occupants;
  for (const int64_t id : node.runs()) {
    const Run& run = runs_.at(id);
    const Work& work = jobs_[run.job].work;
    Occupant one{.id = absl::StrCat(id),
                 .job = absl::StrCat(run.job + 1),
                 .shape = work.shape,
                 .count = run.count};
    // Ray gives the selector and the start of an actor, but not those of a task.
    if (!work.is_actor || work.hides_selectors) one.shape.selectors.clear();
    if (work.IsGroup()) {
      one.kind = OccupantKind::kGroup;
      one.id = GroupId(id);
      for (const Lease& lease : run.leases) {
        if (lease.raylet == &node) AddTo(one.shape.resources, lease.each);
      }
    } else if (work.is_actor) {
      one.kind = OccupantKind::kActor;
      one.started_at = run.started_at;
      one.pin = work.is_restartable ? Pin::kNone : Pin::kNoRestarts;
    }
    occupants.push_back(std::move(one));
  }
  return occupants;
}

Demand Scheduler::Waiting() const {
  Demand demand;
  for (const auto& [shape, queue] : queues_) {
    Request request{.shape = shape, .index = static_cast<int>(demand.requests.size())};
    for (const Queued& queued : queue) request.count += queued.count;
    if (jobs_[queue.front().job].work.hides_selectors) request.shape.selectors.clear();
    demand.requests.push_back(std::move(request));
  }
  for (const int64_t id : waiting_groups_) {
    const Run& run = runs_.at(id);
    const Work& work = jobs_[run.job].work;
    std::vector<Request> missing;
    for (size_t i = 0; i < work.bundles.size(); ++i) {
      if (run.leases[i].raylet != nullptr) continue;
      if (missing.empty() || missing.back().shape != work.bundles[i]) {
        missing.push_back({.shape = work.bundles[i], .index = static_cast<int>(missing.size())});
      }
      ++missing.back().count;
    }
    demand.groups.push_back({.id = GroupId(id),
                             .strategy = work.strategy,
                             .alternatives = {std::move(missing)},
                             .index = static_cast<int>(demand.groups.size())});
  }
  return demand;
}

void Scheduler::Enqueue(const Queued& queued) {
  const Shape& shape = jobs_[queued.job].work.shape;
  std::deque<Queued>& queue = queues_[shape];
  if (queue.empty()) new_shapes_.insert(shape);
  queue.push_back(queued);
}

void Scheduler::Interrupt(const Run& run) {
  Count(run.job, &Progress::running, -run.count);
  Count(run.job, &Progress::waiting, run.count);
  Count(run.job, &Progress::interrupted, run.count);
}

void Scheduler::OfferRoom(const Raylet& node) {
  if (progress_.waiting == 0) return;
  roomier_nodes_.insert(node.node().node_id);
  PlaceSoon();
}

void Scheduler::PlaceSoon() {
  if (std::exchange(placing_soon_, true)) return;
  agenda_.After(absl::ZeroDuration(), [this] { Place(); });
}

void Scheduler::Place() {
  std::vector<Raylet*> roomier;
  for (const std::string& id : roomier_nodes_) {
    if (const auto node = raylets_.find(id); node != raylets_.end()) {
      roomier.push_back(&node->second);
    }
  }
  std::vector<Raylet*> all;
  if (!new_shapes_.empty() || !waiting_groups_.empty()) {
    all.reserve(raylets_.size());
    for (auto& [id, node] : raylets_) all.push_back(&node);
  }
  PlaceGroups(all, roomier);

  // The shape that has waited longest takes all the room it can, then the next.
  std::vector<decltype(queues_)::iterator> order;
  if (roomier.empty()) {
    for (const Shape& shape : new_shapes_) {
      if (const auto queue = queues_.find(shape); queue != queues_.end()) order.push_back(queue);
    }
  } else {
    for (auto queue = queues_.begin(); queue != queues_.end(); ++queue) order.push_back(queue);
  }
  std::ranges::sort(order, {}, [](const auto& queue) { return queue->second.front().job; });
  for (const auto& queue : order) {
    PlaceQueue(queue->second, new_shapes_.contains(queue->first) ? all : roomier);
    if (queue->second.empty()) queues_.erase(queue);
  }
  roomier_nodes_.clear();
  new_shapes_.clear();
  new_groups_ = placing_soon_ = false;
}

void Scheduler::PlaceGroups(const std::vector<Raylet*>& all, const std::vector<Raylet*>& roomier) {
  std::set<size_t> full_jobs;
  for (const int64_t id : std::vector<int64_t>(waiting_groups_.begin(), waiting_groups_.end())) {
    Run& run = runs_.at(id);
    const Work& work = jobs_[run.job].work;
    std::vector<size_t> missing;
    for (size_t i = 0; i < run.leases.size(); ++i) {
      if (run.leases[i].raylet == nullptr) missing.push_back(i);
    }
    const bool whole = missing.size() == run.leases.size();
    if (whole && full_jobs.contains(run.job)) continue;
    if (!(new_groups_ || AnyBundleFits(work, roomier)) || !PlaceBundles(work, all, run.leases)) {
      if (whole) full_jobs.insert(run.job);
      continue;
    }
    for (const size_t i : missing) {
      Hold(id, run.leases[i]);
      run.leases[i].raylet->ShowBundle(GroupId(id), i, work.bundles[i].resources);
    }
    waiting_groups_.erase(id);
    Start(id, run);
  }
}

void Scheduler::PlaceQueue(std::deque<Queued>& queue, const std::vector<Raylet*>& nodes) {
  for (; !queue.empty(); queue.pop_front()) {
    Queued& queued = queue.front();
    const Work& work = jobs_[queued.job].work;
    for (Lease& lease : placer_.Place(work, queued.count, nodes, raylets_.size())) {
      queued.count -= lease.count;
      if (!work.is_restartable) {
        StartRun(queued, std::move(lease));
        continue;
      }
      Raylet* node = lease.raylet;
      lease.GiveBack();
      for (int64_t i = 0; i < lease.count; ++i) StartRun(queued, node->Take(lease.each, 1));
    }
    if (queued.count > 0) return;
  }
}

void Scheduler::StartRun(const Queued& queued, Lease lease) {
  const int64_t id = queued.moved ? queued.moved->run : next_run_++;
  Hold(id, lease);
  Run& run = runs_[id] = {queued.job, lease.count, {}, queued.since};
  run.leases.push_back(std::move(lease));
  if (queued.moved) {
    run.was_moved = true;
    run.started_at = queued.moved->started_at;
    run.ends_at = std::max(queued.moved->ends_at, agenda_.now());
  }
  Start(id, run);
}

void Scheduler::Start(int64_t id, Run& run) {
  const Work& work = jobs_[run.job].work;
  const absl::Time now = agenda_.now();
  Count(run.job, &Progress::waiting, -run.count);
  Count(run.job, &Progress::running, run.count);
  // A move that found room at once is no wait, and must not dilute the real ones.
  if (!run.was_moved || now > run.waiting_since) {
    on_start_(work, now - run.waiting_since, run.count);
  }
  if (!run.was_moved) {
    run.started_at = now;
    run.ends_at = now + work.duration;
  }
  agenda_.After(run.ends_at - now, [this, id] { Finish(id); });
}

void Scheduler::Finish(int64_t id) {
  const auto found = runs_.find(id);
  if (found == runs_.end() || found->second.ends_at != agenda_.now()) return;
  Run& run = found->second;
  Release(id, run, nullptr);
  Count(run.job, &Progress::running, -run.count);
  Count(run.job, &Progress::finished, run.count);
  runs_.erase(found);
}

void Scheduler::Hold(int64_t id, const Lease& lease) {
  lease.raylet->Attach(id);
  used_cpus_ = used_cpus_ + lease.each.Get(Cpu()) * lease.count;
  used_gpus_ = used_gpus_ + lease.each.Get(Gpu()) * lease.count;
}

void Scheduler::Release(int64_t id, Run& run, const Raylet* only) {
  for (Lease& lease : run.leases) {
    Raylet* node = lease.raylet;
    if (node == nullptr || (only != nullptr && node != only)) continue;
    used_cpus_ = used_cpus_ - lease.each.Get(Cpu()) * lease.count;
    used_gpus_ = used_gpus_ - lease.each.Get(Gpu()) * lease.count;
    lease.GiveBack();
    if (jobs_[run.job].work.IsGroup()) node->HideBundles(GroupId(id));
    node->Detach(id, agenda_.now());
    OfferRoom(*node);
    if (!node->IsBusy()) on_idle_(*node);
  }
}

void Scheduler::Count(size_t job, int64_t Progress::* counter, int64_t change) {
  jobs_[job].progress.*counter += change;
  progress_.*counter += change;
  if (counter == &Progress::running) on_running_(jobs_[job].work, change);
}

}  // namespace autoscaler::world
