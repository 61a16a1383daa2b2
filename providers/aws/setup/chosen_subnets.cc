#include "providers/aws/setup/chosen_subnets.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/digest.h"
#include "support/launch_hash.h"

namespace autoscaler::aws {
namespace {

// Its value is words: ChoiceDigest, and then the end of each subnet's id. EC2 allows 256
// characters, which is room for 35 subnets.
constexpr char kSubnetsTag[] = "autoscaler-subnets";
constexpr size_t kLongestTagValue = 256;
constexpr size_t kWordLength = 6;

std::string ChoiceDigest(const Value& provider) {
  const std::string rules = absl::StrCat(provider["availability_zone"].AsString(), "/",
                                         provider["use_internal_ips"].AsBool());
  return TagDigest(Sha256(rules)).substr(0, kWordLength);
}

std::string EndOfId(const std::string& id) {
  return id.substr(id.size() - std::min(id.size(), kWordLength));
}

}  // namespace

bool HasChosenSubnets(const Value& prepared, absl::string_view type) {
  return std::ranges::count(prepared["provider"][kChosenSubnetsKey].AsList(), Value(type)) > 0;
}

Tags ChosenSubnetsTag(const Value& prepared) {
  const std::vector<std::string> types = prepared["provider"][kChosenSubnetsKey].AsStrings();
  if (types.empty()) return {};
  std::string value = ChoiceDigest(prepared["provider"]);
  // All these types have the same subnets.
  const Value& node_config = prepared["available_node_types"][types.front()]["node_config"];
  for (const std::string& id : node_config["SubnetIds"].AsStrings()) {
    if (value.size() + kWordLength < kLongestTagValue) absl::StrAppend(&value, " ", EndOfId(id));
  }
  return {{kSubnetsTag, value}};
}

std::vector<std::string> RecallSubnets(const Instance& head, const Value& provider,
                                       const std::vector<std::string>& usable) {
  const std::vector<std::string> words = absl::StrSplit(head.Tag(kSubnetsTag), ' ');
  if (words.empty() || words.front() != ChoiceDigest(provider)) return {};
  std::vector<std::string> recalled;
  for (size_t i = 1; i < words.size(); ++i) {
    const auto found = std::ranges::find(usable, words[i], EndOfId);
    if (found != usable.end()) recalled.push_back(*found);
  }
  return recalled;
}

}  // namespace autoscaler::aws
