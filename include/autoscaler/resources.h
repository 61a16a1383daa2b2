#pragma once

#include <compare>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/amount.h"

namespace autoscaler {

// An interned name: equality and hashing look at a pointer, order at the text. The text is freed
// with its last user, because Ray makes up new names for every node and placement group.
// Safe to create and copy on any thread.
class ResourceName {
 public:
  explicit ResourceName(absl::string_view text);

  const std::string& text() const { return *text_; }

  bool operator==(const ResourceName& other) const { return text_ == other.text_; }
  std::strong_ordering operator<=>(const ResourceName& other) const {
    return text_ == other.text_ ? std::strong_ordering::equal : *text_ <=> *other.text_;
  }

  template <typename H>
  friend H AbslHashValue(H state, const ResourceName& name) {
    return H::combine(std::move(state), name.text_.get());
  }

 private:
  std::shared_ptr<const std::string> text_;
};

// Amounts by name, in order of name. An entry of zero is kept: `CPU: 0` in a cluster file says
// something that a missing entry does not.
class Resources {
 public:
  using Entry = std::pair<ResourceName, Amount>;

  Resources() = default;
  // For literals, which must be valid amounts. Outside input goes through Amount::FromDouble.
  Resources(std::initializer_list<std::pair<absl::string_view, double>> literals);

  // Zero where there is no entry.
  Amount Get(const ResourceName& name) const;
  Amount Get(absl::string_view name) const;
  bool Has(absl::string_view name) const;
  void Set(const ResourceName& name, Amount amount);
  void Set(absl::string_view name, Amount amount) { Set(ResourceName(name), amount); }

  // A copy with the entries of `winner` added, replacing those of the same name.
  Resources OverriddenBy(const Resources& winner) const;
  // "{CPU: 4, GPU: 0.5, memory: 8 GiB}"
  std::string ToString() const;

  bool empty() const { return entries_.empty(); }
  size_t size() const { return entries_.size(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  auto operator<=>(const Resources&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Resources& resources) {
    return H::combine(std::move(state), resources.entries_);
  }

 private:
  std::vector<Entry> entries_;
};

// An amount as people read it: memory in GiB or MiB, anything else as a plain number.
std::string FormatAmount(absl::string_view resource, double units);

using Labels = std::map<std::string, std::string, std::less<>>;

}  // namespace autoscaler
