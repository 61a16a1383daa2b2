#include "support/json.h"

#include "gtest/gtest.h"

namespace autoscaler {
namespace {

TEST(Json, KeepsTypesAndOrder) {
  const std::string text = R"({"z":"1.0","a":[1,1.0,true,null],"m":{}})";
  EXPECT_EQ(ToJson(*ParseJson(text)), text);
}

TEST(Json, EscapesKeysAndTextAndMendsBadBytes) {
  const Value value =
      Value::Map{{"a\"\\", Value::List{"\n\x01\x7f", "é", "\xff", -1, 1e100}}, {"", ""}};
  EXPECT_EQ(ToJson(value), R"({"a\"\\":["\n\u0001)"
                           "\x7f"
                           R"(","é","�",-1,1e+100],"":""})");
}

TEST(Json, MapsAreEqualInAnyOrder) {
  EXPECT_EQ(*ParseJson(R"({"a":1,"b":2})"), *ParseJson(R"({"b":2,"a":1})"));
  EXPECT_NE(*ParseJson(R"({"a":1})"), *ParseJson(R"({"a":"1"})"));
}

TEST(Json, RefusesBrokenAndDeepInput) {
  EXPECT_FALSE(ParseJson("{").ok());
  EXPECT_FALSE(ParseJson(std::string(5000, '[') + std::string(5000, ']')).ok());
}

}  // namespace
}  // namespace autoscaler
