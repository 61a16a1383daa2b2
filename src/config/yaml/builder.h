#pragma once

#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "config/problems.h"
#include "config/yaml/node.h"

namespace autoscaler::config {

inline constexpr int kMaxYamlDepth = 64;
inline constexpr size_t kMaxYamlKeys = 10'000;

// Thrown, because nothing else stops yaml-cpp's parser.
struct YamlRefusal {
  Position position;
  std::string message;
  std::string fix;
};

// Turns yaml-cpp's events into nodes by PyYAML's rules. yaml-cpp's own nodes know neither merge
// keys nor limits.
class YamlBuilder : public YAML::EventHandler {
 public:
  // `text` is what the parser reads. Repeated keys are reported to `problems`.
  YamlBuilder(absl::string_view text, size_t max_weight, Problems& problems);

  const std::vector<YamlNodePtr>& documents() const { return documents_; }
  Position last_position() const { return last_position_; }
  // Set if `line` is indented with a character that YAML does not take for a space.
  std::optional<YamlRefusal> BadIndentation(int line) const;

  void OnDocumentStart(const YAML::Mark& mark) override;
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override;
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override;
  void OnSequenceEnd() override { Close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override;
  void OnMapEnd() override { Close(); }

 private:
  // A list or map whose end has not been seen.
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool in_brackets = false;
    // The key that waits for its value.
    std::optional<YamlNode::Child> key;
    absl::flat_hash_map<std::string, size_t> index;
    // The maps merged in with `<<`, lowest precedence first.
    std::vector<YamlNodePtr> merged;
  };

  Position Visit(const YAML::Mark& mark);
  void Start(YamlNode::Shape shape, const YAML::Mark& mark, const std::string& tag,
             YAML::anchor_t anchor, YAML::EmitterStyle::value style);
  void Close();
  void Finish(YamlNode node, YAML::anchor_t anchor);
  void Attach(const YamlNodePtr& node, Position position);
  void AddEntry(Open& map, YamlNode::Child entry);
  void Charge(size_t weight);

  // By line: the column, and whether it holds a tab.
  std::map<int, std::pair<int, bool>> bad_indentation_;
  size_t max_weight_;
  Problems& problems_;
  size_t weight_ = 0;
  int document_offset_ = -1;
  Position last_position_;
  std::vector<Open> open_;
  absl::flat_hash_map<YAML::anchor_t, YamlNodePtr> anchors_;
  std::vector<YamlNodePtr> documents_;
};

}  // namespace autoscaler::config
