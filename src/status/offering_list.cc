#include "status/offering_list.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "model/brief_duration.h"
#include "model/family.h"
#include "model/labels.h"
#include "model/offering_ref.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/millionths.h"
#include "support/terminal_text.h"

namespace autoscaler::status {
namespace {

struct ListedOffering {
  OfferingRef offering;
  std::optional<double> per_cpu;
  std::optional<double> per_gpu;
  int64_t nodes = 0;
  const BackoffStatus* backoff = nullptr;
};

std::optional<double> PricePerUnit(const OfferingRef& offering, absl::string_view resource) {
  const double units =
      offering.resources().Get(resource).ToDouble() * offering.type().hosts_per_replica;
  if (units == 0 || !offering.price_per_hour()) return std::nullopt;
  return ToMillionths(*offering.price_per_hour() / units);
}

std::map<OfferingKey, const BackoffStatus*> BackoffsIn(const Status& status, absl::Time now) {
  std::map<OfferingKey, const BackoffStatus*> backoffs;
  for (const TypeStatus& type : status.node_types) {
    if (type.backoff) backoffs[{type.name}] = &*type.backoff;
    for (const auto& [id, backoff] : type.offering_backoffs) backoffs[{type.name, id}] = &backoff;
  }
  for (const auto& [quota, backoff] : status.quota_backoffs) backoffs[QuotaScope(quota)] = &backoff;
  std::erase_if(backoffs, [&](const auto& entry) { return entry.second->until <= now; });
  return backoffs;
}

std::vector<ListedOffering> ListOf(const NodeType& type, const Status& status, absl::Time now) {
  if (type.family && type.offerings.empty()) return {};
  const std::map<OfferingKey, const BackoffStatus*> backoffs = BackoffsIn(status, now);
  std::map<std::string, int64_t> nodes;
  for (const NodeStatus& node : status.nodes) {
    if (node.node_type == type.name || node.node_type == node.offering) ++nodes[node.offering];
  }
  std::vector<ListedOffering> list;
  for (const OfferingRef& offering : OfferingsOf(type)) {
    const BackoffStatus* const* backoff = FindInScopes(backoffs, offering);
    // The status of a file without node types shows each host in place of its type.
    if (backoff == nullptr && backoffs.contains({offering.id()}))
      backoff = &backoffs.at({offering.id()});
    list.push_back({offering, PricePerUnit(offering, "CPU"), PricePerUnit(offering, "GPU"),
                    nodes[offering.id()], backoff ? *backoff : nullptr});
  }
  std::ranges::stable_sort(list, {}, [](const ListedOffering& one) {
    const std::optional<double> price = one.offering.price_per_hour();
    return std::tuple(!price, one.per_gpu.has_value(), one.per_gpu, one.per_cpu, price);
  });
  return list;
}

// A CPU costs a few cents, so cents are too coarse.
std::string FinePrice(std::optional<double> price) {
  return price ? absl::StrFormat("$%.4f", *price) : "-";
}

// A type that lists no offerings goes by its instance type, if the provider has given that.
std::string NameOf(const OfferingRef& offering) {
  const Labels& labels = offering.type().labels;
  const std::string id = offering.id().empty() ? FamilyOfferingIdIn(labels) : offering.id();
  return id.empty() ? offering.Name() : id;
}

std::string WhyWithheld(const OfferingRef& offering) {
  return offering.IsWithheld() ? offering.family_offering()->withheld : "";
}

std::vector<std::string> RowOf(const ListedOffering& listed, absl::Time now) {
  const OfferingRef& offering = listed.offering;
  const Resources& size = offering.resources();
  const auto amount = [&](absl::string_view name) {
    return size.Has(name) ? FormatAmount(name, size.Get(name).ToDouble()) : "-";
  };
  const absl::string_view model = AcceleratorModelIn(size);
  return {NameOf(offering),
          amount("CPU"),
          amount("memory"),
          absl::StrCat(amount("GPU"), model.empty() ? "" : " ", model),
          offering.price_per_hour() ? FinePrice(offering.price_per_hour()) : "?",
          FinePrice(listed.per_cpu),
          FinePrice(listed.per_gpu),
          absl::StrCat(listed.nodes),
          listed.backoff ? absl::StrCat(BriefDuration(listed.backoff->until - now), ": ",
                                        listed.backoff->reason)
                         : WhyWithheld(offering)};
}

Value ValueOf(const ListedOffering& listed) {
  const OfferingRef& offering = listed.offering;
  const Labels labels = offering.labels();
  const auto label = [&](const char* key) {
    return labels.contains(key) ? labels.at(key) : Value();
  };
  Value backoff;
  if (listed.backoff != nullptr) {
    backoff = Value::Map{{"until", absl::ToUnixSeconds(ToWall(listed.backoff->until))},
                         {"reason", listed.backoff->reason}};
  }
  return Value::Map{{"id", NameOf(offering)},
                    {"instance_type", label(kInstanceTypeLabel)},
                    {"zone", label(kZoneLabel)},
                    {"market", MarketName(offering.spot())},
                    {"resources", ToValue(offering.resources())},
                    {"labels", ToValue(labels)},
                    {"price_per_hour", offering.price_per_hour()},
                    {"price_per_cpu_hour", listed.per_cpu},
                    {"price_per_gpu_hour", listed.per_gpu},
                    {"nodes", listed.nodes},
                    {"back_off", std::move(backoff)},
                    {"withheld", offering.IsWithheld() ? Value(WhyWithheld(offering)) : Value()}};
}

}  // namespace

std::string OfferingListText(const std::vector<NodeType>& types, const Status& status,
                             absl::Time now) {
  std::string text;
  for (const NodeType& type : types) {
    TableRows rows = {
        {"OFFERING", "CPU", "MEMORY", "GPU", "PER HOUR", "PER CPU", "PER GPU", "NODES", "BACKOFF"}};
    for (const ListedOffering& listed : ListOf(type, status, now))
      rows.push_back(RowOf(listed, now));
    const size_t count = rows.size() - 1;
    absl::StrAppend(&text, Escaped(type.name), ": ", count, count == 1 ? " offering" : " offerings",
                    "\n", count == 0 ? "\n" : ListTable(rows));
  }
  if (!text.empty()) text.pop_back();
  return text;
}

Value OfferingListValue(const std::vector<NodeType>& types, const Status& status, absl::Time now) {
  Value::Map by_type;
  for (const NodeType& type : types) {
    Value::List offerings;
    for (const ListedOffering& listed : ListOf(type, status, now)) {
      offerings.push_back(ValueOf(listed));
    }
    by_type.emplace_back(type.name, std::move(offerings));
  }
  return by_type;
}

}  // namespace autoscaler::status
