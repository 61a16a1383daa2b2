#include "providers/sandbox/work_services.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "gcs/wire_names.h"
#include "model/labels.h"
#include "proto/ray/jobs.grpc.pb.h"
#include "proto/ray/work.grpc.pb.h"
#include "providers/sandbox/as_gcs.h"
#include "support/clock.h"

namespace autoscaler::sandbox {
namespace {

// Work that needs no resources can be on one node by the million.
constexpr int64_t kMostWorkersOfBatch = 1000;

// Four bytes, the lowest first, as Ray numbers its jobs.
std::string JobId(const Occupant& one) {
  uint32_t number = 0;
  std::string id;
  if (!absl::SimpleAtoi(one.job, &number)) return id;
  for (int byte = 0; byte < 4; ++byte) id.push_back(static_cast<char>(number >> (8 * byte)));
  return id;
}

// Calls `visit` with each task or actor on the raylet, and the id of its worker: NODE/RUN/N.
template <typename Visit>
void ForEachWorker(const World& world, const world::Raylet& raylet, const Visit& visit) {
  for (const Occupant& one : world.ray.scheduler().OccupantsOf(raylet)) {
    for (int64_t i = 0;
         one.kind != OccupantKind::kGroup && i < std::min(one.count, kMostWorkersOfBatch); ++i) {
      visit(one, absl::StrCat(raylet.node().node_id, "/", one.id, "/", i));
    }
  }
}

std::string ActorId(const std::string& worker_id) {
  return worker_id.substr(worker_id.find('/') + 1);
}

void DescribeActor(const Occupant& one, const std::string& worker_id, rpc::ActorTableData& actor) {
  actor.set_actor_id(ActorId(worker_id));
  actor.set_job_id(JobId(one));
  actor.set_state(rpc::ActorTableData::ALIVE);
  actor.set_max_restarts(one.pin == Pin::kNone ? -1 : 0);
  actor.set_start_time(absl::ToUnixMillis(ToWall(one.started_at)));
  actor.mutable_address()->set_ip_address(kSandboxHost);
  actor.mutable_address()->set_worker_id(worker_id);
  for (const auto& [name, amount] : one.shape.resources) {
    (*actor.mutable_required_resources())[name.text()] = amount.ToDouble();
  }
  if (one.shape.selectors.empty()) return;
  for (const LabelConstraint& constraint : one.shape.selectors.front()) {
    (*actor.mutable_label_selector())[constraint.key] = ConstraintText(constraint);
  }
}

// Runs `answer` with the raylet that the call is for, or that has the worker which it is for.
template <typename Answer>
grpc::Status AsRaylet(SharedWorld& shared, const grpc::ServerContext& call, const Answer& answer) {
  return shared.Visit([&](World& world) -> grpc::Status {
    const auto header = call.client_metadata().find(gcs::kProcessIdKey);
    const std::string id = header == call.client_metadata().end()
                               ? ""
                               : std::string(header->second.data(), header->second.size());
    const world::Raylet* raylet = world.ray.Find(id.substr(0, id.find('/')));
    if (raylet == nullptr) return {grpc::StatusCode::UNAVAILABLE, "the raylet is dead"};
    answer(world, *raylet);
    return grpc::Status::OK;
  });
}

class ActorService final : public rpc::ActorInfoGcsService::Service {
 public:
  explicit ActorService(SharedWorld& world) : world_(world) {}

  grpc::Status GetAllActorInfo(grpc::ServerContext* call,
                               const rpc::GetAllActorInfoRequest* request,
                               rpc::GetAllActorInfoReply* reply) override {
    const auto& filters = request->filters();
    return AsGcs(world_, *call, [&](World& world) {
      if (filters.has_state() && filters.state() != rpc::ActorTableData::ALIVE) return;
      for (const auto& entry : world.ray.raylets()) {
        ForEachWorker(world, entry.second, [&](const Occupant& one, const std::string& worker_id) {
          if (one.kind != OccupantKind::kActor ||
              (filters.has_actor_id() && filters.actor_id() != ActorId(worker_id))) {
            return;
          }
          rpc::ActorTableData actor;
          DescribeActor(one, worker_id, actor);
          actor.mutable_address()->set_node_id(entry.first);
          actor.mutable_address()->set_port(world.port);
          reply->add_actor_table_data(actor.SerializeAsString());
        });
      }
    });
  }

 private:
  SharedWorld& world_;
};

// All simulated work belongs to one driver, which lives while any of it waits or runs.
class JobService final : public rpc::JobInfoGcsService::Service {
 public:
  explicit JobService(SharedWorld& world) : world_(world) {}

  grpc::Status GetAllJobInfo(grpc::ServerContext* call,
                             const rpc::GetAllJobInfoRequest* /*request*/,
                             rpc::GetAllJobInfoReply* reply) override {
    return AsGcs(world_, *call, [&](World& world) {
      const world::Scheduler& scheduler = world.ray.scheduler();
      if (scheduler.jobs().empty()) return;
      rpc::JobTableData& job = *reply->add_job_info_list();
      job.set_is_dead(scheduler.progress().waiting + scheduler.progress().running == 0);
      // The scheduler keeps no times, so the end is when it was first noticed.
      if (std::exchange(submissions_, scheduler.jobs().size()) != scheduler.jobs().size() ||
          !job.is_dead()) {
        ended_at_ = WallNow();
      }
      if (job.is_dead()) job.set_end_time(absl::ToUnixMillis(ended_at_));
    });
  }

 private:
  SharedWorld& world_;
  // Guarded by the world's lock.
  size_t submissions_ = 0;
  absl::Time ended_at_;
};

class GroupService final : public rpc::PlacementGroupInfoGcsService::Service {
 public:
  explicit GroupService(SharedWorld& world) : world_(world) {}

  grpc::Status GetAllPlacementGroup(grpc::ServerContext* call,
                                    const rpc::GetAllPlacementGroupRequest* /*request*/,
                                    rpc::GetAllPlacementGroupReply* reply) override {
    return AsGcs(world_, *call, [&](World& world) {
      std::map<std::string, rpc::PlacementGroupTableData> groups;
      for (const auto& [node_id, raylet] : world.ray.raylets()) {
        for (const Occupant& one : world.ray.scheduler().OccupantsOf(raylet)) {
          if (one.kind != OccupantKind::kGroup) continue;
          rpc::PlacementGroupTableData& group = groups[one.id];
          group.set_placement_group_id(absl::HexStringToBytes(one.id));
          group.set_state(rpc::PlacementGroupTableData::CREATED);
          group.set_creator_job_id(JobId(one));
          rpc::Bundle& bundle = *group.add_bundles();
          bundle.set_node_id(node_id);
          for (const auto& [name, amount] : one.shape.resources) {
            (*bundle.mutable_unit_resources())[name.text()] = amount.ToDouble();
          }
        }
      }
      for (auto& [id, group] : groups) *reply->add_placement_group_table_data() = std::move(group);
    });
  }

 private:
  SharedWorld& world_;
};

class RayletService final : public rpc::NodeManagerService::Service {
 public:
  explicit RayletService(SharedWorld& world) : world_(world) {}

  grpc::Status GetNodeStats(grpc::ServerContext* call, const rpc::GetNodeStatsRequest* /*request*/,
                            rpc::GetNodeStatsReply* reply) override {
    return AsRaylet(world_, *call, [&](World& world, const world::Raylet& raylet) {
      ForEachWorker(world, raylet, [&](const Occupant& one, const std::string& worker_id) {
        rpc::CoreWorkerStats worker;
        worker.set_worker_id(worker_id);
        worker.set_job_id(JobId(one));
        if (one.kind == OccupantKind::kActor) worker.set_actor_id(ActorId(worker_id));
        worker.set_num_running_tasks(one.kind == OccupantKind::kTask ? 1 : 0);
        for (const auto& [name, amount] : one.shape.resources) {
          (*worker.mutable_used_resources())[name.text()].add_resource_slots()->set_allocation(
              amount.ToDouble());
        }
        reply->add_core_workers_stats(worker.SerializeAsString());
      });
    });
  }

  grpc::Status GetResourceLoad(grpc::ServerContext* call,
                               const rpc::GetResourceLoadRequest* /*request*/,
                               rpc::GetResourceLoadReply* reply) override {
    return AsRaylet(world_, *call, [&](World& world, const world::Raylet& raylet) {
      const RayNode view = raylet.View(world.agenda.now());
      rpc::ResourcesData& data = *reply->mutable_resources();
      data.set_node_id(view.node_id);
      for (const auto& [name, amount] : view.available) {
        (*data.mutable_resources_available())[name.text()] = amount.ToDouble();
      }
      if (view.status == NodeStatus::kIdle) {
        data.set_idle_duration_ms(std::max<int64_t>(1, absl::ToInt64Milliseconds(view.idle_for)));
      }
    });
  }

  grpc::Status PrepareBundleResources(grpc::ServerContext* call,
                                      const rpc::PrepareBundleResourcesRequest* request,
                                      rpc::PrepareBundleResourcesReply* reply) override {
    return AsRaylet(world_, *call, [&](World& world, const world::Raylet& raylet) {
      const std::string& id = raylet.node().node_id;
      reply->set_success(
          std::ranges::all_of(request->bundle_specs(), [&](const rpc::Bundle& bundle) {
            const auto& amounts = bundle.unit_resources();
            const auto cpus = Amount::FromDouble(amounts.contains("CPU") ? amounts.at("CPU") : 0);
            return cpus.ok() && world.ray.Reserve(id, bundle.bundle_id().bundle_index(), *cpus);
          }));
      if (reply->success()) return;
      for (const rpc::Bundle& bundle : request->bundle_specs()) {
        world.ray.Unreserve(id, bundle.bundle_id().bundle_index());
      }
    });
  }

  grpc::Status CancelResourceReserve(grpc::ServerContext* call,
                                     const rpc::CancelResourceReserveRequest* request,
                                     rpc::CancelResourceReserveReply* /*reply*/) override {
    return AsRaylet(world_, *call, [&](World& world, const world::Raylet& raylet) {
      world.ray.Unreserve(raylet.node().node_id, request->bundle_spec().bundle_id().bundle_index());
    });
  }

 private:
  SharedWorld& world_;
};

// A simulated actor is always between calls.
class WorkerService final : public rpc::CoreWorkerService::Service {
 public:
  explicit WorkerService(SharedWorld& world) : world_(world) {}

  grpc::Status GetCoreWorkerStats(grpc::ServerContext* call,
                                  const rpc::GetCoreWorkerStatsRequest* request,
                                  rpc::GetCoreWorkerStatsReply* reply) override {
    return AsRaylet(world_, *call, [&](World& /*world*/, const world::Raylet& /*raylet*/) {
      rpc::CoreWorkerStats worker;
      worker.set_worker_id(request->intended_worker_id());
      reply->set_core_worker_stats(worker.SerializeAsString());
    });
  }

  grpc::Status KillActor(grpc::ServerContext* call, const rpc::KillActorRequest* request,
                         rpc::KillActorReply* /*reply*/) override {
    return AsRaylet(world_, *call, [&](World& world, const world::Raylet& raylet) {
      const std::string& id = request->intended_actor_id();
      world.ray.scheduler().RestartActor(raylet, id.substr(0, id.find('/')));
    });
  }

 private:
  SharedWorld& world_;
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeWorkServices(SharedWorld& world) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(std::make_unique<ActorService>(world));
  services.push_back(std::make_unique<JobService>(world));
  services.push_back(std::make_unique<GroupService>(world));
  services.push_back(std::make_unique<RayletService>(world));
  services.push_back(std::make_unique<WorkerService>(world));
  return services;
}

}  // namespace autoscaler::sandbox
