#include "plugin_sdk/wire.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "model/family.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::plugin {
namespace {

using WireResources = google::protobuf::Map<std::string, double>;
using WireInstances = google::protobuf::RepeatedPtrField<v1::Instance>;

constexpr auto kWireKinds = std::to_array<std::pair<ErrorKind, v1::Error::Kind>>({
    {ErrorKind::kNoCapacity, v1::Error::NO_CAPACITY},
    {ErrorKind::kQuota, v1::Error::QUOTA},
    {ErrorKind::kTransient, v1::Error::TRANSIENT},
    {ErrorKind::kInvalidConfig, v1::Error::INVALID_CONFIG},
    {ErrorKind::kDenied, v1::Error::DENIED},
});

uint32_t Millis(absl::Duration duration) {
  return static_cast<uint32_t>(
      std::clamp<int64_t>(absl::ToInt64Milliseconds(duration), 0, UINT32_MAX));
}

void EncodeResources(const Resources& resources, WireResources& out) {
  for (const auto& [name, amount] : resources) out[name.text()] = amount.ToDouble();
}

absl::StatusOr<Resources> DecodeResources(const WireResources& wire) {
  Resources resources;
  for (const auto& [name, units] : wire) {
    const absl::StatusOr<Amount> amount = Amount::FromDouble(units);
    RETURN_IF_ERROR(WithContext(amount.status(), name));
    resources.Set(name, *amount);
  }
  return resources;
}

absl::Status CheckPrice(double price) {
  if (std::isfinite(price) && price >= 0) return absl::OkStatus();
  return absl::DataLossError("a price is negative or not finite");
}

void EncodeOffering(const Offering& offering, v1::Offering& wire) {
  wire.set_instance_type(offering.instance_type);
  wire.set_zone(offering.zone);
  wire.set_spot(offering.spot);
  wire.set_region(offering.region);
  EncodeResources(offering.resources, *wire.mutable_resources());
  wire.mutable_labels()->insert(offering.labels.begin(), offering.labels.end());
  if (offering.price_per_hour) wire.set_price_per_hour(*offering.price_per_hour);
  wire.set_quota(offering.quota);
  wire.set_memory_gib(offering.memory_gib);
  wire.set_only_if_named(offering.only_if_named);
}

absl::StatusOr<Offering> DecodeOffering(const v1::Offering& wire) {
  if (wire.instance_type().empty() || wire.resources().empty() ||
      (wire.instance_type() + wire.zone()).find('/') != std::string::npos) {
    return absl::DataLossError(
        "an offering needs resources and an instance type, with no '/' in that or in its zone");
  }
  Offering offering{.labels = Labels(wire.labels().begin(), wire.labels().end()),
                    .instance_type = wire.instance_type(),
                    .region = wire.region(),
                    .zone = wire.zone(),
                    .spot = wire.spot(),
                    .quota = wire.quota(),
                    .memory_gib = std::isfinite(wire.memory_gib()) ? wire.memory_gib() : 0,
                    .only_if_named = wire.only_if_named()};
  offering.id = FamilyOfferingId(offering);
  ASSIGN_OR_RETURN(offering.resources, DecodeResources(wire.resources()));
  RETURN_IF_ERROR(CheckPrice(wire.price_per_hour()));
  if (wire.has_price_per_hour()) offering.price_per_hour = wire.price_per_hour();
  return offering;
}

void EncodeInstances(const std::vector<Instance>& instances, WireInstances& out) {
  for (const Instance& instance : instances) {
    v1::Instance& wire = *out.Add();
    wire.set_id(instance.id);
    wire.mutable_tags()->insert(instance.tags.begin(), instance.tags.end());
    wire.set_running(instance.running);
    wire.set_placeholder(instance.placeholder);
    if (!instance.failure.ok()) *wire.mutable_failure() = Encode(instance.failure);
    if (instance.interruption) {
      wire.mutable_interruption()->set_at_unix_ms(absl::ToUnixMillis(instance.interruption->at));
      wire.mutable_interruption()->set_reason(instance.interruption->reason);
    }
    for (const Host& host : instance.hosts) {
      v1::Host& wire_host = *wire.add_hosts();
      wire_host.set_id(host.id);
      wire_host.set_internal_ip(host.internal_ip);
      wire_host.set_external_ip(host.external_ip);
    }
  }
}

absl::StatusOr<std::vector<Instance>> DecodeInstances(const WireInstances& wires) {
  std::vector<Instance> instances;
  instances.reserve(wires.size());
  for (const v1::Instance& wire : wires) {
    if (wire.id().empty()) return absl::DataLossError("an instance has no id");
    Instance& instance = instances.emplace_back();
    instance.id = wire.id();
    instance.tags.insert(wire.tags().begin(), wire.tags().end());
    instance.running = wire.running();
    instance.placeholder = wire.placeholder();
    if (wire.has_failure()) instance.failure = Decode(wire.failure());
    if (wire.has_interruption()) {
      const std::string& reason = wire.interruption().reason();
      instance.interruption = {FromWall(absl::FromUnixMillis(wire.interruption().at_unix_ms())),
                               reason.empty() ? "the cloud reclaims it" : reason};
    }
    for (const v1::Host& host : wire.hosts()) {
      instance.hosts.push_back({host.id(), host.internal_ip(), host.external_ip()});
    }
  }
  return instances;
}

}  // namespace

v1::Error Encode(const absl::Status& error) {
  v1::Error wire;
  wire.set_message(std::string(error.message()));
  for (const auto& [kind, wire_kind] : kWireKinds) {
    if (kind == KindOf(error)) wire.set_kind(wire_kind);
  }
  return wire;
}

absl::Status Decode(const v1::Error& error) {
  for (const auto& [kind, wire_kind] : kWireKinds) {
    if (wire_kind == error.kind()) return ProviderError(kind, error.message());
  }
  return ProviderError(ErrorKind::kOutcomeUnknown, error.message());
}

v1::HandshakeReply Encode(const ProviderInfo& info) {
  v1::HandshakeReply reply;
  reply.set_protocol_version(kProtocolVersion);
  reply.set_name(info.name);
  reply.set_needs_bootstrap(info.needs_bootstrap);
  reply.set_stops_instances(info.stops_instances);
  reply.set_read_only(info.read_only);
  reply.set_listing_lag_ms(Millis(info.listing_lag));
  reply.set_listing_interval_ms(Millis(info.listing_interval));
  reply.set_minimum_billed_ms(Millis(info.minimum_billed_time));
  return reply;
}

ProviderInfo Decode(const v1::HandshakeReply& reply) {
  ProviderInfo info{.name = reply.name(),
                    .needs_bootstrap = reply.needs_bootstrap(),
                    .stops_instances = reply.stops_instances(),
                    .read_only = reply.read_only(),
                    .listing_lag = absl::Milliseconds(reply.listing_lag_ms()),
                    .minimum_billed_time = absl::Milliseconds(reply.minimum_billed_ms())};
  if (reply.listing_interval_ms() > 0) {
    info.listing_interval = absl::Milliseconds(reply.listing_interval_ms());
  }
  return info;
}

v1::NodeType Encode(const NodeType& type) {
  v1::NodeType wire;
  wire.set_name(type.name);
  EncodeResources(type.resources, *wire.mutable_resources());
  EncodeResources(type.first_host_resources, *wire.mutable_first_host_resources());
  wire.mutable_labels()->insert(type.labels.begin(), type.labels.end());
  wire.set_hosts_per_replica(type.hosts_per_replica);
  wire.set_node_config_json(ToJson(type.node_config));
  if (const std::optional<Family>& family = type.family) {
    v1::Family& hint = *wire.mutable_family();
    hint.mutable_instance_types()->Add(family->instance_types.begin(),
                                       family->instance_types.end());
    hint.set_spot(family->spot);
    hint.set_on_demand(family->on_demand);
  }
  return wire;
}

absl::StatusOr<NodeType> Decode(const v1::NodeType& type) {
  NodeType decoded{.name = type.name(),
                   .labels = Labels(type.labels().begin(), type.labels().end()),
                   .hosts_per_replica = type.hosts_per_replica()};
  ASSIGN_OR_RETURN(decoded.resources, DecodeResources(type.resources()));
  ASSIGN_OR_RETURN(decoded.first_host_resources, DecodeResources(type.first_host_resources()));
  ASSIGN_OR_RETURN(decoded.node_config, ParseJson(type.node_config_json()));
  if (const v1::Family& hint = type.family(); type.has_family()) {
    decoded.family = Family{{hint.instance_types().begin(), hint.instance_types().end()},
                            hint.spot(),
                            hint.on_demand()};
  }
  return decoded;
}

v1::ListReply Encode(const std::vector<Instance>& instances) {
  v1::ListReply reply;
  EncodeInstances(instances, *reply.mutable_instances());
  return reply;
}

absl::StatusOr<std::vector<Instance>> Decode(const v1::ListReply& reply) {
  return DecodeInstances(reply.instances());
}

v1::LaunchRequest Encode(const LaunchRequest& request) {
  v1::LaunchRequest wire;
  wire.set_request_id(request.request_id);
  *wire.mutable_node_type() = Encode(request.node_type);
  wire.set_count(request.count);
  wire.mutable_tags()->insert(request.tags.begin(), request.tags.end());
  if (request.offering) EncodeOffering(*request.offering, *wire.mutable_offering());
  return wire;
}

absl::StatusOr<LaunchRequest> Decode(const v1::LaunchRequest& request) {
  LaunchRequest decoded{.request_id = request.request_id(),
                        .count = request.count(),
                        .tags = Tags(request.tags().begin(), request.tags().end())};
  ASSIGN_OR_RETURN(decoded.node_type, Decode(request.node_type()));
  if (request.has_offering()) {
    ASSIGN_OR_RETURN(decoded.offering, DecodeOffering(request.offering()));
  }
  return decoded;
}

v1::LaunchReply Encode(const LaunchResult& result) {
  v1::LaunchReply reply;
  EncodeInstances(result.instances, *reply.mutable_instances());
  if (!result.shortfall.ok()) *reply.mutable_shortfall() = Encode(result.shortfall);
  return reply;
}

absl::StatusOr<LaunchResult> Decode(const v1::LaunchReply& reply) {
  if (reply.instances().empty()) {
    return absl::DataLossError("a launch gave neither an instance nor an error");
  }
  LaunchResult result;
  ASSIGN_OR_RETURN(result.instances, DecodeInstances(reply.instances()));
  if (reply.has_shortfall()) result.shortfall = Decode(reply.shortfall());
  return result;
}

v1::DescribeTypeReply Encode(const TypeFacts& facts) {
  v1::DescribeTypeReply reply;
  EncodeResources(facts.resources, *reply.mutable_resources());
  EncodeResources(facts.first_host_resources, *reply.mutable_first_host_resources());
  if (facts.hosts_per_replica) reply.set_hosts_per_replica(*facts.hosts_per_replica);
  if (facts.price_per_hour) reply.set_price_per_hour(*facts.price_per_hour);
  reply.mutable_warnings()->Add(facts.warnings.begin(), facts.warnings.end());
  for (const Offering& offering : facts.offerings) EncodeOffering(offering, *reply.add_offerings());
  reply.mutable_labels()->insert(facts.labels.begin(), facts.labels.end());
  reply.set_quota(facts.quota);
  return reply;
}

absl::StatusOr<TypeFacts> Decode(const v1::DescribeTypeReply& reply) {
  TypeFacts facts{.warnings = {reply.warnings().begin(), reply.warnings().end()},
                  .labels = Labels(reply.labels().begin(), reply.labels().end()),
                  .quota = reply.quota()};
  ASSIGN_OR_RETURN(facts.resources, DecodeResources(reply.resources()));
  ASSIGN_OR_RETURN(facts.first_host_resources, DecodeResources(reply.first_host_resources()));
  if (reply.has_hosts_per_replica()) {
    if (reply.hosts_per_replica() < 1) return absl::DataLossError("a replica has no hosts");
    facts.hosts_per_replica = reply.hosts_per_replica();
  }
  RETURN_IF_ERROR(CheckPrice(reply.price_per_hour()));
  if (reply.has_price_per_hour()) facts.price_per_hour = reply.price_per_hour();
  std::set<std::string> ids;
  for (const v1::Offering& wire : reply.offerings()) {
    ASSIGN_OR_RETURN(Offering offering, DecodeOffering(wire));
    if (!ids.insert(offering.id).second) {
      return absl::DataLossError("the offering " + offering.id + " is listed twice");
    }
    facts.offerings.push_back(std::move(offering));
  }
  return facts;
}

v1::PrepareReply Encode(const Preparation& preparation) {
  v1::PrepareReply reply;
  reply.set_config_json(ToJson(preparation.config));
  reply.mutable_creations()->Add(preparation.creations.begin(), preparation.creations.end());
  return reply;
}

absl::StatusOr<Preparation> Decode(const v1::PrepareReply& reply) {
  Preparation preparation{.creations = {reply.creations().begin(), reply.creations().end()}};
  ASSIGN_OR_RETURN(preparation.config, ParseJson(reply.config_json()));
  return preparation;
}

}  // namespace autoscaler::plugin
