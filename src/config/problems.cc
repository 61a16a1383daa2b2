#include "config/problems.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "support/terminal_text.h"

namespace autoscaler::config {
namespace {

constexpr size_t kMaxProblems = 100;
constexpr size_t kMaxQuotedBytes = 200;

void InsertInOrder(std::vector<Problem>& problems, Problem problem) {
  if (problems.size() >= kMaxProblems) return;
  const auto place =
      std::upper_bound(problems.begin(), problems.end(), problem.position.line,
                       [](int line, const Problem& other) { return line < other.position.line; });
  problems.insert(place, std::move(problem));
}

}  // namespace

std::string Problem::ToString() const {
  std::string text = file;
  if (position.line > 0) {
    absl::StrAppend(&text, file.empty() ? "line " : ":", position.line, ":", position.column);
  }
  if (!text.empty()) text += ": ";
  if (!path.empty()) absl::StrAppend(&text, path, ": ");
  text += message;
  if (!fix.empty()) absl::StrAppend(&text, ". ", fix, absl::EndsWith(fix, "?") ? "" : ".");
  return Escaped(text);
}

void Problems::Error(const KeyPath& path, absl::string_view message, absl::string_view fix) {
  if (!IsFull()) ErrorAt(Locate(AsWritten(path)).first, AsWritten(path), message, fix);
}

void Problems::Warn(const KeyPath& path, absl::string_view message, absl::string_view fix) {
  if (warnings_.size() >= kMaxProblems) return;
  WarnAt(Locate(AsWritten(path)).first, AsWritten(path), message, fix);
}

void Problems::ErrorAt(Position position, const KeyPath& path, absl::string_view message,
                       absl::string_view fix) {
  Doubt(path);
  InsertInOrder(errors_,
                {file_, position, FormatPath(path), std::string(message), std::string(fix)});
}

void Problems::WarnAt(Position position, const KeyPath& path, absl::string_view message,
                      absl::string_view fix) {
  InsertInOrder(warnings_,
                {file_, position, FormatPath(path), std::string(message), std::string(fix)});
}

std::optional<std::string> Problems::Spelling(const KeyPath& path) const {
  const YamlNode* node = Locate(path).second;
  return node == nullptr ? std::nullopt : std::optional(node->spelling);
}

bool Problems::IsFull() const { return errors_.size() >= kMaxProblems; }

absl::Status Problems::ToStatus() const {
  if (errors_.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrJoin(
      errors_, "\n", [](std::string* out, const Problem& error) { *out += error.ToString(); }));
}

const KeyPath& Problems::AsWritten(const KeyPath& path) const {
  const auto move = moves_.find(path);
  return move == moves_.end() ? path : move->second;
}

std::pair<Position, const YamlNode*> Problems::Locate(const KeyPath& path) const {
  const YamlNode* node = root_.get();
  if (node == nullptr) return {};
  Position position = node->position;
  for (const std::string& key : path) {
    const YamlNode::Child* child = node->Find(key);
    if (child == nullptr) return {position, nullptr};
    position = child->position;
    node = child->node.get();
  }
  return {position, node};
}

std::string Quoted(absl::string_view text) {
  return absl::StrCat("'", Escaped(text.substr(0, kMaxQuotedBytes)),
                      text.size() > kMaxQuotedBytes ? "...'" : "'");
}

}  // namespace autoscaler::config
