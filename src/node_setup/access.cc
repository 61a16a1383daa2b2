#include "node_setup/access.h"

#include "absl/strings/str_cat.h"
#include "config/provider_descriptor.h"

namespace autoscaler::node_setup {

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
  // Some clouds give a new machine the id of an old one. A fixed host stays the same machine.
  const absl::string_view launch = instance.Tag(tag::kLaunchRequest);
  if (!config::ProviderOf(config).owns_hosts && !launch.empty()) {
    absl::StrAppend(&endpoint.identity, "-", launch);
  }
  return endpoint;
}

RemoteHost Access::Open(const Instance& instance, size_t host, const Limit& limit) const {
  Connection connection(config["auth"], state_dir, EndpointOf(instance, host));
  // With `external_head_ip`, only the head is reachable from outside, so jump through it.
  const Value& provider = config["provider"];
  if (provider["external_head_ip"].IsString() && !instance.IsHead() && !OnHead()) {
    connection.JumpThrough(Connection(config["auth"], state_dir,
                                      {.address = provider["external_head_ip"].AsString(),
                                       .identity = provider["head_ip"].AsString()}));
  }
  return {connection, RecipeFor(instance).container, limit};
}

}  // namespace autoscaler::node_setup
