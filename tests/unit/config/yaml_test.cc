#include "config/yaml.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "config/yaml/parser.h"
#include "support/json.h"

namespace autoscaler::config {
namespace {

using ::testing::HasSubstr;

// The document as JSON, or else the error.
std::string Parsed(absl::string_view text) {
  const absl::StatusOr<Value> value = ParseYaml(text);
  return value.ok() ? ToJson(*value) : std::string(value.status().message());
}

TEST(Yaml, ResolvesScalarsAsPyYamlDoes) {
  EXPECT_EQ(Parsed("[1_000, 010, 0x1F, 0b11, -7, 1:30, 09, 0o7]"),
            R"([1000,8,31,3,-7,90,"09","0o7"])");
  EXPECT_EQ(Parsed("[y, n, yes, Off, ~, '1.0', 1.0, 1e3, 1.0e+3, .5]"),
            R"(["y","n",true,false,null,"1.0",1.0,"1e3",1000.0,0.5])");
  EXPECT_EQ(Parsed("[!!str 1, !!float 1, 2020-01-01, 9223372036854775807]"),
            R"(["1",1.0,"2020-01-01",9223372036854775807])");
}

TEST(Yaml, OwnKeysBeatMergedOnesAndEarlierMergesBeatLater) {
  const Value value =
      ParseYaml("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b], '<<': 4}").value();
  EXPECT_EQ(value["c"], ParseJson(R"({"x":1,"y":3,"z":2,"<<":4})").value());
  EXPECT_THAT(Parsed("a: {<<: 1}"), HasSubstr("merges only maps"));
}

TEST(Yaml, ReadsFilesAsEditorsSaveThem) {
  EXPECT_EQ(Parsed("\ufeff---\r\n# é\r\na: |\r\n  b\r\n  ü\r\n"), R"({"a":"b\nü\n"})");
  EXPECT_EQ(Parsed("a: |\n  b"), R"({"a":"b"})");
  EXPECT_EQ(Parsed("a: 1\n---\n"), R"({"a":1})");
  EXPECT_EQ(Parsed("# nothing\n"), "null");
}

TEST(Yaml, ReadsWhatPythonWritesAsJson) {
  EXPECT_EQ(Parsed(R"({"a": 1e-05, "b": "\ud83d\ude00\u00e9", "c": "\\ud83d", "d": "1e3"})"),
            R"({"a":1e-05,"b":"😀é","c":"\\ud83d","d":"1e3"})");
  EXPECT_EQ(Parsed("{\n\t\"a\": [\n\t\t1\n\t]\n}\n"), R"({"a":[1]})");
}

TEST(Yaml, NamesTabsButAllowsThemInText) {
  for (const char* text : {"a:\n\tb: 1\n", "a: 1\n\tb: 1\n", "a:\n  \t- b\n"}) {
    EXPECT_THAT(Parsed(text), testing::ContainsRegex("line 2:.*indented with a tab")) << text;
  }
  EXPECT_EQ(Parsed("a: |\n  b\n  \tc\n"), R"({"a":"b\n\tc\n"})");
}

TEST(Yaml, NamesTheCauseOfWhatItCannotRead) {
  EXPECT_THAT(Parsed("a: \"b\nc: d\n"), HasSubstr("never closed"));
  EXPECT_THAT(Parsed("a: {{ name }}"), HasSubstr("placeholder"));
  EXPECT_THAT(Parsed("a: !Ref b"), HasSubstr("takes this for a tag"));
  EXPECT_THAT(Parsed("a: caf\xe9"), HasSubstr("not UTF-8"));
  EXPECT_THAT(Parsed(std::string("\xff\xfe"
                                 "a\0",
                                 4)),
              HasSubstr("UTF-16"));
  EXPECT_THAT(Parsed("a: &a [*a]"), HasSubstr("its own anchor"));
  EXPECT_THAT(Parsed("a: 1\n---\nb: 2"), HasSubstr("line 3:1: a second document"));
  EXPECT_THAT(Parsed("```yaml\na: 1\n```"), HasSubstr("Markdown"));
  EXPECT_THAT(Parsed("// note\n{\"a\": 1}"), HasSubstr("Write #"));
  EXPECT_THAT(Parsed("a:\u00a01\nb: 2"), HasSubstr("line 1:3: a no-break space"));
  EXPECT_THAT(Parsed(","), HasSubstr("stray comma"));
}

TEST(Yaml, RefusesWhatPassesALimit) {
  EXPECT_THAT(Parsed(std::string(kMaxYamlBytes + 1, '#')), HasSubstr("larger than the limit"));
  EXPECT_THAT(Parsed(std::string(65, '[') + std::string(65, ']')), HasSubstr("deeper than"));
  EXPECT_THAT(Parsed(std::string(kMaxYamlBytes, '[')), HasSubstr("deeper than"));
  EXPECT_THAT(Parsed("[" + std::string(200'000, ',') + "]"), HasSubstr("more items"));
  std::string keys;
  for (int i = 0; i <= 10'000; ++i) absl::StrAppend(&keys, i, ":\n");
  EXPECT_THAT(Parsed(keys), HasSubstr("more keys"));
  std::string wide = "a0: &a0 x\n";
  std::string deep = wide;
  for (int i = 1; i < 100; ++i) {
    absl::StrAppend(&wide, "a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
    absl::StrAppend(&deep, "a", i, ": &a", i, " [*a", i - 1, "]\n");
  }
  EXPECT_THAT(Parsed(wide), HasSubstr("aliases expanded"));
  EXPECT_THAT(Parsed(deep), HasSubstr("deeper than"));
}

TEST(Yaml, ReadsSeveralDocuments) {
  constexpr char kText[] = "---\na: 1\n---\n# empty\n---\nb: 2\n";
  Problems problems;
  Value documents;
  for (const auto& root : ParseYamlTrees(kText, kMaxYamlBytes, problems)) {
    documents.Append(root->ToValue());
  }
  EXPECT_EQ(ToJson(documents), R"([{"a":1},{"b":2}])");
}

TEST(Yaml, WritesWhatReadsBackWithTheSameTypes) {
  const Value value =
      ParseJson(R"({"<<": ["1.0", "no", "", "a: b", "a #b", "x\ny", "é", "a ", "a:"],
      "010": [1, 1.0, 1e30, 1e-7, null, true, {}, [], [[]], {"a": {}}]})")
          .value();
  EXPECT_EQ(Parsed(ToYaml(value)), ToJson(value));
  EXPECT_EQ(ToYaml("a\x7f"), "\"a\\x7f\"\n");
}

}  // namespace
}  // namespace autoscaler::config
