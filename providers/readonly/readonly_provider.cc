#include "providers/readonly/readonly_provider.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "gcs/client.h"
#include "model/status_macros.h"
#include "support/environment.h"

namespace autoscaler::readonly {
namespace {

// For workers that were started without RAY_NODE_TYPE_NAME.
constexpr char kManualType[] = "manual";

std::string GcsAddress(const Value& config) {
  // The variable may also say "auto", or hold the URL of a dashboard or a client server.
  const std::string variable = EnvVariable("RAY_ADDRESS");
  const bool names_gcs = absl::StrContains(variable, ':') && !absl::StrContains(variable, '/');
  return config["provider"]["gcs_address"].AsString(names_gcs ? variable : "127.0.0.1:6379");
}

class ReadOnlyProvider final : public Provider {
 public:
  ReadOnlyProvider(const ProviderContext& context, std::unique_ptr<gcs::Client> gcs)
      : cluster_name_(context.cluster_name),
        head_type_(context.config["head_node_type"].AsString()),
        gcs_(std::move(gcs)) {}

  ProviderInfo Describe() const override {
    return {.name = "readonly", .read_only = true, .listing_interval = absl::Seconds(2)};
  }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    const absl::StatusOr<Snapshot> snapshot = gcs_->GetSnapshot(deadline);
    if (!snapshot.ok()) return ProviderError(ErrorKind::kTransient, snapshot.status().message());
    // Raylets that share an address and have no instance id are one machine.
    std::map<std::string, Instance> machines;
    for (const RayNode& node : snapshot->nodes) {
      const std::string& id = node.instance_id.empty() ? node.ip : node.instance_id;
      if (node.IsAlive() && (node.IsHead() || !machines.contains(id))) {
        machines[id] = {
            .id = id, .tags = TagsOf(node), .running = true, .hosts = {{.internal_ip = node.ip}}};
      }
    }
    std::vector<Instance> instances;
    instances.reserve(machines.size());
    for (auto& [id, machine] : machines) instances.push_back(std::move(machine));
    return instances;
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& /*request*/,
                                      absl::Time /*deadline*/) override {
    return ProviderError(ErrorKind::kDenied, "the readonly provider launches nothing");
  }

  absl::Status Terminate(const std::vector<std::string>& /*instance_ids*/,
                         absl::Time /*deadline*/) override {
    return ProviderError(ErrorKind::kDenied, "the readonly provider terminates nothing");
  }

 private:
  Tags TagsOf(const RayNode& node) const {
    if (node.IsHead()) {
      return {{tag::kClusterName, cluster_name_},
              {tag::kNodeKind, tag::kHead},
              {tag::kNodeType, head_type_},
              {tag::kGcsAddress, gcs_->address()}};
    }
    return {{tag::kClusterName, cluster_name_},
            {tag::kNodeKind, tag::kWorker},
            {tag::kNodeType, node.node_type.empty() ? kManualType : node.node_type}};
  }

  const std::string cluster_name_;
  const std::string head_type_;
  const std::unique_ptr<gcs::Client> gcs_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context) {
  // The listing comes from the GCS, so use the same GCS as the daemon.
  const std::string address =
      context.gcs_address.empty() ? GcsAddress(context.config) : context.gcs_address;
  ASSIGN_OR_RETURN(auto client, gcs::Client::Create(address));
  return std::make_unique<ReadOnlyProvider>(context, std::move(client));
}

}  // namespace autoscaler::readonly
