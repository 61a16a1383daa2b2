#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "config/yaml/node.h"

namespace autoscaler::config {

struct Problem {
  std::string file;
  Position position;
  std::string path;
  std::string message;
  std::string fix;

  // "FILE:LINE:COLUMN: PATH: MESSAGE. FIX."
  std::string ToString() const;
};

// Collects what is wrong with one file, in the order of its lines. It keeps the first hundred
// errors and the first hundred warnings.
class Problems {
 public:
  explicit Problems(std::string file = "") : file_(std::move(file)) {}

  // The document in which paths are looked up. A path that is not in it gets the position of its
  // nearest parent.
  void SetSource(YamlNodePtr root) { root_ = std::move(root); }
  // Records that a rewrite moved a value: problems at the path `now` are reported at `written`.
  void NoteMove(const KeyPath& now, const KeyPath& written) { moves_[now] = written; }

  void Error(const KeyPath& path, absl::string_view message, absl::string_view fix);
  void Warn(const KeyPath& path, absl::string_view message, absl::string_view fix);
  void ErrorAt(Position position, const KeyPath& path, absl::string_view message,
               absl::string_view fix);
  void WarnAt(Position position, const KeyPath& path, absl::string_view message,
              absl::string_view fix);

  // Marks a value that was refused or whose key was misspelt. Checks that depend on the value skip
  // it, so that one mistake gives one error.
  void Doubt(const KeyPath& path) { doubts_.insert(path); }
  bool InDoubt(const KeyPath& path) const { return doubts_.contains(path); }

  // A scalar as it was typed: `007` and not 7.
  std::optional<std::string> Spelling(const KeyPath& path) const;

  bool IsFull() const;
  const std::vector<Problem>& errors() const { return errors_; }
  const std::vector<Problem>& warnings() const { return warnings_; }
  // InvalidArgument with a line for each error, if there is any.
  absl::Status ToStatus() const;

 private:
  const KeyPath& AsWritten(const KeyPath& path) const;
  // The node is null unless the whole path was found.
  std::pair<Position, const YamlNode*> Locate(const KeyPath& path) const;

  std::string file_;
  YamlNodePtr root_;
  std::map<KeyPath, KeyPath> moves_;
  std::set<KeyPath> doubts_;
  std::vector<Problem> errors_;
  std::vector<Problem> warnings_;
};

// A user's text for a message: in quotes, on one line, and cut short if it is long.
std::string Quoted(absl::string_view text);

}  // namespace autoscaler::config
