#include "providers/sandbox/control_service.h"

#include "model/status_macros.h"
#include "proto/sandbox/sandbox.grpc.pb.h"
#include "providers/sandbox/actions.h"
#include "support/json.h"

namespace autoscaler::sandbox {
namespace {

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

void EncodeMachines(const std::vector<Instance>& instances, wire::Machines& reply) {
  for (const Instance& instance : instances) {
    wire::Machine machine;
    machine.set_id(instance.id);
    machine.mutable_tags()->insert(instance.tags.begin(), instance.tags.end());
    machine.set_running(instance.running);
    for (const Host& host : instance.hosts) {
      wire::Host& encoded = *machine.add_hosts();
      encoded.set_id(host.id);
      encoded.set_ip(host.internal_ip);
    }
    reply.add_machines(machine.SerializeAsString());
  }
}

Resources DecodeAmounts(const google::protobuf::Map<std::string, double>& amounts) {
  Resources resources;
  for (const auto& [name, units] : amounts) {
    resources.Set(name, Amount::FromDouble(units).value_or(Amount()));
  }
  return resources;
}

absl::Status LaunchIn(World& world, const wire::LaunchRequest& request, wire::Machines& reply) {
  if (world.closed) return absl::UnavailableError("the sandbox is closing");
  Instance wanted{.tags = {request.tags().begin(), request.tags().end()}};
  world::Hardware hardware{.resources = DecodeAmounts(request.resources()),
                           .first_host_resources = DecodeAmounts(request.first_host_resources()),
                           .labels = {request.labels().begin(), request.labels().end()},
                           .hosts = std::max(request.hosts(), 1),
                           .boot_time = absl::Seconds(request.boot_seconds())};
  if (wanted.IsHead()) {
    wanted.tags[tag::kGcsAddress] = world.Address();
    // The GCS answers from the first moment, so its node must be there too.
    hardware.boot_time = absl::ZeroDuration();
    if (std::exchange(world.head_lost, false)) {
      world.ray.Restart();
      world.gcs = {};
    }
  }
  ASSIGN_OR_RETURN(const LaunchResult result,
                   world.cloud.Launch(wanted.tags, hardware, request.count()));
  EncodeMachines(result.instances, reply);
  reply.set_shortfall(std::string(result.shortfall.message()));
  return absl::OkStatus();
}

class ControlService final : public wire::Control::Service {
 public:
  explicit ControlService(SharedWorld& world) : world_(world) {}

  grpc::Status List(grpc::ServerContext* /*call*/, const wire::ListRequest* /*request*/,
                    wire::Machines* reply) override {
    EncodeMachines(world_.Visit([](const World& world) { return world.cloud.List(); }), *reply);
    return grpc::Status::OK;
  }

  grpc::Status Launch(grpc::ServerContext* /*call*/, const wire::LaunchRequest* request,
                      wire::Machines* reply) override {
    return ToGrpc(world_.Visit([&](World& world) { return LaunchIn(world, *request, *reply); }));
  }

  grpc::Status Act(grpc::ServerContext* /*call*/, const wire::Action* request,
                   wire::Outcome* reply) override {
    const absl::StatusOr<Value> arguments = ParseJson(request->arguments_json());
    if (!arguments.ok()) return ToGrpc(arguments.status());
    const absl::StatusOr<Value> outcome = world_.Visit(
        [&](World& world) { return sandbox::Act(world, request->name(), *arguments); });
    if (outcome.ok()) reply->set_json(ToJson(*outcome));
    return ToGrpc(outcome.status());
  }

 private:
  SharedWorld& world_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeControlService(SharedWorld& world) {
  return std::make_unique<ControlService>(world);
}

}  // namespace autoscaler::sandbox
