#include "model/resource_kinds.h"
#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// "old" has 16 CPUs and costs three times as much as a node of the type "cpu".
class Replacing : public Scenario {
 protected:
  Replacing() {
    Type("large").resources = {{"CPU", 16}};
    Type("large").price_per_hour = 3;
    Type("cpu").price_per_hour = 1;
    Type("large").consolidation = Type("cpu").consolidation = Consolidation::kMove;
    AddInstance("old", "large");
    Join("old", {{"CPU", 16}}).available = {{"CPU", 16}};
  }

  Occupant& Add(const std::string& id, OccupantKind kind = OccupantKind::kActor) {
    AddTo(Raylet("old").available, {{"CPU", 1}}, -1);
    return occupants_["old"].emplace_back(Occupant{.kind = kind,
                                                   .id = id,
                                                   .name = id,
                                                   .shape = {{{"CPU", 1}}},
                                                   .started_at = now_ - absl::Hours(1)});
  }

  // Returns the id of the replacement's node.
  std::string LetItJoin() {
    JoinAll();
    std::string id = ray_.nodes.back().instance_id;
    MakeIdle(id);
    return id;
  }
};

TEST_F(Replacing, TheNewNodeJoinsBeforeTheOldOneIsDrained) {
  Add("actor");
  Run(absl::Minutes(5));
  EXPECT_EQ(Workers("cpu"), 1);
  EXPECT_THAT(drains_, IsEmpty());
  LetItJoin();
  Run(absl::Minutes(1));
  ASSERT_THAT(drains_, SizeIs(1));
  EXPECT_EQ(drains_[0].request.kind, DrainKind::kForced);
  EXPECT_EQ(drains_[0].request.deadline, std::nullopt);
  EXPECT_THAT(restarted_, ElementsAre("actor"));
}

TEST_F(Replacing, AlikeActorsAreOneEntryUntilAnEditLetsThemMove) {
  Type("large").consolidation = Type("cpu").consolidation = Consolidation::kWindDown;
  for (const char* id : {"a", "b", "c"}) Add(id).name = "";
  Run(absl::Minutes(1));
  const std::vector<Occupant>& known = state().nodes.at("old").occupancy.occupants;
  EXPECT_THAT(known, SizeIs(1));
  EXPECT_EQ(DescribeOccupants(known), "3 x actor");
  Type("large").consolidation = Type("cpu").consolidation = Consolidation::kMove;
  ReloadPolicy();
  Run(absl::Minutes(5));
  LetItJoin();
  Run(absl::Minutes(1));
  EXPECT_THAT(restarted_, ElementsAre("a", "b", "c"));
}

TEST_F(Replacing, AnActorIsRestartedOnlyOnceItsMoveIsSaved) {
  Add("actor");
  Run(absl::Minutes(5));
  const std::string target = LetItJoin();
  const auto is_saved = [&] {
    return !std::ranges::find(saved_->instances, target, &InstanceRecord::id)->settled_with.empty();
  };
  for (int second = 0; second < 60 && !is_saved(); ++second) Run();
  EXPECT_THAT(restarted_, IsEmpty());
  Run();
  EXPECT_THAT(restarted_, ElementsAre("actor"));
}

TEST_F(Replacing, IsCalledOffIfWorkThatMustStayHasArrived) {
  Add("actor");
  Run(absl::Minutes(1));
  Add("fragile").pin = Pin::kNoRestarts;
  LetItJoin();
  Run(absl::Minutes(5));
  EXPECT_THAT(Log(), HasSubstr("'fragile' has max_restarts 0"));
  EXPECT_EQ(Raylet("old").status, NodeStatus::kBusy);
  EXPECT_EQ(Workers("cpu"), 0);
}

TEST_F(Replacing, IsCalledOffIfOtherWorkHasTakenTheRoom) {
  Add("actor");
  Run(absl::Minutes(1));
  RayNode& taken = Raylet(LetItJoin());
  taken.status = NodeStatus::kBusy;
  taken.available = {};
  Run(absl::Seconds(30));
  EXPECT_THAT(Log(), HasSubstr("other work has taken the room"));
  EXPECT_THAT(drains_, IsEmpty());
}

TEST_F(Replacing, LeavesAloneWhatCannotMove) {
  policy_.protected_actors = {.names = {"cache-*"}, .namespaces = {"prod"}};
  Add("actor");
  const Occupant free = occupants_["old"].front();
  std::vector<Occupant> blockers(8, free);
  blockers[0].kind = OccupantKind::kDriver;
  blockers[1].kind = OccupantKind::kGroup;
  blockers[2].kind = OccupantKind::kObjects;
  blockers[3].kind = OccupantKind::kTask;
  blockers[4].name = "cache-1";
  blockers[5].ray_namespace = "prod";
  blockers[6].pin = Pin::kOwner;
  blockers[7].is_in_call = true;
  for (Occupant& blocker : blockers) {
    blocker.id = absl::StrCat(&blocker - blockers.data());
    occupants_["old"] = {free, blocker};
    Run(absl::Minutes(3));
    EXPECT_THAT(launch_calls_, IsEmpty()) << blocker.ToString();
  }
}

TEST_F(Replacing, AStarProtectsActorsWithoutANamespaceToo) {
  policy_.protected_actors.namespaces = {"*"};
  Add("actor");
  Run(absl::Minutes(5));
  EXPECT_THAT(launch_calls_, IsEmpty());
}

TEST_F(Replacing, ServeReplicasGoOneAtATime) {
  Add("first").deployment = "app#model";
  Add("second").deployment = "app#model";
  deployments_["app#model"] = {.ready = 2};
  Run(absl::Minutes(1));
  LetItJoin();
  while (restarted_.empty()) Run();
  deployments_["app#model"] = {.ready = 1, .starting = 1};
  Run(absl::Minutes(5));
  EXPECT_THAT(restarted_, ElementsAre("first"));
  deployments_["app#model"] = {.ready = 2};
  Run(absl::Minutes(1));
  EXPECT_THAT(restarted_, ElementsAre("first", "second"));
}

TEST_F(Replacing, NoNodeIsDrainedUnderAnActorThatHasBegunALongCall) {
  Add("actor");
  Run(absl::Minutes(1));
  occupants_["old"][0].is_in_call = true;
  LetItJoin();
  Run(absl::Minutes(30));
  EXPECT_THAT(Log(), HasSubstr("has not been seen between calls"));
  EXPECT_EQ(Raylet("old").status, NodeStatus::kBusy);
  EXPECT_THAT(launch_calls_, SizeIs(1));
}

TEST_F(Replacing, NothingIsBoughtWhileAnotherReplicaIsStarting) {
  Add("replica").deployment = "app#model";
  deployments_["app#model"] = {.ready = 1, .starting = 1};
  Run(absl::Minutes(10));
  EXPECT_THAT(launch_calls_, IsEmpty());
}

TEST_F(Replacing, AReplicaThatEndsWhileItsMoveIsSteeredIsLeftOut) {
  Add("actor");
  Add("replica").deployment = "app#model";
  deployments_["app#model"] = {.ready = 1};
  AddInstance("rival", "cpu");
  Join("rival", {{"CPU", 4}}).available = {{"CPU", 1}};
  occupants_["rival"].push_back({.kind = OccupantKind::kDriver});
  Run(absl::Minutes(1));
  LetItJoin();
  while (drains_.empty()) Run();
  Run(absl::Seconds(3));
  occupants_["old"].pop_back();
  deployments_.clear();
  Run(absl::Minutes(1));
  EXPECT_THAT(restarted_, ElementsAre("actor"));
}

TEST_F(Replacing, AnOutdatedNodeStaysWhileItMayHaveADriver) {
  Type("large").min_workers = 1;
  MakeIdle("old");
  Run(absl::Minutes(1));
  silent_raylets_.insert("old");
  Type("large").image = "newer";
  ReloadPolicy();
  Run(absl::Minutes(5));
  EXPECT_THAT(launch_calls_, IsEmpty());

  silent_raylets_.clear();
  Run(absl::Minutes(2));
  occupants_["old"] = {{.kind = OccupantKind::kDriver}};
  LetItJoin();
  Run(absl::Minutes(30));
  EXPECT_THAT(terminated_, IsEmpty());
  occupants_["old"].clear();
  Run(absl::Minutes(10));
  EXPECT_THAT(terminated_, ElementsAre("old"));
}

TEST_F(Replacing, ARollOutThatKeepsFailingStopsAndKeepsTheOldNodes) {
  Type("large").min_workers = 1;
  MakeIdle("old");
  Run(absl::Minutes(1));
  Type("large").image = "broken";
  launch_errors_["large"] = ProviderError(ErrorKind::kInvalidConfig, "no such image");
  ReloadPolicy();
  Run(absl::Minutes(50));
  EXPECT_THAT(launch_calls_, SizeIs(3));
  EXPECT_THAT(drains_, IsEmpty());

  Type("large").image = "mended";
  launch_errors_.clear();
  ReloadPolicy();
  Run(absl::Minutes(1));
  LetItJoin();
  Run(absl::Minutes(1));
  EXPECT_THAT(terminated_, ElementsAre("old"));
}

TEST_F(Replacing, NothingIsRolledOutWithTheLaunchConfigCheckDisabled) {
  Type("large").min_workers = 1;
  MakeIdle("old");
  Run(absl::Minutes(1));
  Type("large").image = "newer";
  policy_.keeps_edited_workers = true;
  ReloadPolicy();
  Run(absl::Minutes(10));
  EXPECT_THAT(launch_calls_, IsEmpty());
  EXPECT_THAT(drains_, IsEmpty());
}

TEST_F(Replacing, ANoticeDrainsOnceWithADeadlineBeforeTheInterruption) {
  Add("task", OccupantKind::kTask);
  const absl::Time at = now_ + absl::Minutes(2);
  cloud_["old"].interruption = {at, "the cloud reclaims it"};
  Run(absl::Seconds(2));
  EXPECT_EQ(Workers("cpu"), 1);
  Restart();
  Run(absl::Minutes(1));
  ASSERT_THAT(drains_, SizeIs(1));
  EXPECT_EQ(drains_[0].request.deadline, at - absl::Seconds(15));
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(Replacing, AnEventThatIsFarOffRetiresTheNodeWithoutADeadline) {
  Add("task", OccupantKind::kTask);
  cloud_["old"].interruption = {now_ + absl::Hours(48), "the cloud retires it"};
  Run(absl::Minutes(10));
  EXPECT_THAT(drains_, IsEmpty());
  MakeIdle("old");
  occupants_["old"].clear();
  Raylet("old").idle_for = absl::ZeroDuration();
  Run(absl::Minutes(1));
  EXPECT_THAT(terminated_, ElementsAre("old"));
}

}  // namespace
}  // namespace autoscaler::reconciler
