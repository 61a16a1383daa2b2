// The example plugin, with the one fault that its argument names. A fault that ends in "-once"
// strikes only while the file `armed` exists in the state folder, and removes it.

#include <grpcpp/grpcpp.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "absl/time/clock.h"
#include "autoscaler/serve_plugin.h"
#include "docs/examples/plugin/folder_provider.h"
#include "model/status_macros.h"
#include "plugin_sdk/wire.h"
#include "proto/plugin.grpc.pb.h"

namespace autoscaler {
namespace {

class FaultyProvider final : public example::FolderProvider {
 public:
  FaultyProvider(const ProviderContext& context, std::string fault)
      : FolderProvider(context.config["provider"]["folder"].AsString(),
                       fault == "ignores-cluster-name" ? "everybody" : context.cluster_name),
        context_(context),
        fault_(std::move(fault)) {}

  ProviderInfo Describe() const override {
    return {.name = "faulty",
            .needs_bootstrap = fault_ == "cannot-set-tags",
            .listing_interval = absl::Milliseconds(500)};
  }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    if (StrikesOnce("freezes-once")) raise(SIGSTOP);
    if (fault_ == "uses-all-its-time") {
      absl::SleepFor(deadline - absl::Now());
      return ProviderError(ErrorKind::kTransient, "the cloud is slow");
    }
    ASSIGN_OR_RETURN(std::vector<Instance> machines, FolderProvider::List(deadline));
    if (fault_ == "lists-a-part" && machines.size() > 1) machines.resize(1);
    if (fault_ == "lists-without-id") machines.emplace_back();
    return machines;
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override {
    if (StrikesOnce("launch-hangs-once")) absl::SleepFor(absl::InfiniteDuration());
    if (const Value& kind = request.node_type.node_config["refuse_with"]; kind.IsInt()) {
      return ProviderError(static_cast<ErrorKind>(kind.AsInt()), "refused");
    }
    if (fault_ == "launches-nothing") return LaunchResult{};
    LaunchRequest changed = request;
    if (request.offering) changed.tags["launched-as"] = request.offering->id;
    if (fault_ == "launches-again") absl::StrAppend(&changed.request_id, "-", getpid(), ++calls_);
    if (fault_ == "forgets-on-restart") absl::StrAppend(&changed.request_id, "-", getpid());
    if (fault_ == "drops-a-tag") changed.tags.erase(tag::kNodeName);
    if (fault_ == "ignores-cluster-name") changed.tags[tag::kClusterName] = "everybody";
    const bool dies = fault_ == "dies-in-launch" || StrikesOnce("dies-in-launch-once");
    if (dies) changed.count = 1;
    ASSIGN_OR_RETURN(LaunchResult result, FolderProvider::Launch(changed, deadline));
    if (dies) raise(SIGKILL);
    return result;
  }

  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override {
    if (fault_ == "never-terminates") return absl::OkStatus();
    if (fault_ == "refuses-unknown-ids") {
      for (const std::string& id : instance_ids) {
        if (!std::filesystem::exists(Folder() / id)) return absl::NotFoundError(id);
      }
    }
    return FolderProvider::Terminate(instance_ids, deadline);
  }

  // Echoes the type, to show what crosses the wire.
  absl::StatusOr<TypeFacts> DescribeType(const NodeType& type, absl::Time /*deadline*/) override {
    context_.log(absl::StrCat("describing ", type.name));
    if (type.family) {
      TypeFacts facts;
      for (const std::string& name : type.family->instance_types) {
        facts.offerings.push_back({.resources = {{"CPU", 2}},
                                   .labels = {{"disk", "ssd"}},
                                   .price_per_hour = 0.5,
                                   .instance_type = name,
                                   .zone = "north-1",
                                   .spot = type.family->spot,
                                   .quota = "cores"});
      }
      return facts;
    }
    return TypeFacts{.resources = type.resources,
                     .first_host_resources = type.first_host_resources,
                     .hosts_per_replica = type.hosts_per_replica,
                     .price_per_hour = type.node_config["price"].AsDouble(),
                     .warnings = {absl::StrCat(getpid())}};
  }

 private:
  std::filesystem::path Folder() const { return context_.config["provider"]["folder"].AsString(); }

  bool StrikesOnce(absl::string_view fault) const {
    return fault_ == fault && std::filesystem::remove(context_.state_dir / "armed");
  }

  const ProviderContext context_;
  const std::string fault_;
  std::atomic<int> calls_ = 0;
};

// Offers nothing but the handshake.
class BareService final : public plugin::v1::Provider::Service {
 public:
  explicit BareService(uint32_t version) : version_(version) {}

  grpc::Status Handshake(grpc::ServerContext* /*call*/,
                         const plugin::v1::HandshakeRequest* /*request*/,
                         plugin::v1::HandshakeReply* reply) override {
    reply->set_protocol_version(version_);
    return grpc::Status::OK;
  }

 private:
  const uint32_t version_;
};

int ServeBare(uint32_t version) {
  BareService service(version);
  grpc::ServerBuilder()
      .AddListeningPort(absl::StrCat("unix:", std::getenv(plugin::kSocketVariable)),
                        grpc::InsecureServerCredentials())
      .RegisterService(&service)
      .BuildAndStart()
      ->Wait();
  return 0;
}

}  // namespace
}  // namespace autoscaler

int main(int argc, char** argv) {
  using namespace autoscaler;
  const std::string fault = argc > 1 ? argv[1] : "";
  if (fault == "offers-nothing") return ServeBare(plugin::kProtocolVersion);
  if (fault == "speaks-a-later-version") return ServeBare(plugin::kProtocolVersion + 1);
  return ServePlugin(
      [&](const ProviderContext& context) -> absl::StatusOr<std::unique_ptr<Provider>> {
        if (std::filesystem::exists(context.state_dir / "locked-out")) {
          return ProviderError(ErrorKind::kDenied, "the token has expired");
        }
        return std::make_unique<FaultyProvider>(context, fault);
      });
}
