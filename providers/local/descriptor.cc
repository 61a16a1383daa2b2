#include "providers/local/coordinator_provider.h"
#include "providers/local/listed_provider.h"
#include "providers/local/local.h"
#include "providers/local/node_types.h"

namespace autoscaler::local {

namespace {

constexpr absl::string_view kLocalDefaults = R"yaml(
head_start_ray_commands:
  - ray stop
  - ulimit -c unlimited; ray start --head --port=6379
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
)yaml";

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& given) {
  ProviderContext context = given;
  if (context.is_daemon) context.config = node_setup::AsOnHead(std::move(context.config));
  if (context.config["provider"].Has("coordinator_address")) {
    return std::make_unique<CoordinatorProvider>(context);
  }
  return std::make_unique<ListedProvider>(context);
}

}  // namespace

config::ProviderDescriptor Descriptor() {
  using enum config::KeyKind;
  return {
      .type = "local",
      .make = MakeProvider,
      .keys =
          {
              {"head_ip", kString, "The head's address within the cluster"},
              {"external_head_ip", kString, "The head's address from this machine, if it differs"},
              {"worker_ips", kStrings, "The hosts that may be workers"},
              {"coordinator_address", kString, "HOST:PORT of a server that hands out hosts"},
          },
      .defaults = kLocalDefaults,
      .place_keys = {"head_ip", "coordinator_address"},
      .owns_hosts = true,
      .workers_start_ray = [](const Value& /*config*/) { return false; },
      .add_node_types = AddLocalNodeType,
      .settle_node_types = SettleTypedHosts,
      .add_offerings = AddHostsAsOfferings,
      .advice = {
          {"limit",
           "Add a host to worker_ips, or raise a max_workers that is below the number of hosts."}}};
}

}  // namespace autoscaler::local
