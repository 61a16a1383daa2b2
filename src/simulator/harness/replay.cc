#include "simulator/harness/replay.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "model/brief_duration.h"
#include "model/known_price.h"
#include "model/labels.h"
#include "model/launched_as.h"
#include "simulator/harness/meter.h"

namespace autoscaler::harness {
namespace {

using history::History;
using WorkType = history::WorkKind::Type;

// Bundles and restartable actors each take memory of their own.
constexpr double kMostReplayed = 3'000'000;
// Bounds the time that a replay takes: no task is split, and no poll is made, more finely than
// this.
constexpr int64_t kMostSlices = 20'000;

int64_t TurnsOf(const History& history, const History::Run& run) {
  const absl::Duration shortest = std::max(absl::Milliseconds(200), history.length / kMostSlices);
  if (run.turns == 1 || run.ended == absl::InfiniteDuration()) return 1;
  return std::clamp<int64_t>((run.ended - run.started) / shortest, 1, run.turns);
}

// An actor that needs nothing was recorded because it kept a worker, so it must not go to the head.
LabelConstraint OnAWorker(const std::vector<Policy>& policies) {
  std::set<std::string> heads;
  for (const Policy& policy : policies) {
    if (policy.FindType(policy.head_node_type)->max_workers == 0) {
      heads.insert(policy.head_node_type);
    }
  }
  return {kNodeGroupLabel, /*negated=*/true, {heads.begin(), heads.end()}};
}

world::Work WorkOf(const History& history, const History::Run& run) {
  const history::WorkKind& kind = history.kinds[run.kind];
  const int64_t turns = TurnsOf(history, run);
  world::Work work{.count = run.count * turns,
                   .strategy = kind.strategy,
                   .duration = (run.ended - run.started) / turns};
  if (kind.type == WorkType::kGroup) {
    work.bundles = kind.shapes;
  } else {
    work.shape = kind.shapes.front();
    work.is_actor = kind.type != WorkType::kTask;
    work.is_restartable = kind.type == WorkType::kRestartableActor;
  }
  return work;
}

absl::Duration MedianOf(std::vector<absl::Duration> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void AddBootTimes(const History& history, Workload& workload) {
  std::vector<absl::Duration> all;
  for (const auto& [name, seen] : history.node_types) {
    if (seen.boot_times.empty()) continue;
    workload.node_types[name].boot_time = MedianOf(seen.boot_times);
    std::ranges::copy(seen.boot_times, std::back_inserter(all));
  }
  if (!all.empty()) workload.boot_time = MedianOf(std::move(all));
}

void AddRecordedFleet(const History& history, Outcome& outcome) {
  constexpr int kRecordedSamples = 1024;
  const absl::Duration interval = absl::Ceil(history.length / kRecordedSamples, absl::Seconds(1));
  double cost = 0;
  for (size_t i = 0; i < history.fleet.size(); ++i) {
    const History::Fleet& fleet = history.fleet[i];
    const absl::Duration until =
        i + 1 < history.fleet.size() ? history.fleet[i + 1].at : history.length;
    const auto workers = static_cast<double>(fleet.workers);
    cost += fleet.price_per_hour * absl::ToDoubleHours(until - fleet.at);
    outcome.mean_workers += workers * absl::FDivDuration(until - fleet.at, history.length);
    outcome.peak_workers = std::max(outcome.peak_workers, fleet.workers);
    outcome.unpriced_nodes = std::max(outcome.unpriced_nodes, fleet.unpriced);
    while (interval * outcome.timeline.size() < until) {
      outcome.timeline.push_back({interval * outcome.timeline.size(),
                                  {.workers = workers,
                                   .price_per_hour = fleet.price_per_hour,
                                   .unpriced = fleet.unpriced}});
    }
  }
  outcome.cost = KnownPrice(cost, outcome.unpriced_nodes);
}

void AddRecordedWork(const History& history, Outcome& outcome) {
  std::map<absl::Duration, int64_t> count_by_wait;
  for (const History::Run& run : history.runs) {
    const int64_t turns = TurnsOf(history, run);
    const bool has_ended = run.ended != absl::InfiniteDuration();
    (has_ended ? outcome.work.finished : outcome.work.running) += run.count * turns;
    const absl::Duration behind_others =
        turns == 1 ? absl::ZeroDuration() : (run.ended - run.started) / turns * (turns - 1) / 2;
    count_by_wait[run.started - run.submitted + behind_others] += run.count * turns;
  }
  outcome.median_wait = WaitAtQuantile(count_by_wait, 0.5);
  outcome.p95_wait = WaitAtQuantile(count_by_wait, 0.95);
  outcome.longest_wait = WaitAtQuantile(count_by_wait, 1);
}

std::vector<std::string> NotesOnHistory(const History& history, const Workload& workload) {
  std::vector<std::string> notes = {
      "Costs are estimates at list prices. The replay submits the same work at the same times, and "
      "runs it for as long on any machine. It cannot know what depends on what, where objects are, "
      "or which machines would have been sold out or taken back, so spot is never interrupted."};
  notes.push_back(
      workload.node_types.empty()
          ? absl::StrCat("No boot was recorded, so one is taken to last ",
                         BriefDuration(workload.boot_time), ".")
          : absl::StrCat(
                "A machine boots as fast as those of its type did, from when they were listed. "
                "Other types take ",
                BriefDuration(workload.boot_time), "."));
  if (history.runs.empty()) notes.emplace_back("No work ran in this time.");
  if (history.gaps > 0) {
    notes.push_back(absl::StrCat("Nothing was recorded for ", BriefDuration(history.gap_time),
                                 ", in ", history.gaps, history.gaps == 1 ? " gap" : " gaps",
                                 ". That time is left out of every column."));
  }
  if (history.unseen > 0) {
    notes.push_back(
        absl::StrCat("Tasks or actors that waited and were not seen to run, being "
                     "cancelled or very short, are left out: ",
                     history.unseen, "."));
  }
  if (const double share = absl::FDivDuration(history.coarse, history.length); share >= 0.01) {
    notes.push_back(absl::StrFormat(
        "For %.0f%% of the time the work changed faster than the history keeps, and was sampled.",
        100 * share));
  }
  if (history.damaged_lines > 0) {
    notes.push_back(
        absl::StrCat("Damaged lines of the history were skipped: ", history.damaged_lines, "."));
  }
  return notes;
}

}  // namespace

void AddSeenResources(const History& history, Policy& policy) {
  for (NodeType& type : policy.node_types) {
    const auto seen = history.node_types.find(type.name);
    if (type.family || seen == history.node_types.end() ||
        seen->second.spec_hash != SpecHash(type)) {
      continue;
    }
    type.spec_hash = seen->second.spec_hash;
    type.resources = type.resources.OverriddenBy(seen->second.resources);
    type.undescribed = false;
  }
}

absl::StatusOr<Workload> WorkloadOf(const History& history, const std::vector<Policy>& policies) {
  Workload workload{.minimum_billed_time = history.minimum_billed_time,
                    .until = history.length,
                    .starts_at = history.from,
                    .poll_interval = std::clamp(history.length / kMostSlices,
                                                absl::Milliseconds(100), absl::Seconds(1))};
  const LabelConstraint on_a_worker = OnAWorker(policies);
  double size = 0;
  for (const History::Run& run : history.runs) {
    world::Work work = WorkOf(history, run);
    if (!work.IsGroup() && work.shape.resources.empty()) Restrict(work.shape, on_a_worker);
    size += 1 + static_cast<double>(work.count) *
                    static_cast<double>(work.is_restartable ? 1 : work.bundles.size());
    workload.arrivals.push_back({std::move(work), run.submitted});
  }
  if (size > kMostReplayed) {
    return absl::InvalidArgumentError(
        "the history has too much work to replay at once; take less of it with --days");
  }
  for (const auto& [at, bundles] : history.floors) workload.requests.push_back({at, bundles});
  AddBootTimes(history, workload);
  return workload;
}

void AddRecorded(const History& history, const Workload& workload, Results& results) {
  constexpr double kEnoughStarted = 0.95;
  Outcome& recorded = results.recorded.emplace(Outcome{
      .name = "Recorded", .duration = history.length, .notes = NotesOnHistory(history, workload)});
  results.recorded_from = history.from;
  results.recorded_to = history.to;
  AddRecordedFleet(history, recorded);
  AddRecordedWork(history, recorded);
  const int64_t all = recorded.work.finished + recorded.work.running;
  for (Outcome& outcome : results.outcomes) {
    const int64_t started = outcome.work.finished + outcome.work.running;
    if (static_cast<double>(started) >= kEnoughStarted * static_cast<double>(all)) continue;
    outcome.notes.insert(outcome.notes.begin(),
                         absl::StrCat("Only ", started, " of the ", all,
                                      " that were recorded had started by the end, so this cost "
                                      "is for less work"));
  }
}

}  // namespace autoscaler::harness
