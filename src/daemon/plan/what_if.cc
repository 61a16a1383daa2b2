#include "daemon/plan/what_if.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/yaml.h"
#include "gcs/codec.h"
#include "model/operator_request.h"
#include "model/status_macros.h"
#include "model/typed_amount.h"
#include "support/terminal_text.h"

namespace autoscaler::daemon {
namespace {

// A cap on the counts of bundles and booting replicas, because those are listed one by one.
constexpr int64_t kMaxWhatIfCount = 100'000;

absl::Status NotCountAndShape(absl::string_view text) {
  return absl::InvalidArgumentError(
      absl::StrCat("expected a count and resources such as '100 x {CPU: 1, memory: 4Gi}', not '",
                   absl::StripAsciiWhitespace(text), "'"));
}

// "100 x {CPU: 1}", or just the braces for one.
absl::StatusOr<Request> ParseCountAndShape(absl::string_view text, int64_t most) {
  const size_t brace = text.find('{');
  if (brace == absl::string_view::npos) return NotCountAndShape(text);
  Request request{.count = 1};
  const absl::string_view count = absl::StripAsciiWhitespace(text.substr(0, brace));
  if (!count.empty() && !absl::SimpleAtoi(absl::StripSuffix(count, "x"), &request.count)) {
    return NotCountAndShape(text);
  }
  if (request.count < 1 || request.count > most) {
    return absl::InvalidArgumentError(absl::StrCat("the count must be from 1 to ", most));
  }
  const absl::StatusOr<Value> amounts = config::ParseYaml(std::string(text.substr(brace)));
  if (!amounts.ok() || amounts->AsMap().empty()) return NotCountAndShape(text);
  for (const auto& [name, value] : amounts->AsMap()) {
    // YAML takes 1e3 for text.
    double units = value.AsDouble();
    const bool is_number = value.IsNumber() || absl::SimpleAtod(value.AsString(), &units);
    if (!is_number && !IsCountedInBytes(name)) return NotCountAndShape(text);
    const absl::StatusOr<Amount> amount =
        is_number ? Amount::FromDouble(units) : ReadAmount(name, value);
    RETURN_IF_ERROR(is_number ? WithContext(amount.status(), name) : amount.status());
    if (!amount->IsZero()) request.shape.resources.Set(name, *amount);
  }
  return request;
}

template <typename Entry>
int NextIndex(const std::vector<Entry>& entries) {
  return entries.empty() ? 0 : entries.back().index + 1;
}

absl::Status AppendRequests(const std::vector<std::string>& texts, std::vector<Request>& requests) {
  for (const std::string& text : texts) {
    ASSIGN_OR_RETURN(Request request, ParseCountAndShape(text, gcs::kMaxRequestCount));
    // The operator's entries come last, and are known by their indexes.
    const auto place = std::ranges::find_if(requests, IsOperators);
    request.index = place == requests.begin() ? 0 : std::prev(place)->index + 1;
    requests.insert(place, std::move(request));
  }
  return absl::OkStatus();
}

// "STRICT_SPREAD {CPU: 1}; 4 x {GPU: 1}", where the strategy may be left out.
absl::Status AppendGroup(absl::string_view text, std::vector<Group>& groups) {
  const std::map<std::string, Strategy> strategies = {{"PACK", Strategy::kPack},
                                                      {"SPREAD", Strategy::kSpread},
                                                      {"STRICT_PACK", Strategy::kStrictPack},
                                                      {"STRICT_SPREAD", Strategy::kStrictSpread}};
  Group group{.id = absl::StrCat("what-if-", NextIndex(groups)), .index = NextIndex(groups)};
  text = absl::StripAsciiWhitespace(text);
  if (!text.empty() && absl::ascii_isalpha(text.front())) {
    const absl::string_view word = text.substr(0, text.find(' '));
    const auto named = strategies.find(absl::AsciiStrToUpper(word));
    if (named == strategies.end()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the strategy '", word, "' is not PACK, SPREAD, STRICT_PACK or STRICT_SPREAD"));
    }
    group.strategy = named->second;
    text.remove_prefix(word.size());
  }
  std::vector<Request>& bundles = group.alternatives.emplace_back();
  for (const absl::string_view part : absl::StrSplit(text, ';')) {
    ASSIGN_OR_RETURN(Request bundle, ParseCountAndShape(part, kMaxWhatIfCount));
    if (!bundles.empty())
      bundle.index = bundles.back().index + static_cast<int>(bundles.back().count);
    bundles.push_back(std::move(bundle));
  }
  groups.push_back(std::move(group));
  return absl::OkStatus();
}

absl::Status CheckIsType(const Policy& policy, absl::string_view flag, absl::string_view name) {
  if (policy.FindType(name) != nullptr) return absl::OkStatus();
  const auto append_name = [](std::string* out, const NodeType& type) {
    out->append(Escaped(type.name));
  };
  return absl::InvalidArgumentError(
      absl::StrCat(flag, ": there is no node type '", name, "'; the types are ",
                   absl::StrJoin(policy.node_types, ", ", append_name)));
}

}  // namespace

absl::Status WhatIf::AddDemand(Demand& demand) const {
  RETURN_IF_ERROR(WithContext(AppendRequests(requests, demand.requests), "--demand"));
  for (const std::string& text : groups) {
    RETURN_IF_ERROR(WithContext(AppendGroup(text, demand.groups), "--group"));
  }
  return WithContext(AppendRequests(floor, demand.floor), "--request-resources");
}

Value WhatIf::TypedShapes() const {
  Value::List shapes;
  for (const auto* texts : {&requests, &groups, &floor}) {
    for (const absl::string_view part : absl::StrSplit(absl::StrJoin(*texts, ";"), ';')) {
      const absl::string_view braces = part.substr(std::min(part.find('{'), part.size()));
      shapes.push_back(config::ParseYaml(braces).value_or(Value()));
    }
  }
  return shapes;
}

absl::Status WhatIf::AddToFleet(const Policy& policy, Fleet& fleet) const {
  for (const std::string& text : booting) {
    const size_t equals = text.rfind('=');
    const std::string type = text.substr(0, equals);
    RETURN_IF_ERROR(CheckIsType(policy, "--booting", type));
    int64_t count = 1;
    const bool is_number =
        equals == std::string::npos || absl::SimpleAtoi(text.substr(equals + 1), &count);
    if (!is_number || count < 0 || count > kMaxWhatIfCount) {
      return absl::InvalidArgumentError(
          absl::StrCat("--booting takes TYPE=COUNT, with a count up to ", kMaxWhatIfCount,
                       ", not '", text, "'"));
    }
    for (int64_t i = 0; i < count; ++i) {
      fleet.replicas.push_back(
          {absl::StrCat("booting-", fleet.replicas.size() + 1), type, ReplicaState::kBooting});
    }
  }
  for (const std::string& type : unavailable) {
    RETURN_IF_ERROR(CheckIsType(policy, "--unavailable", type));
    fleet.unavailable_types[type] = "--unavailable says so";
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::daemon
