#include "config/yaml.h"

#include "absl/strings/match.h"
#include "config/problems.h"
#include "config/yaml/parser.h"
#include "model/status_macros.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::config {
namespace {

// The tree of a JSON value, with the positions of `written` if there is one.
YamlNodePtr TreeOfJson(const Value& value, const YamlNode* written) {
  YamlNode node{.position = written ? written->position : Position()};
  const auto add = [&](const std::string& key, const Value& item) {
    const YamlNode::Child* place = written ? &written->children[node.children.size()] : nullptr;
    node.children.push_back({key, place ? place->position : Position(),
                             TreeOfJson(item, place ? place->node.get() : nullptr)});
  };
  if (written && written->children.size() != value.AsMap().size() + value.AsList().size())
    written = nullptr;
  for (const auto& [key, item] : value.AsMap()) add(key, item);
  for (const Value& item : value.AsList()) add(ItemKey(node.children.size()), item);
  if (value.IsMap() || value.IsList()) {
    node.shape = value.IsMap() ? YamlNode::Shape::kMap : YamlNode::Shape::kList;
  } else {
    node.scalar = value;
    node.spelling = written ? written->spelling : ToJson(value);
  }
  return std::make_shared<YamlNode>(std::move(node));
}

absl::StatusOr<Value> OneValue(absl::string_view text, size_t max_bytes, Problems problems) {
  const YamlNodePtr root = ParseOneDocument(text, max_bytes, problems);
  RETURN_IF_ERROR(problems.ToStatus());
  return root ? root->ToValue() : Value();
}

}  // namespace

std::vector<YamlNodePtr> ParseDocuments(absl::string_view text, size_t max_bytes,
                                        Problems& problems) {
  const Problems before = problems;
  std::vector<YamlNodePtr> trees = ParseYamlTrees(text, max_bytes, problems);
  // YAML 1.1 takes JSON's 1e-05 for text, and refuses its escape of a character beyond U+FFFF.
  const bool is_refused = !problems.errors().empty();
  if (is_refused && !absl::StrContains(problems.errors().front().message, "invalid unicode"))
    return {};
  const absl::StatusOr<Value> json = ParseJson(text);
  if (!json.ok() || !json->IsMap()) return trees;
  if (is_refused) problems = before;
  return {TreeOfJson(*json, is_refused ? nullptr : trees.front().get())};
}

YamlNodePtr ParseOneDocument(absl::string_view text, size_t max_bytes, Problems& problems) {
  const std::vector<YamlNodePtr> roots = ParseDocuments(text, max_bytes, problems);
  if (roots.size() > 1) {
    problems.ErrorAt(roots[1]->position, {}, "a second document starts here",
                     "Keep one document in the file");
  }
  return roots.size() == 1 ? roots[0] : nullptr;
}

absl::StatusOr<Value> ParseYaml(absl::string_view text, size_t max_bytes) {
  return OneValue(text, max_bytes, Problems());
}

absl::StatusOr<Value> ReadYamlFile(const std::filesystem::path& path, size_t max_bytes) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, max_bytes));
  return OneValue(text, max_bytes, Problems(path.string()));
}

}  // namespace autoscaler::config
