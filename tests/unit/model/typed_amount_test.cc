#include "model/typed_amount.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

namespace autoscaler {
namespace {

TEST(TypedAmount, SizesAreReadAsInKubernetes) {
  const std::pair<const char*, double> sizes[] = {
      {"16Gi", 0x1p34}, {"16 GiB", 0x1p34}, {"16gib", 0x1p34},   {"16 GB", 16e9}, {"16G", 16e9},
      {"16g", 16e9},    {"1.1 GB", 11e8},   {" 512Mi ", 0x1p29}, {"500M", 5e8},   {"500mb", 5e8},
      {"2Ti", 0x1p41},  {"4e9", 4e9},       {"0.1Ki", 102},      {"100 B", 100},  {"0", 0}};
  for (const auto& [text, bytes] : sizes) {
    EXPECT_EQ(ParseBytes(text), bytes) << text;
    EXPECT_TRUE(std::regex_search(text, std::regex(kBytesPattern))) << text;
  }
  EXPECT_EQ(ParseBytes("16\u00a0GB"), 16e9);
}

TEST(TypedAmount, WhatIsAmbiguousIsNoSize) {
  for (const char* text : {"", "Gi", "512m", "1,5 GB", "1,024Mi", "16 gigs", "16i", "16 G B",
                           "16kmb", "inf", "nan", "0x10", "8Gi + 8Gi"}) {
    EXPECT_EQ(ParseBytes(text), std::nullopt) << text;
    EXPECT_FALSE(std::regex_search(text, std::regex(kBytesPattern))) << text;
  }
}

TEST(TypedAmount, OnlyMemoryTakesAUnit) {
  EXPECT_EQ(ReadAmount("object_store_memory", "1Ki").value(), Amount::Units(1024));
  EXPECT_FALSE(ReadAmount("CPU", "4k").ok());
  for (const Value& bad : {Value("-1Gi"), Value("1e999"), Value("9999Ti"), Value(), Value(true)}) {
    EXPECT_THAT(ReadAmount("memory", bad).status().ToString(), testing::HasSubstr("16Gi"));
  }
}

TEST(TypedAmount, AFewBytesGetOneWarning) {
  const Value bundle = Value::Map{{"CPU", 4}, {"memory", 16}};
  const Value meant = Value::Map{{"memory", 1 << 20}, {"object_store_memory", 0}};
  EXPECT_THAT(
      MissingUnitWarnings(Value::List{bundle, meant, bundle}),
      testing::ElementsAre("memory is only 16 bytes. Write 16Gi or 16Mi if you meant that."));
}

}  // namespace
}  // namespace autoscaler
