#include "catalog/policy_in_force.h"

#include <gtest/gtest.h>

#include "catalog/looked_up_prices.h"

namespace autoscaler::catalog {

namespace {

TEST(PolicyInForce, DeclaredValuesWinAndAPodsHeadResourceStaysOnItsFirstHost) {
  const Policy declared = {
      .node_types = {{.name = "pod", .resources = {{"TPU", 1}, {"TPU-v4-16-head", 2}}}}};
  const TypeFacts facts = {.resources = {{"CPU", 120}, {"TPU", 4}},
                           .first_host_resources = {{"TPU-v4-16-head", 1}},
                           .hosts_per_replica = 2};
  const NodeType pod = PolicyInForce(declared, {{{"pod", facts}}}).node_types.at(0);
  EXPECT_EQ(pod.resources, (Resources{{"CPU", 120}, {"TPU", 1}}));
  EXPECT_EQ(pod.first_host_resources, (Resources{{"TPU-v4-16-head", 2}}));
  EXPECT_EQ(pod.hosts_per_replica, 2);
  EXPECT_EQ(pod.spec_hash, SpecHash(declared.node_types[0]));
}

TEST(PolicyInForce, APriceFromUpStandsInOnlyForTheSameMachineAndAFailedLookup) {
  Policy declared = {.node_types = {{.name = "cpu"}}};
  Facts facts;
  AddLookedUpPrices(declared.node_types[0], {.price_per_hour = 7}, facts.looked_up_prices);
  const auto price = [&] { return PolicyInForce(declared, facts).node_types[0].price_per_hour; };
  EXPECT_EQ(price(), 7);
  facts.types["cpu"].price_per_hour = 2;
  EXPECT_EQ(price(), 2);
  facts.types.clear();
  declared.node_types[0].node_config.Set("size", "larger");
  EXPECT_EQ(price(), std::nullopt);
}

TEST(PolicyInForce, AnUnseenHostIsExpectedToBeLikeTheSmallestThatWasSeen) {
  const Policy declared = {
      .node_types = {
          {.name = "t", .spec_hash = "s", .offerings = {{.id = "a"}, {.id = "b"}, {.id = "c"}}}}};
  const Learned learned = {{{"t", "a"}, {"s", {{"CPU", 8}, {"GPU", 1}}}},
                           {{"t", "b"}, {"s", {{"CPU", 2}}}},
                           {{"t", "c"}, {"earlier spec", {{"CPU", 64}}}}};
  const Policy policy = PolicyInForce(declared, {}, learned);
  EXPECT_EQ(FindOffering(policy, {"t", "a"})->HostResources(), (Resources{{"CPU", 8}, {"GPU", 1}}));
  EXPECT_EQ(FindOffering(policy, {"t", "c"})->HostResources(), (Resources{{"CPU", 2}}));
  EXPECT_FALSE(FindOffering(policy, {"t", "c"})->IsSeen());
}

}  // namespace

}  // namespace autoscaler::catalog
