#include "model/operator_request.h"

#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"

namespace autoscaler {
namespace {

Request Bundles(int64_t count, const Resources& resources, int index = 0) {
  return {.shape = {.resources = resources}, .count = count, .index = index};
}

class TwoRequests : public ::testing::Test {
 protected:
  // The floor, with "p" and its index before a program's entry and "o" before the operator's.
  std::string Floor(const std::vector<Request>& programs, const std::vector<Request>& operators) {
    snapshot_.demand.floor = programs;
    AddOperatorRequest(operators, policy_, failing_offerings_, snapshot_);
    std::string text;
    for (const Request& entry : snapshot_.demand.floor) {
      absl::StrAppend(&text, IsOperators(entry) ? "o" : absl::StrCat("p", entry.index), " ",
                      entry.count, " x ", entry.shape.ToString(), "; ");
    }
    return text;
  }

  Policy policy_ = {
      .node_types = {{.name = "cpu", .resources = {{"CPU", 16}}, .max_workers = 10},
                     {.name = "gpu", .resources = {{"CPU", 4}, {"GPU", 1}}, .max_workers = 2}},
      .max_workers = 12};
  std::set<OfferingKey> failing_offerings_;
  Snapshot snapshot_;
  const Resources cpu_ = {{"CPU", 1}};
  const Resources gpu_node_ = {{"CPU", 4}, {"GPU", 1}};
};

TEST_F(TwoRequests, TheLargerCountsAndNotTheSum) {
  EXPECT_EQ(Floor({Bundles(8, cpu_, 3)}, {Bundles(20, cpu_)}),
            "p3 8 x {CPU: 1}; o 12 x {CPU: 1}; ");
  EXPECT_EQ(Floor({Bundles(20, cpu_)}, {Bundles(8, cpu_)}), "p0 20 x {CPU: 1}; ");
  EXPECT_EQ(Floor({Bundles(2, {{"new", 1}})}, {Bundles(2, {{"new", 1}})}), "p0 2 x {new: 1}; ");
  EXPECT_EQ(Floor({}, {Bundles(8, cpu_)}), "o 8 x {CPU: 1}; ");
}

TEST_F(TwoRequests, SmallBundlesFitIntoLargeOnesOfEitherSide) {
  EXPECT_EQ(Floor({Bundles(3, {{"CPU", 4}})}, {Bundles(11, cpu_)}), "p0 3 x {CPU: 4}; ");
  EXPECT_EQ(Floor({Bundles(20, cpu_), Bundles(1, gpu_node_, 1)},
                  {Bundles(1, {{"CPU", 16}}), Bundles(2, {{"GPU", 1}})}),
            "p0 4 x {CPU: 1}; p1 1 x {CPU: 4, GPU: 1}; o 1 x {CPU: 16}; o 1 x {GPU: 1}; ");
}

TEST_F(TwoRequests, BundlesOfOneRequestAddUp) {
  EXPECT_EQ(Floor({Bundles(1, {{"TPU", 1}})}, {Bundles(1, {{"CPU", 16}}), Bundles(2, cpu_)}),
            "p0 1 x {TPU: 1}; o 1 x {CPU: 16}; o 2 x {CPU: 1}; ");
}

TEST_F(TwoRequests, ABundleThatCannotBeHadStandsInForNothing) {
  EXPECT_EQ(Floor({Bundles(1, {{"CPU", 99}})}, {Bundles(8, cpu_)}),
            "p0 1 x {CPU: 99}; o 8 x {CPU: 1}; ");
  EXPECT_EQ(Floor({Bundles(5, gpu_node_)}, {Bundles(20, cpu_)}),
            "p0 5 x {CPU: 4, GPU: 1}; o 12 x {CPU: 1}; ");
  failing_offerings_ = {OfferingKey{"gpu"}};
  snapshot_.nodes = {{.total = gpu_node_}};
  EXPECT_EQ(Floor({Bundles(5, gpu_node_)}, {Bundles(20, cpu_)}),
            "p0 5 x {CPU: 4, GPU: 1}; o 16 x {CPU: 1}; ");
}

TEST_F(TwoRequests, ATypesMaximumHoldsOverAllItsOfferings) {
  policy_.node_types.back().offerings = {{.id = "a"}, {.id = "b"}, {.id = "c"}};
  EXPECT_EQ(Floor({Bundles(5, gpu_node_)}, {Bundles(20, cpu_)}),
            "p0 5 x {CPU: 4, GPU: 1}; o 12 x {CPU: 1}; ");
}

TEST_F(TwoRequests, ABundleWithASelectorIsKept) {
  Request zoned = Bundles(2, cpu_);
  zoned.shape.selectors = {{{.key = "zone", .values = {"a"}}}};
  EXPECT_EQ(Floor({zoned}, {Bundles(1, {{"CPU", 16}})}),
            "p0 2 x {CPU: 1} where zone in (a); o 1 x {CPU: 16}; ");
}

}  // namespace
}  // namespace autoscaler
