#include "catalog/policy_in_force.h"
#include "tests/unit/planner/planner_fixture.h"

namespace autoscaler {
namespace {

using Unknowns = PlannerTest;
using testing::HasSubstr;

constexpr double kGiB = 1 << 30;

TEST_F(Unknowns, ATypeThatDeclaresNothingMightHoldAnythingButAnotherNodesName) {
  Type("unknown", {});
  Ask(1, {{"node:10.0.0.1", 1}});
  EXPECT_EQ(Launched(), Launches());
  snapshot_.demand = {};
  Ask(5, {{"GPU", 1}, {"licence", 1}});
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kUnknownResources);
  EXPECT_EQ(Launched(), (Launches{{"unknown", 1}}));
}

TEST_F(Unknowns, OneNodeShowsWhatRayDetectsAndThenTheRestAreLaunched) {
  for (const char* resource : {"memory", "object_store_memory", "accelerator_type:L4", "CPU"}) {
    policy_.node_types.clear();
    snapshot_.demand = {};
    extra_ = {};
    NodeType& type = Type("w", {{"GPU", 1}});
    Ask(5, {{"GPU", 1}, {resource, 1}});
    EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kUnknownResources) << resource;
    EXPECT_THAT(OnlyUnplaced().reason, HasSubstr(absl::StrCat("w does not declare ", resource)));
    EXPECT_EQ(Launched(), (Launches{{"w", 1}})) << resource;
    Booting("w", 1);
    EXPECT_EQ(Launched(), Launches()) << resource;
    EXPECT_EQ(Removed(), Ids()) << resource;
    type.learned_resources = {{"GPU", 1}, {resource, 1}};
    EXPECT_EQ(Launched(), (Launches{{"w", 4}})) << resource;
    type.learned_resources = {{"GPU", 1}};
    EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible) << resource;
  }
}

TEST_F(Unknowns, ATypeThatIsRuledOutByWhatIsKnownIsNotProbed) {
  Type("no-gpu", {{"CPU", 8}});
  Type("other-model", {{"CPU", 8}, {"GPU", 1}, {"accelerator_type:T4", 1}});
  Type("small", {{"CPU", 2}, {"GPU", 1}});
  Ask(1, {{"CPU", 4}, {"memory", kGiB}, {"accelerator_type:L4", 0.001}});
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible);
  EXPECT_THAT(OnlyUnplaced().reason, testing::Not(HasSubstr("memory")));
  EXPECT_EQ(Launched(), Launches());
}

TEST_F(Unknowns, AcceleratorsAreUnknownWithoutCpusOrBeforeTheProviderHasAnswered) {
  NodeType& type = Type("w", {{"CPU", 8}});
  Ask(1, {{"GPU", 1}});
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible);
  type.undescribed = true;
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kUnknownResources);
  type.resources.Set("GPU", Amount());
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible);
  type = {.name = "w", .resources = {{"render_pool", 1}}, .max_workers = 1};
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kUnknownResources);
}

TEST_F(Unknowns, SoIsTheLabelOfTheAcceleratorsModel) {
  Type("plain", {{"CPU", 8}});
  NodeType& gpu = Type("gpu", {{"CPU", 8}, {"GPU", 1}});
  LabelConstraint& model =
      Ask(3, {{"GPU", 1}})
          .selectors.emplace_back()
          .emplace_back(LabelConstraint{"ray.io/accelerator-type", false, {"L4"}});
  for (const bool negated : {false, true}) {
    model.negated = negated;
    gpu.learned_resources = {};
    EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kUnknownResources);
    EXPECT_EQ(Launched(), (Launches{{"gpu", 1}}));
    gpu.learned_resources = {{"GPU", 1}, {"accelerator_type:L4", 1}};
    EXPECT_EQ(Launched(), negated ? Launches() : (Launches{{"gpu", 3}}));
  }
}

TEST_F(Unknowns, CpuWorkWaitsForAProbeOfThePlainTypeAndProbesNoAccelerators) {
  Type("gpu", {{"CPU", 8}, {"GPU", 1}, {"memory", 64 * kGiB}});
  Type("gpu-unseen", {{"CPU", 8}, {"GPU", 1}});
  NodeType& plain = Type("plain", {{"CPU", 8}});
  Ask(1, {{"CPU", 1}, {"memory", 32 * kGiB}});
  EXPECT_EQ(Launched(), (Launches{{"plain", 1}}));
  extra_.unavailable_types["plain"] = "sold out";
  EXPECT_EQ(Launched(), Launches());
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBackOff);
  policy_.node_types[0].launch_for_cpu_work = true;
  EXPECT_EQ(Launched(), (Launches{{"gpu", 1}}));
  extra_ = {};
  EXPECT_EQ(Launched(), (Launches{{"plain", 1}}));
  policy_.node_types[0].launch_for_cpu_work = false;
  plain.learned_resources = {{"memory", 16 * kGiB}};
  EXPECT_EQ(Launched(), (Launches{{"gpu", 1}}));
}

TEST_F(Unknowns, AProbeObeysTheLimitsAndTheBudget) {
  NodeType& type = Type("w", {{"CPU", 8}});
  Ask(1, {{"memory", kGiB}});
  policy_.max_price_per_hour = 1;
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBudget);
  type.price_per_hour = 2;
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBudget);
  EXPECT_EQ(Launched(), Launches());
  type.price_per_hour = 1;
  EXPECT_EQ(Launched(), (Launches{{"w", 1}}));
  policy_.max_workers = 0;
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kLimit);
  EXPECT_EQ(Launched(), Launches());
}

TEST_F(Unknowns, TypesAreProbedOneAtATimeAndALaunchForOtherWorkServes) {
  Type("large", {{"CPU", 64}});
  Type("small", {{"CPU", 4}});
  Ask(1, {{"memory", kGiB}});
  Floor(1, {{"memory", 2 * kGiB}});
  EXPECT_EQ(Launched(), (Launches{{"small", 1}}));
  Ask(2, {{"CPU", 64}});
  EXPECT_EQ(Launched(), (Launches{{"large", 2}}));
}

TEST_F(Unknowns, AProbeIsCancelledOnceItsWorkIsGone) {
  Type("w", {{"CPU", 8}});
  Booting("w", 1);
  EXPECT_EQ(Removed(), Ids{"b0"});
}

TEST_F(Unknowns, AGroupProbesForAllItsBundlesUnlessOneIsInfeasible) {
  Type("gpu", {{"CPU", 8}, {"GPU", 1}});
  Type("plain", {{"CPU", 16}});
  Group& group = AskGroup(Strategy::kPack, {Bundles(4, {{"CPU", 16}, {"memory", kGiB}}),
                                            Bundles(4, {{"GPU", 1}, {"accelerator_type:L4", 1}})});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 1}, {"plain", 1}}));
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kUnknownResources);
  group.alternatives[0].push_back(Bundles(1, {{"CPU", 17}}));
  EXPECT_EQ(Launched(), Launches());
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible);
}

TEST_F(Unknowns, TheMemoryOfAHeadThatHasNotStartedIsUnknown) {
  policy_.head_node_type = Type("head", {{"CPU", 4}}, 0).name;
  Ask(1, {{"memory", kGiB}});
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kUnknownResources);
  EXPECT_EQ(Launched(), Launches());
}

TEST_F(Unknowns, ATypeWhoseNodesHaveLessThanItDeclaresIsTooSmallAndNotInfeasible) {
  Type("small", {{"CPU", 4}, {"memory", 8 * kGiB}});
  Node("a", "small").total.Set("memory", Amount::Units(7680LL << 20));
  snapshot_.nodes[0].available = {};
  policy_ = catalog::PolicyInForce(policy_, {}, catalog::LearnedFromSnapshot(policy_, snapshot_));
  Ask(1, {{"memory", 8 * kGiB}});
  EXPECT_EQ(Launched(), Launches());
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kNodeTooSmall);
  EXPECT_EQ(OnlyUnplaced().reason, "small declares memory 8 GiB, but its nodes have 7.5 GiB");
  Type("large", {{"CPU", 8}, {"memory", 16 * kGiB}}, 1);
  EXPECT_EQ(Launched(), (Launches{{"large", 1}}));
  snapshot_.demand.requests[0].count = 3;
  EXPECT_THAT(OnlyUnplaced().reason,
              testing::AllOf(HasSubstr("more of large"), HasSubstr("small declares memory")));
}

TEST_F(Unknowns, NodesMayLackWhatTheirTypeDeclaresAltogether) {
  Type("gpu", {{"CPU", 4}, {"GPU", 1}, {"accelerator_type:L4", 1}});
  RayNode& node = Node("a", "gpu");
  node.total = node.available = {{"CPU", 4}};
  policy_ = catalog::PolicyInForce(policy_, {}, catalog::LearnedFromSnapshot(policy_, snapshot_));
  Shape& shape = Ask(1, {{"GPU", 1}});
  EXPECT_EQ(OnlyUnplaced().reason, "gpu declares GPU 1, but its nodes have 0");
  shape = {{{"CPU", 1}}, {{{"ray.io/accelerator-type", false, {"L4"}}}}};
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kNodeTooSmall);
  shape = {{{"CPU", 5}, {"GPU", 1}}};
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible);
}

}  // namespace
}  // namespace autoscaler
