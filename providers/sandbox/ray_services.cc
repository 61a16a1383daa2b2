#include "providers/sandbox/ray_services.h"

#include "gcs/codec.h"
#include "proto/ray/autoscaler.grpc.pb.h"
#include "proto/ray/gcs.grpc.pb.h"
#include "providers/sandbox/as_gcs.h"
#include "providers/sandbox/work_services.h"

namespace autoscaler::sandbox {
namespace {

namespace scaling = ::ray::rpc::autoscaler;

scaling::ClusterResourceState ResourceState(World& world) {
  scaling::ClusterResourceState state = gcs::EncodeSnapshot(world.ray.Observe());
  state.set_cluster_resource_state_version(++world.gcs.state_version);
  if (world.gcs.floor.resource_requests_size() > 0) {
    *state.add_cluster_resource_constraints() = world.gcs.floor;
  }
  return state;
}

bool AcceptsDrain(world::Ray& ray, const scaling::DrainNodeRequest& request) {
  switch (request.reason()) {
    case scaling::DRAIN_NODE_REASON_IDLE_TERMINATION:
      return ray.Drain(request.node_id(), DrainKind::kIfIdle);
    case scaling::DRAIN_NODE_REASON_PREEMPTION:
      return ray.Drain(request.node_id(), DrainKind::kForced);
    default:
      // Any other reason aborts a real raylet.
      ray.StopNode(request.node_id());
      return true;
  }
}

class StateService final : public scaling::AutoscalerStateService::Service {
 public:
  explicit StateService(SharedWorld& world) : world_(world) {}

  grpc::Status GetClusterResourceState(grpc::ServerContext* call,
                                       const scaling::GetClusterResourceStateRequest* /*request*/,
                                       scaling::GetClusterResourceStateReply* reply) override {
    return AsGcs(world_, *call, [&](World& world) {
      *reply->mutable_cluster_resource_state() = ResourceState(world);
    });
  }

  grpc::Status ReportAutoscalingState(grpc::ServerContext* call,
                                      const scaling::ReportAutoscalingStateRequest* request,
                                      scaling::ReportAutoscalingStateReply* /*reply*/) override {
    return AsGcs(world_, *call, [&](World& world) {
      const scaling::AutoscalingState& report = request->autoscaling_state();
      if (report.autoscaler_state_version() >= world.gcs.report.autoscaler_state_version()) {
        world.gcs.report = report;
      }
    });
  }

  grpc::Status RequestClusterResourceConstraint(
      grpc::ServerContext* call, const scaling::RequestClusterResourceConstraintRequest* request,
      scaling::RequestClusterResourceConstraintReply* /*reply*/) override {
    return AsGcs(world_, *call,
                 [&](World& world) { world.gcs.floor = request->cluster_resource_constraint(); });
  }

  grpc::Status GetClusterStatus(grpc::ServerContext* call,
                                const scaling::GetClusterStatusRequest* /*request*/,
                                scaling::GetClusterStatusReply* reply) override {
    return AsGcs(world_, *call, [&](World& world) {
      *reply->mutable_autoscaling_state() = world.gcs.report;
      *reply->mutable_cluster_resource_state() = ResourceState(world);
    });
  }

  // No simulated library reads it.
  grpc::Status ReportClusterConfig(grpc::ServerContext* call,
                                   const scaling::ReportClusterConfigRequest* /*request*/,
                                   scaling::ReportClusterConfigReply* /*reply*/) override {
    return AsGcs(world_, *call, [](World& /*world*/) {});
  }

  grpc::Status DrainNode(grpc::ServerContext* call, const scaling::DrainNodeRequest* request,
                         scaling::DrainNodeReply* reply) override {
    if (request->deadline_timestamp_ms() < 0) {
      return {grpc::StatusCode::INVALID_ARGUMENT, "the deadline is negative"};
    }
    return AsGcs(world_, *call, [&](World& world) {
      reply->set_is_accepted(AcceptsDrain(world.ray, *request));
      if (!reply->is_accepted()) reply->set_rejection_reason_message("the node is busy");
    });
  }

 private:
  SharedWorld& world_;
};

class NodeInfoService final : public rpc::NodeInfoGcsService::Service {
 public:
  explicit NodeInfoService(SharedWorld& world) : world_(world) {}

  grpc::Status GetClusterId(grpc::ServerContext* call, const rpc::GetClusterIdRequest* /*request*/,
                            rpc::GetClusterIdReply* reply) override {
    return AsGcs(world_, *call, [&](World& world) { reply->set_cluster_id(world.gcs.cluster_id); });
  }

  grpc::Status CheckAlive(grpc::ServerContext* call, const rpc::CheckAliveRequest* /*request*/,
                          rpc::CheckAliveReply* /*reply*/) override {
    return AsGcs(world_, *call, [](World& /*world*/) {});
  }

  grpc::Status GetAllNodeInfo(grpc::ServerContext* call, const rpc::GetAllNodeInfoRequest* request,
                              rpc::GetAllNodeInfoReply* reply) override {
    return AsGcs(world_, *call, [&](World& world) {
      // Only dead nodes are asked for by id, and the sandbox keeps nothing about them.
      if (!request->node_selectors().empty()) return;
      for (const auto& [id, raylet] : world.ray.raylets()) {
        rpc::GcsNodeInfo& node = *reply->add_node_info_list();
        node.set_node_id(id);
        node.set_node_manager_address(kSandboxHost);
        node.set_node_manager_port(world.port);
      }
    });
  }

 private:
  SharedWorld& world_;
};

// Simulated drains have no deadline.
class NodeResourceService final : public rpc::NodeResourceInfoGcsService::Service {
 public:
  explicit NodeResourceService(SharedWorld& world) : world_(world) {}

  grpc::Status GetDrainingNodes(grpc::ServerContext* call,
                                const rpc::GetDrainingNodesRequest* /*request*/,
                                rpc::GetDrainingNodesReply* reply) override {
    return AsGcs(world_, *call, [&](World& world) {
      for (const auto& [id, raylet] : world.ray.raylets()) {
        if (raylet.IsDraining()) reply->add_draining_nodes()->set_node_id(id);
      }
    });
  }

 private:
  SharedWorld& world_;
};

class KeyValueService final : public rpc::InternalKVGcsService::Service {
 public:
  explicit KeyValueService(SharedWorld& world) : world_(world) {}

  grpc::Status InternalKVGet(grpc::ServerContext* call, const rpc::InternalKVGetRequest* request,
                             rpc::InternalKVGetReply* reply) override {
    constexpr int kRayNotFound = 17;
    return AsGcs(world_, *call, [&](World& world) {
      const auto found = world.gcs.store.find({request->namespace_(), request->key()});
      if (found == world.gcs.store.end()) {
        reply->mutable_status()->set_code(kRayNotFound);
      } else {
        reply->set_value(found->second);
      }
    });
  }

  grpc::Status InternalKVPut(grpc::ServerContext* call, const rpc::InternalKVPutRequest* request,
                             rpc::InternalKVPutReply* reply) override {
    return AsGcs(world_, *call, [&](World& world) {
      const auto [entry, added] =
          world.gcs.store.try_emplace({request->namespace_(), request->key()});
      if (added || request->overwrite()) entry->second = request->value();
      reply->set_added(added);
    });
  }

 private:
  SharedWorld& world_;
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeRayServices(SharedWorld& world) {
  std::vector<std::unique_ptr<grpc::Service>> services = MakeWorkServices(world);
  services.push_back(std::make_unique<StateService>(world));
  services.push_back(std::make_unique<NodeInfoService>(world));
  services.push_back(std::make_unique<NodeResourceService>(world));
  services.push_back(std::make_unique<KeyValueService>(world));
  return services;
}

}  // namespace autoscaler::sandbox
