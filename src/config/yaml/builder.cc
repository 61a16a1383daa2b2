#include "config/yaml/builder.h"

#include <algorithm>
#include <locale>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "config/yaml/scalar.h"

namespace autoscaler::config {
namespace {

constexpr size_t kWeightOfNode = 64;

bool IsUtf8(const std::string& text) {
  const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* bytes = reinterpret_cast<const char8_t*>(text.data());
  std::mbstate_t state{};
  return utf8.length(state, bytes, bytes + text.size(), text.size()) == std::ssize(text);
}

YamlRefusal UnknownTag(Position position, const std::string& tag) {
  // A tag of the file's own is not echoed: it may be a password that starts with '!'.
  return {position,
          tag.starts_with('!')
              ? "YAML takes this for a tag, which is unknown"
              : absl::StrCat("cannot read this as a value with the tag ", Quoted(tag)),
          "Put text that starts with ! in quotes"};
}

YamlRefusal TooDeep(Position position) {
  return {position, absl::StrCat("nested deeper than the limit of ", kMaxYamlDepth),
          "Flatten the file"};
}

void CheckKeyCount(size_t keys, const YamlNode& map) {
  if (keys <= kMaxYamlKeys) return;
  throw YamlRefusal{map.position,
                    absl::StrCat("this map has more keys than the limit of ", kMaxYamlKeys),
                    "Use fewer"};
}

// The maps that the value of `<<` names, lowest precedence first.
std::vector<YamlNodePtr> MergeSources(const YamlNode::Child& entry) {
  std::vector<YamlNodePtr> sources;
  if (entry.node->shape == YamlNode::Shape::kList) {
    for (const YamlNode::Child& item : entry.node->children) sources.push_back(item.node);
    std::reverse(sources.begin(), sources.end());
  } else {
    sources.push_back(entry.node);
  }
  for (const YamlNodePtr& source : sources) {
    if (source->shape != YamlNode::Shape::kMap) {
      throw YamlRefusal{entry.position, "<< merges only maps", "Write <<: *NAME or <<: [*A, *B]"};
    }
  }
  return sources;
}

std::vector<YamlNode::Child> Merge(const std::vector<YamlNodePtr>& sources, const YamlNode& own) {
  std::vector<YamlNode::Child> entries;
  absl::flat_hash_map<std::string, size_t> index;
  const auto take = [&](const YamlNode& map) {
    for (const YamlNode::Child& entry : map.children) {
      const auto [place, is_new] = index.emplace(entry.key, entries.size());
      if (is_new) entries.emplace_back();
      entries[place->second] = entry;
    }
  };
  for (const YamlNodePtr& source : sources) take(*source);
  take(own);
  CheckKeyCount(entries.size(), own);
  return entries;
}

}  // namespace

YamlBuilder::YamlBuilder(absl::string_view text, size_t max_weight, Problems& problems)
    : max_weight_(max_weight), problems_(problems) {
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const size_t spaces = std::min(line.find_first_not_of(' '), line.size());
    const absl::string_view rest = line.substr(spaces);
    const absl::string_view content = absl::StripLeadingAsciiWhitespace(rest);
    if (content.empty() || content[0] == '#') continue;
    if (rest[0] == '\t' || absl::StartsWith(rest, "\u00a0")) {
      bad_indentation_[number] = {static_cast<int>(spaces) + 1, rest[0] == '\t'};
    }
  }
}

std::optional<YamlRefusal> YamlBuilder::BadIndentation(int line) const {
  const auto found = bad_indentation_.find(line);
  if (found == bad_indentation_.end()) return std::nullopt;
  const auto [column, is_tab] = found->second;
  return YamlRefusal{
      {line, column},
      absl::StrCat("this line is indented with a ", is_tab ? "tab" : "no-break space"),
      "YAML is indented with plain spaces only"};
}

void YamlBuilder::OnDocumentStart(const YAML::Mark& mark) {
  // yaml-cpp reports empty documents for ever when it meets a token that it cannot place.
  if (std::exchange(document_offset_, mark.pos) == mark.pos) {
    throw YamlRefusal{Visit(mark), "not YAML: unexpected text",
                      "Look for a stray comma or bracket"};
  }
  anchors_.clear();
}

void YamlBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
  Finish({.position = {mark.line + 1, mark.column + 1}, .spelling = "null"}, anchor);
}

void YamlBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
  const Position position = Visit(mark);
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    throw YamlRefusal{position, "this alias is inside its own anchor", "Move it out"};
  }
  Charge(found->second->weight);
  Attach(found->second, position);
}

void YamlBuilder::OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                           const std::string& text) {
  const Position position = Visit(mark);
  if (!IsUtf8(text)) throw YamlRefusal{position, "this is not UTF-8", "Save the file as UTF-8"};
  std::optional<Value> value = tag == "?"   ? std::optional(ResolvePlainScalar(text))
                               : tag == "!" ? std::optional(Value(text))
                                            : ResolveTaggedScalar(tag, text);
  if (!value) throw UnknownTag(position, tag);
  Finish({.position = position,
          .scalar = *std::move(value),
          .spelling = text,
          .is_merge_key = tag == "?" && text == "<<"},
         anchor);
}

void YamlBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& tag,
                                  YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
  Start(YamlNode::Shape::kList, mark, tag, anchor, style);
}

void YamlBuilder::OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                             YAML::EmitterStyle::value style) {
  Start(YamlNode::Shape::kMap, mark, tag, anchor, style);
}

Position YamlBuilder::Visit(const YAML::Mark& mark) {
  last_position_ = {mark.line + 1, mark.column + 1};
  if (open_.empty() || !open_.back().in_brackets) {
    if (auto refusal = BadIndentation(last_position_.line)) throw YamlRefusal(*std::move(refusal));
  }
  return last_position_;
}

void YamlBuilder::Start(YamlNode::Shape shape, const YAML::Mark& mark, const std::string& tag,
                        YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
  const Position position = Visit(mark);
  if (tag.size() > 1 && tag != "tag:yaml.org,2002:map" && tag != "tag:yaml.org,2002:seq") {
    throw UnknownTag(position, tag);
  }
  if (open_.size() >= kMaxYamlDepth) throw TooDeep(position);
  open_.push_back({.node = {.shape = shape, .position = position},
                   .anchor = anchor,
                   .in_brackets = style == YAML::EmitterStyle::Flow});
}

void YamlBuilder::Close() {
  Open closed = std::move(open_.back());
  open_.pop_back();
  YamlNode& node = closed.node;
  if (!closed.merged.empty()) node.children = Merge(closed.merged, node);
  for (const YamlNode::Child& child : node.children) {
    node.weight += child.key.size() + child.node->weight;
    node.height = std::max(node.height, child.node->height + 1);
  }
  if (node.height > kMaxYamlDepth) throw TooDeep(node.position);
  Finish(std::move(node), closed.anchor);
}

void YamlBuilder::Finish(YamlNode node, YAML::anchor_t anchor) {
  const size_t own_weight = kWeightOfNode + node.spelling.size();
  Charge(own_weight);
  node.weight += own_weight;
  const YamlNodePtr finished = std::make_shared<YamlNode>(std::move(node));
  if (anchor != YAML::NullAnchor) anchors_[anchor] = finished;
  Attach(finished, finished->position);
}

void YamlBuilder::Attach(const YamlNodePtr& node, Position position) {
  if (open_.empty()) {
    const bool is_empty = node->shape == YamlNode::Shape::kScalar && node->scalar.IsNull();
    if (!is_empty) documents_.push_back(node);
    return;
  }
  Open& parent = open_.back();
  if (parent.node.shape == YamlNode::Shape::kList) {
    parent.node.children.push_back({ItemKey(parent.node.children.size()), position, node});
  } else if (parent.key) {
    YamlNode::Child entry = *std::exchange(parent.key, std::nullopt);
    if (!std::exchange(entry.node, node)->is_merge_key) return AddEntry(parent, std::move(entry));
    for (YamlNodePtr& source : MergeSources(entry)) parent.merged.push_back(std::move(source));
  } else if (node->shape == YamlNode::Shape::kScalar) {
    parent.key = {node->spelling, position, node};
  } else {
    throw YamlRefusal{position, "a list or map cannot be a key",
                      "Fill in any {{ placeholder }}, and quote text that starts with { or ["};
  }
}

void YamlBuilder::AddEntry(Open& map, YamlNode::Child entry) {
  std::vector<YamlNode::Child>& entries = map.node.children;
  const auto [place, is_new] = map.index.emplace(entry.key, entries.size());
  if (is_new) {
    entries.push_back(std::move(entry));
    CheckKeyCount(entries.size(), map.node);
    return;
  }
  KeyPath path;
  for (const Open& outer : open_) {
    if (&outer == &map) break;
    path.push_back(outer.key ? outer.key->key : ItemKey(outer.node.children.size()));
  }
  problems_.WarnAt(entry.position, path / entry.key,
                   absl::StrCat("repeats the key on line ", entries[place->second].position.line,
                                "; the last one wins"),
                   "Remove one of them");
  entries[place->second] = std::move(entry);
}

void YamlBuilder::Charge(size_t weight) {
  weight_ += weight;
  if (weight_ <= max_weight_) return;
  throw YamlRefusal{last_position_,
                    absl::StrCat("with its aliases expanded, the file passes the limit of ",
                                 max_weight_ / kWeightOfNode, " values or ", max_weight_, " bytes"),
                    "Use fewer values and aliases"};
}

}  // namespace autoscaler::config
