#include "catalog/table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "catalog/policy_in_force.h"

namespace autoscaler::catalog {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kTable[] =
    "instance_type\tcpus\tmemory_mib\tprice_per_hour\tspot_price_per_"
    "hour\tburstable\tarchitecture\n"
    "m5.large\t2\t8192\t0.1\t0.04\n"
    "m5.metal\t96\t393216\t4.6\n"
    "m5d.large\t2\t8192\t0.11\t0.11\n"
    "m6g.large\t2\t8192\t0.08\t\t0\tarm64\n"
    "t3.large\t2\t8192\t0.08\t\t1\n"
    "x1.large\t4\t65536\t\n";

std::vector<std::string> IdsIn(absl::string_view table, const Family& family) {
  const NodeType type{.name = "any", .family = family};
  const TypeFacts facts = Table::Parse(table).value().Describe(type).value();
  const Policy policy = PolicyInForce({.node_types = {type}}, {{{"any", facts}}});
  std::vector<std::string> ids;
  ids.reserve(policy.node_types[0].offerings.size());
  for (const Offering& offering : policy.node_types[0].offerings) {
    if (offering.withheld.empty()) ids.push_back(offering.id);
  }
  return ids;
}

std::vector<std::string> OnDemand(std::vector<std::string> patterns) {
  return IdsIn(kTable, {.instance_types = std::move(patterns), .spot = false});
}

std::string ErrorIn(absl::string_view table) {
  return std::string(Table::Parse(table).status().message());
}

TEST(Family, LeavesOutWhatIsBurstableMetalUnpricedForeignOrNoCheaperAsSpot) {
  EXPECT_THAT(IdsIn(kTable, {}),
              ElementsAre("m5.large/on_demand", "m5.large/spot", "m5d.large/on_demand"));
}

TEST(Family, TakesThoseWhenTheyAreNamed) {
  EXPECT_THAT(OnDemand({"t*", "m5.*"}), ElementsAre("m5.large/on_demand"));
  EXPECT_THAT(OnDemand({"t3*", "*.metal"}),
              ElementsAre("m5.metal/on_demand", "t3.large/on_demand"));
  EXPECT_THAT(OnDemand({"x1.large", "M5"}),
              ElementsAre("m5.large/on_demand", "x1.large/on_demand"));
  EXPECT_THAT(OnDemand({"m6g.*"}), ElementsAre("m6g.large/on_demand"));
  EXPECT_THAT(OnDemand({"!m5d.*"}), ElementsAre("m5.large/on_demand"));
}

TEST(Family, BoundsTheMachinesRamAndNotRaysShareOfIt) {
  EXPECT_THAT(IdsIn(kTable, {.on_demand = false, .memory_gib = {8, 8}}),
              ElementsAre("m5.large/spot"));
}

TEST(CatalogTable, ReadsWhatSpreadsheetsSave) {
  const auto with = [](absl::string_view from, absl::string_view to) {
    return absl::StrReplaceAll(kTable, {{from, to}});
  };
  for (const std::string& text :
       {with("\n", "\r\n"), with("\n", "\r"), with("\n", "\n\t\t\n"), with("\t", " \t "),
        with("m5.large", "\"m5.large\""), with("cpus", "CPUs"),
        absl::StrCat("\xEF\xBB\xBF", kTable), absl::StrCat("# Prices of July\n", kTable)}) {
    EXPECT_EQ(IdsIn(text, {}), IdsIn(kTable, {})) << text;
  }
}

TEST(CatalogTable, NamesTheLineAndTheFix) {
  EXPECT_THAT(ErrorIn(absl::StrReplaceAll(kTable, {{"\t", ","}})), HasSubstr("tab-separated"));
  EXPECT_THAT(ErrorIn(absl::StrReplaceAll(kTable, {{"4.6", "4,6"}})),
              HasSubstr("line 3: price_per_hour is '4,6'"));
  EXPECT_THAT(ErrorIn(absl::StrCat(kTable, "m5.large\t2\t1\t1\n")),
              HasSubstr("line 8: m5.large has a row already"));
  EXPECT_THAT(ErrorIn(absl::StrCat(kTable, "\"a\t1\"\t2\t1\t1\n")),
              HasSubstr("line 8: a cell in quotes has a tab"));
  EXPECT_THAT(ErrorIn("instance_type\tcpus\n"), HasSubstr("lacks the column memory_mib"));
  EXPECT_THAT(ErrorIn(std::string("\xFF\xFEi\0", 4)), HasSubstr("UTF-16"));
}

}  // namespace
}  // namespace autoscaler::catalog
