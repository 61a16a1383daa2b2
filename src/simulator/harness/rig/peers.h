#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "simulator/harness/rig/observer.h"
#include "simulator/harness/rig/stage.h"

namespace autoscaler::harness {

// Gives the actual hardware of a node type, which may differ from what the type declares.
using HardwareSource = std::function<world::Hardware(const NodeType&)>;

// The provider, the GCS, the disk and SSH: what each call does to the world when it arrives.
class Peers final : public Provider, public loop::Gcs {
 public:
  Peers(Stage& stage, ProviderInfo info, HardwareSource hardware, Observer& observer)
      : stage_(stage),
        info_(std::move(info)),
        hardware_(std::move(hardware)),
        observer_(observer) {}

  ProviderInfo Describe() const override { return info_; }
  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override;
  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override;
  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override;

  void PrepareReport(const reconciler::State& /*state*/, absl::Time /*now*/) override {}
  Reply TakeSnapshot() override;
  void Recycle(std::vector<RayNode>&& raylets) override;
  absl::StatusOr<DrainReply> Drain(const DrainRequest& request, absl::Time deadline) override;
  absl::StatusOr<Survey> TakeSurvey(const std::vector<std::string>& node_ids,
                                    absl::Time deadline) override;
  absl::Status RestartActor(const std::string& node_id, const std::string& actor_id,
                            absl::Time deadline) override;
  absl::StatusOr<UncordonedView> Cordon(const std::string& node_id, std::optional<Amount> reserved,
                                        absl::Time deadline) override;
  absl::Status Uncordon(const std::string& node_id, absl::Time deadline) override;
  absl::StatusOr<std::set<std::string>> LoadCordons(absl::Time deadline) override;
  absl::Status SaveCordons(const std::set<std::string>& node_ids, absl::Time deadline) override;

  // See loop::Environment::List.
  reconciler::ListingTaken ListUnlessSettled(uint64_t settled);
  absl::Status Save(const Records& records);
  absl::Status SetUpWorker(const std::string& instance_id);
  absl::Status UpdateWorker() const;

  // The state file, unless it was lost.
  std::optional<Records>& disk() { return disk_; }

 private:
  // Runs `effect` unless the call is lost or `refused`. A lost call or reply returns a timeout.
  template <typename Effect>
  auto Serve(const absl::Status& refused, const Effect& effect) const -> decltype(effect());
  absl::Status ReachGcs() const;
  // As gRPC does, drops a call whose deadline has passed.
  absl::Status ReachBy(absl::Time deadline) const;
  absl::Status ReachProvider() const;
  bool Flakes() const;

  Stage& stage_;
  const ProviderInfo info_;
  HardwareSource hardware_;
  Observer& observer_;
  std::optional<Records> disk_ = Records();
  std::set<std::string> cordon_list_;
  std::vector<RayNode> recycled_;
};

}  // namespace autoscaler::harness
