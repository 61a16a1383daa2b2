#include "model/family.h"

#include "absl/strings/str_cat.h"
#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// The type "cpu" is a family of 50 generations, each with 4 or 16 CPUs, in both markets. The larger
// size costs less for each CPU, and each generation a little more than the one before.
class FamilyOfFifty : public Scenario {
 protected:
  FamilyOfFifty() {
    NodeType& type = Type("cpu");
    type.resources = {};
    type.family.emplace();
    for (int generation = 10; generation < 60; ++generation) {
      for (const double cpus : {16, 4}) {
        for (const bool spot : {false, true}) {
          Offering offering{
              .resources = {{"CPU", cpus}},
              .price_per_hour = (cpus + 1) * (1 + generation / 1000.0) * (spot ? 0.3 : 1),
              .instance_type = absl::StrCat("m", generation, ".", cpus),
              .spot = spot,
              .quota = std::string(MarketName(spot))};
          offering.id = FamilyOfferingId(offering);
          type.offerings.push_back(std::move(offering));
        }
      }
    }
  }

  void RefuseAll(ErrorKind kind) { launch_errors_["cpu"] = ProviderError(kind, "refused"); }

  std::vector<std::string> Tried() const {
    std::vector<std::string> ids;
    ids.reserve(launch_calls_.size());
    for (const LaunchRequest& call : launch_calls_) ids.push_back(call.offering.value().id);
    return ids;
  }
};

TEST_F(FamilyOfFifty, ShortagesFallBackWithoutWaitingAndThenPause) {
  RefuseAll(ErrorKind::kNoCapacity);
  Demand({{"CPU", 4}}, 1);
  Run(absl::Seconds(2));
  ASSERT_THAT(Tried(), SizeIs(20));
  EXPECT_EQ(Tried()[4], "m14.4/spot");
  EXPECT_EQ(Tried()[5], "m10.4/on_demand");
  Run(absl::Seconds(20));
  EXPECT_THAT(Tried(), SizeIs(20));
}

TEST_F(FamilyOfFifty, AQuotaHoldsItsClassAndSmallerMachinesAreTriedNext) {
  RefuseAll(ErrorKind::kQuota);
  Demand({{"CPU", 4}}, 4);
  Run(absl::Seconds(30));
  EXPECT_THAT(Tried(), ElementsAre("m10.16/spot", "m10.16/on_demand"));
  launch_errors_.clear();
  launch_calls_.clear();
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 4);
  EXPECT_THAT(Tried(), ::testing::Each(::testing::EndsWith(".4/spot")));
}

TEST_F(FamilyOfFifty, AFaultThatAllShareIsNotTriedOnEachOfThem) {
  RefuseAll(ErrorKind::kInvalidConfig);
  Demand({{"CPU", 4}}, 1);
  Run(absl::Seconds(30));
  EXPECT_THAT(Tried(), ElementsAre("m10.4/spot", "m11.4/spot", "m12.4/spot"));
}

TEST_F(FamilyOfFifty, ABackoffOutlivesARestart) {
  RefuseAll(ErrorKind::kQuota);
  Demand({{"CPU", 4}}, 1);
  Run(absl::Seconds(3));
  launch_calls_.clear();
  Restart();
  Run(absl::Seconds(30));
  EXPECT_THAT(Tried(), IsEmpty());
}

TEST_F(FamilyOfFifty, ANodeStaysAndCountsWhenItsOfferingIsNoLongerListed) {
  Type("cpu").min_workers = Type("cpu").max_workers = 1;
  Run(absl::Seconds(3));
  JoinAll();
  MakeIdle(ray_.nodes.back().instance_id);
  std::erase_if(Type("cpu").offerings, [&](const Offering& one) { return one.id == Tried()[0]; });
  ReloadPolicy();
  Run(absl::Minutes(15));
  Type("cpu").offerings.clear();
  ReloadPolicy();
  Run(absl::Minutes(15));
  EXPECT_THAT(Tried(), SizeIs(1));
  EXPECT_THAT(drains_, IsEmpty());
}

TEST_F(FamilyOfFifty, WorkIsNotInfeasibleWhileNothingIsListed) {
  Type("cpu").offerings.clear();
  Demand({{"CPU", 4}}, 1);
  Run(absl::Minutes(5));
  EXPECT_THAT(Tried(), IsEmpty());
  EXPECT_EQ(state().plan.unplaced.at(0).cause, UnplacedCause::kUnknownResources);
}

}  // namespace
}  // namespace autoscaler::reconciler
