#include "node_setup/access.h"

#include "absl/strings/str_cat.h"
#include "config/provider_descriptor.h"
#include "node_setup/ssh_address.h"

namespace autoscaler::node_setup {
namespace {

// The head by its `external_head_ip`, with the port of `head_ip` unless it has its own.
Endpoint ExternalHead(const Value& provider) {
  const std::string id = provider["head_ip"].AsString();
  const SshAddress external = SshAddressOf(provider["external_head_ip"].AsString());
  return {.address = external.host,
          .identity = id,
          .port = external.port != 0 ? external.port : SshAddressOf(id).port};
}

}  // namespace

std::string HostId(const Instance& instance, size_t host) {
  return instance.hosts[host].id.empty() ? instance.id : instance.hosts[host].id;
}

Value AsOnHead(Value config) {
  if (!config["provider"].Has(kUploadKey)) config.Edit("provider").Set(kUploadKey, "");
  return config;
}

bool Access::OnHead() const { return config["provider"].Has(kUploadKey); }

Recipe Access::RecipeFor(const Instance& instance) const {
  return instance.IsHead() ? HeadRecipe(config) : WorkerRecipe(config, instance.NodeTypeName());
}

Endpoint Access::EndpointOf(const Instance& instance, size_t host) const {
  const Value& provider = config["provider"];
  const bool exposed = instance.IsHead() && provider["use_external_head_ip"].AsBool();
  const bool internal = OnHead() || (provider["use_internal_ips"].AsBool() && !exposed);
  const Host& addresses = instance.hosts[host];
  Endpoint endpoint = {
      .address =
          internal || addresses.external_ip.empty() ? addresses.internal_ip : addresses.external_ip,
      .identity = host == 0 ? instance.id : absl::StrCat(instance.id, "-host", host),
  };
  const bool by_id = config["auth"]["ssh_proxy_use_node_id"].AsBool() && !OnHead();
  if (config::ProviderOf(config).owns_hosts) {
    // A fixed host's id is its address as listed, with any port.
    const SshAddress listed = SshAddressOf(instance.id);
    const bool is_external = !internal && !by_id && provider["head_ip"] == instance.id;
    endpoint.port = is_external ? ExternalHead(provider).port : listed.port;
    if (by_id) endpoint.address = listed.host;
    return endpoint;
  }
  if (by_id) endpoint.address = HostId(instance, host);
  // Some clouds give a new machine the id of an old one.
  const absl::string_view launch = instance.Tag(tag::kLaunchRequest);
  if (!launch.empty()) absl::StrAppend(&endpoint.identity, "-", launch);
  return endpoint;
}

RemoteHost Access::Open(const Instance& instance, size_t host, const Limit& limit) const {
  Connection connection(config["auth"], state_dir, EndpointOf(instance, host));
  // With `external_head_ip`, only the head is reachable from outside, so jump through it.
  const Value& provider = config["provider"];
  if (provider["external_head_ip"].IsString() && !instance.IsHead() && !OnHead()) {
    connection.JumpThrough(Connection(config["auth"], state_dir, ExternalHead(provider)));
  }
  return {connection, RecipeFor(instance).container, limit};
}

}  // namespace autoscaler::node_setup
