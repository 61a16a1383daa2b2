#include "tests/unit/planner/planner_fixture.h"

namespace autoscaler {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

constexpr char kRack[] = "ray.io/gpu-domain";

class Racks : public PlannerTest {
 protected:
  Racks() { Type("gpu", {{"GPU", 4}}).price_per_hour = 1; }

  void IdleIn(const std::string& rack, int nodes, const std::string& type = "gpu") {
    for (int i = 0; i < nodes; ++i) IdleNode(absl::StrCat(rack, i), type).labels[kRack] = rack;
  }

  Group& AskInOneRack(int64_t nodes) {
    Group& group = AskGroup(Strategy::kPack, {Bundles(nodes, {{"GPU", 4}})});
    group.domain_label = kRack;
    return group;
  }
};

TEST_F(Racks, TheRoomiestIsToppedUpAndTheOthersGo) {
  IdleIn("a", 1);
  IdleIn("b", 3);
  AskInOneRack(4);
  EXPECT_THAT(Launched(), ElementsAre(Pair("gpu", 1)));
  Booting("gpu", 1);
  EXPECT_THAT(Launched(), IsEmpty());
  EXPECT_THAT(Removed(), ElementsAre("a0"));
}

TEST_F(Racks, EachGroupGetsTheTightestThatIsLeft) {
  IdleIn("a", 3);
  IdleIn("b", 2);
  IdleIn("c", 2);
  AskInOneRack(2);
  AskInOneRack(2);
  EXPECT_THAT(Launched(), IsEmpty());
  EXPECT_THAT(Removed(), UnorderedElementsAre("a0", "a1", "a2"));
}

TEST_F(Racks, ARackThatCannotGrowEnoughIsPassedOver) {
  policy_.node_types.clear();
  Type("in_a", {{"GPU", 4}}, 3).labels = {{kRack, "a"}};
  Type("in_b", {{"GPU", 4}}, 4).labels = {{kRack, "b"}};
  IdleIn("a", 3, "in_a");
  AskInOneRack(4);
  EXPECT_THAT(Launched(), ElementsAre(Pair("in_b", 4)));
  EXPECT_EQ(Removed().size(), 3);
  policy_.node_types.back().max_workers = 3;
  EXPECT_THAT(Launched(), IsEmpty());
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kLimit);
}

TEST_F(Racks, AGroupThatHasLostANodeStaysInItsRack) {
  IdleIn("b", 1);
  AskInOneRack(1).domains = {"a"};
  EXPECT_THAT(Launched(), ElementsAre(Pair("gpu", 1)));
}

TEST_F(Racks, ATypeIsTriedUntilItsNodesShowNoRack) {
  AskInOneRack(2);
  EXPECT_THAT(Launched(), ElementsAre(Pair("gpu", 2)));
  IdleNode("x", "gpu");
  IdleNode("y", "gpu");
  EXPECT_THAT(Launched(), IsEmpty());
  EXPECT_THAT(Removed(), UnorderedElementsAre("x", "y"));
}

TEST_F(PlannerTest, RaysSliceApiStartsATpuSliceFromZeroEveryTime) {
  NodeType& type = Type("pod", {{"CPU", 8}, {"TPU", 4}});
  type.hosts_per_replica = 4;
  type.first_host_resources = {{"TPU-v5litepod-16-head", 1}};
  type.learned_resources = type.resources;
  const Shape head{
      {{"TPU-v5litepod-16-head", 1}},
      {{{"ray.io/tpu-pod-type", false, {"v5litepod-16"}}, {"ray.io/tpu-worker-id", false, {"0"}}}}};
  AskGroup(Strategy::kPack, {{head, 1}});
  EXPECT_THAT(Launched(), ElementsAre(Pair("pod", 1)));
}

TEST_F(PlannerTest, WorkForOneTpuGenerationStartsNoSliceOfAnother) {
  for (const auto& [name, head] : {std::pair("a", "TPU-v7x-8-head"), {"b", "TPU-v6e-4-head"}}) {
    Type(name, {{"CPU", 8}, {"TPU", 4}}).first_host_resources = {{head, 1}};
  }
  AskGroup(Strategy::kPack, {{Shape{{{"TPU", 4}, {"accelerator_type:TPU-V6E", 0.001}}}, 1}});
  EXPECT_THAT(Launched(), ElementsAre(Pair("b", 1)));
}

}  // namespace
}  // namespace autoscaler
