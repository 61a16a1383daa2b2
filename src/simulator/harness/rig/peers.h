#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "simulator/harness/rig/observer.h"
#include "simulator/harness/rig/stage.h"

namespace autoscaler::harness {

// What the machines of a node type really are.
using HardwareSource = std::function<world::Hardware(const NodeType&)>;

// The GCS, the provider, the disk and SSH: what each call does to the world when it arrives.
class Peers {
 public:
  Peers(Stage& stage, HardwareSource hardware, Observer& observer)
      : stage_(stage), hardware_(std::move(hardware)), observer_(observer) {}

  absl::StatusOr<Snapshot> TakeSnapshot() const;
  absl::StatusOr<std::vector<Instance>> List() const;
  absl::Status Save(Records records);
  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time commanded_at);
  absl::Status SetUp(const std::string& instance_id);
  absl::StatusOr<DrainReply> Drain(const DrainRequest& request);
  absl::Status Terminate(const std::vector<std::string>& instance_ids);

  // The state file, unless it was lost.
  std::optional<Records>& disk() { return disk_; }

 private:
  absl::Status ReachGcs() const;
  absl::Status ReachProvider() const;
  bool Flakes() const;

  Stage& stage_;
  HardwareSource hardware_;
  Observer& observer_;
  std::optional<Records> disk_ = Records();
};

}  // namespace autoscaler::harness
