// Simulated clusters are recorded, so what the history should say is known.

#include <gmock/gmock.h>

#include "history/history.h"
#include "history/recorder.h"
#include "simulator/harness/replay.h"
#include "simulator/harness/simulate.h"

namespace autoscaler::history {
namespace {

using harness::Arrival;
using harness::Workload;

Policy TwoSizes(int64_t max_workers = 20) {
  const auto type = [&](const char* name, double cpus, int64_t most) {
    return NodeType{.name = name,
                    .resources = {{"CPU", cpus}},
                    .max_workers = most,
                    .price_per_hour = cpus / 4};
  };
  return {.node_types = {type("head", 0, 0), type("large", 16, max_workers),
                         type("small", 4, max_workers)},
          .head_node_type = "head",
          .max_workers = max_workers,
          .upscaling_speed = 100};
}

Arrival Tasks(int64_t count, double cpus, int at, int seconds) {
  return {{.count = count, .shape = {{{"CPU", cpus}}}, .duration = absl::Seconds(seconds)},
          absl::Seconds(at)};
}

Arrival Actors(int64_t count, double cpus, int at, int seconds) {
  Arrival arrival = Tasks(count, cpus, at, seconds);
  arrival.work.is_actor = arrival.work.is_restartable = true;
  return arrival;
}

struct Recording {
  harness::Outcome truth;
  std::string text;
  History history;
};

Recording Record(const Policy& policy, Workload workload) {
  workload.poll_interval = absl::Milliseconds(500);
  Recorder recorder;
  Recording recording;
  const auto record = [&](const reconciler::State& state, absl::Time now) {
    recording.text += recorder.Observe(state, now);
  };
  recording.truth = harness::Simulate({policy}, workload, record)->front();
  recording.text += recorder.Finish();
  recording.history = *ReadHistory(recording.text, harness::kLongestSimulation);
  return recording;
}

harness::Results Replay(const History& history, const std::vector<Policy>& policies) {
  const Workload workload = *harness::WorkloadOf(history, policies);
  harness::Results results{*harness::Simulate(policies, workload)};
  harness::AddRecorded(history, workload, results);
  return results;
}

double Seconds(absl::Duration span) { return absl::ToDoubleSeconds(span); }

TEST(Recording, KeepsTheKindTheWaitAndTheLengthOfWork) {
  Arrival group = Tasks(1, 0, 400, 300);
  group.work.shape = {};
  group.work.bundles = {{{{"CPU", 3}}}, {{{"CPU", 3}}}};
  group.work.strategy = Strategy::kStrictSpread;
  // The second actor never waits, so only a survey can tell that it is not two tasks.
  const History history =
      Record(TwoSizes(), {{Tasks(1, 1, 10, 900), Actors(1, 2, 200, 100), group}}).history;
  ASSERT_EQ(history.runs.size(), 3);
  const auto expect = [&](const History::Run& run, WorkKind::Type type, int at, int seconds) {
    EXPECT_EQ(history.kinds[run.kind].type, type);
    EXPECT_EQ(run.count, 1);
    EXPECT_NEAR(Seconds(run.submitted), at, 4);
    EXPECT_NEAR(Seconds(run.ended - run.started), seconds, 4);
  };
  expect(history.runs[0], WorkKind::Type::kTask, 10, 900);
  expect(history.runs[1], WorkKind::Type::kRestartableActor, 200, 100);
  expect(history.runs[2], WorkKind::Type::kGroup, 400, 300);
  EXPECT_EQ(history.kinds[history.runs[2].kind].shapes, group.work.bundles);
  EXPECT_EQ(history.kinds[history.runs[2].kind].strategy, Strategy::kStrictSpread);
}

TEST(Recording, ABacklogReplaysAsShortTasksThatMoreNodesFinishSooner) {
  const Recording recording = Record(TwoSizes(1), {{Tasks(1600, 1, 10, 6)}});
  const harness::Results results = Replay(recording.history, {TwoSizes(1), TwoSizes(20)});
  EXPECT_NEAR(results.recorded->work.finished, 1600, 240);
  EXPECT_NEAR(*results.outcomes[0].cost / *recording.truth.cost, 1, 0.03);
  EXPECT_LT(*results.outcomes[1].longest_wait, *results.outcomes[0].longest_wait / 3);
}

TEST(Recording, ShowsWhatMovingAStragglerWouldHaveSaved) {
  const Recording recording =
      Record(TwoSizes(), {{Actors(1, 14, 10, 300), Actors(1, 2, 10, 2400)}});
  Policy moving = TwoSizes();
  for (NodeType& type : moving.node_types) type.consolidation = Consolidation::kMove;
  const harness::Results results = Replay(recording.history, {TwoSizes(), moving});
  EXPECT_NEAR(*results.recorded->cost / *recording.truth.cost, 1, 0.01);
  EXPECT_NEAR(*results.outcomes[0].cost / *recording.truth.cost, 1, 0.02);
  EXPECT_LT(*results.outcomes[1].cost, 0.7 * *results.outcomes[0].cost);
  EXPECT_EQ(results.outcomes[1].work.moved, 1);
}

TEST(Recording, CordonsNeitherCutLongWorkNorCountAsWork) {
  std::vector<Arrival> arrivals = {Tasks(8, 4, 10, 200), Tasks(2, 2.5, 10, 1500)};
  for (int i = 0; i < 6; ++i) arrivals.push_back(Tasks(1, 1.5, 10, 400 + 130 * i));
  for (Arrival& arrival : arrivals) arrival.work.shape.resources.Set("memory", Amount::Units(1));
  Policy policy = TwoSizes();
  for (NodeType& type : policy.node_types) type.resources.Set("memory", Amount::Units(100));
  int64_t count = 0;
  for (const History::Run& run : Record(policy, {arrivals}).history.runs) count += run.count;
  EXPECT_EQ(count, 16);
}

TEST(Recording, SaysWhenAFileIsCheaperOnlyForDoingLess) {
  const Recording recording = Record(TwoSizes(), {{Tasks(8, 16, 10, 600)}});
  const harness::Results results = Replay(recording.history, {TwoSizes(1)});
  EXPECT_THAT(results.outcomes[0].notes.front(), ::testing::HasSubstr("of the 8 that were"));
}

TEST(Recording, WritesNextToNothingAtRest) {
  const Recording recording =
      Record(TwoSizes(), {.arrivals = {Actors(20, 1, 0, 100'000)}, .until = absl::Hours(2)});
  EXPECT_LT(recording.text.size(), 3000);
  EXPECT_NEAR(Seconds(recording.history.length), 7200, 5);
}

TEST(Recording, LeavesAGapWhereRayWasOutOfSight) {
  const harness::Fault outage{harness::FaultKind::kGcsDown, absl::Minutes(5), absl::Minutes(10)};
  const History history = Record(TwoSizes(), {{Actors(1, 2, 10, 1800)}, {outage}}).history;
  EXPECT_NEAR(Seconds(history.gap_time), 600, 10);
  ASSERT_EQ(history.runs.size(), 1);
  EXPECT_NEAR(Seconds(history.runs[0].ended - history.runs[0].started), 1200, 10);
}

// One node whose use of memory is new in every snapshot.
TEST(Recording, SamplesWorkThatChangesFasterThanItMayWrite) {
  reconciler::State state;
  state.snapshot.nodes = {{.total = {{"CPU", 1}, {"memory", 1e9}}}};
  reconciler::Node& node = state.nodes["only"];
  node.live = {0};
  Recorder recorder;
  std::string text;
  const absl::Duration length = absl::Minutes(30);
  for (int64_t tick = 0; kTick * tick < length; ++tick) {
    const absl::Time now = absl::UnixEpoch() + kTick * tick;
    state.snapshot_view.asked_at = state.listing_view.asked_at = now;
    state.snapshot.nodes[0].available.Set("memory", Amount::Units(tick));
    node.occupancy.usage = tick + 1;
    text += recorder.Observe(state, now);
  }
  EXPECT_LT(text.size(), kBurstBytes + kBytesPerSecond * Seconds(length) + 5000);
  const History history = *ReadHistory(text + recorder.Finish(), length);
  EXPECT_GT(history.coarse, length / 10);
  double busy = 0;
  for (const History::Run& run : history.runs) {
    busy += Seconds(std::min(run.ended, history.length) - run.started) *
            history.kinds[run.kind].shapes[0].resources.Get("CPU").ToDouble();
  }
  EXPECT_NEAR(busy, Seconds(length), 1);
}

}  // namespace
}  // namespace autoscaler::history
