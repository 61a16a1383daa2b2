#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/ray/autoscaler.pb.h"
#include "simulator/world/cloud.h"
#include "support/clock.h"
#include "support/digest.h"

namespace autoscaler::sandbox {

inline constexpr char kSandboxHost[] = "127.0.0.1";

// What a GCS holds besides nodes and work. A new head starts with none of it.
struct GcsMemory {
  std::string cluster_id = RandomHex(14);
  int64_t state_version = 0;
  ::ray::rpc::autoscaler::AutoscalingState report;
  ::ray::rpc::autoscaler::ClusterResourceConstraint floor;
  // By namespace and key.
  std::map<std::pair<std::string, std::string>, std::string> store = {
      {{"cluster", "CLUSTER_METADATA"}, R"({"ray_version": "2.54.0"})"}};
};

struct World {
  world::Agenda agenda{SteadyNow()};
  world::Ray ray{agenda};
  world::Cloud cloud{agenda, ray, {.boot_spread = 0.2}};
  GcsMemory gcs;
  // Of this process, which is the GCS, every raylet and every worker.
  int port = 0;
  // The head was terminated: the GCS is unavailable, but the workers' machines stay.
  bool head_lost = false;
  // The last machine is gone, and the process is about to end.
  bool closed = false;

  std::string Address() const { return absl::StrCat(kSandboxHost, ":", port); }
};

// The World behind a lock. Each visit first advances the simulation to the wall clock.
class SharedWorld {
 public:
  template <typename Visitor>
  auto Visit(const Visitor& visitor) {
    const std::scoped_lock lock(mutex_);
    world_.agenda.RunUntil(SteadyNow());
    return visitor(world_);
  }

 private:
  std::mutex mutex_;
  World world_;
};

}  // namespace autoscaler::sandbox
