// A cordon is the first half of placing a placement group: the raylet sets CPUs aside for bundles
// that are never committed. Unlike a drain it can be undone, and unlike a resize it leaves the
// node's total alone, by which Ray Data and Tune size themselves.
//
// A raylet aborts if a bundle is cancelled with another amount than it was prepared with. So each
// bundle index always stands for the same amount: a power of two, from a sixteenth of a CPU up.

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gcs/connection.h"
#include "gcs/raylets.h"
#include "gcs/worker_stats.h"
#include "proto/ray/work.grpc.pb.h"
#include "support/clock.h"

namespace autoscaler::gcs {
namespace {

using RayletStub = rpc::NodeManagerService::Stub;

// As long as a placement group's id. Its last four bytes stand for a job that never exists.
constexpr absl::string_view kCordonGroupId = "autoscaler-cordon.";
constexpr int kCordonBundles = 14;
constexpr int64_t kSmallestBundle = Amount::kTicksPerUnit / 16;
constexpr uint64_t kAllBundles = (1 << kCordonBundles) - 1;
constexpr char kCordonsKey[] = "cordoned_raylets";
constexpr char kOurNamespace[] = "autoscaler";

// A bit for each bundle.
uint64_t BundlesFor(Amount cpus) {
  return std::min<uint64_t>(cpus.ticks() / kSmallestBundle, kAllBundles);
}

std::vector<rpc::Bundle> MakeBundles(const Process& raylet, uint64_t bits) {
  std::vector<rpc::Bundle> bundles;
  for (int index = 0; index < kCordonBundles; ++index) {
    if ((bits >> index & 1) == 0) continue;
    rpc::Bundle& bundle = bundles.emplace_back();
    bundle.mutable_bundle_id()->set_placement_group_id(std::string(kCordonGroupId));
    bundle.mutable_bundle_id()->set_bundle_index(index);
    (*bundle.mutable_unit_resources())["CPU"] =
        Amount::FromTicks(kSmallestBundle << index).ToDouble();
    bundle.set_node_id(raylet.id);
  }
  return bundles;
}

absl::Status CancelBundles(Connection& connection, const Process& raylet, uint64_t bits,
                           absl::Time deadline) {
  for (rpc::Bundle& bundle : MakeBundles(raylet, bits)) {
    rpc::CancelResourceReserveRequest question;
    *question.mutable_bundle_spec() = std::move(bundle);
    RETURN_IF_ERROR(
        connection.Call(raylet, &RayletStub::CancelResourceReserve, question, deadline).status());
  }
  return absl::OkStatus();
}

// The cancellation comes first, so nothing is ever reserved on a Ray that could not undo it.
absl::StatusOr<UncordonedView> RenewCordon(Connection& connection, const Process& raylet,
                                           std::optional<Amount> reserved, absl::Time deadline) {
  RETURN_IF_ERROR(
      CancelBundles(connection, raylet, reserved ? BundlesFor(*reserved) : kAllBundles, deadline));
  ASSIGN_OR_RETURN(const auto load,
                   connection.Call(raylet, &RayletStub::GetResourceLoad, {}, deadline));
  if (load.resources().node_id() != raylet.id) return absl::NotFoundError("its raylet is dead");
  UncordonedView view;
  const auto& available = load.resources().resources_available();
  if (available.contains("CPU")) {
    view.free_cpus = Amount::FromDouble(available.at("CPU")).value_or(Amount());
  }

  // It fails only if work has come in since, or the raylet is draining.
  rpc::PrepareBundleResourcesRequest question;
  for (rpc::Bundle& bundle : MakeBundles(raylet, BundlesFor(view.free_cpus))) {
    *question.add_bundle_specs() = std::move(bundle);
  }
  ASSIGN_OR_RETURN(const auto prepared, connection.Call(raylet, &RayletStub::PrepareBundleResources,
                                                        question, deadline));
  if (load.resources().idle_duration_ms() == 0 || !prepared.success()) return view;

  view.idle_for = absl::Milliseconds(load.resources().idle_duration_ms());
  ASSIGN_OR_RETURN(const auto stats,
                   connection.Call(raylet, &RayletStub::GetNodeStats, {}, deadline));
  ASSIGN_OR_RETURN(const std::vector<WorkerStats> workers, ReadWorkerStats(stats));
  for (const WorkerStats& worker : workers) view.tasks_run += worker.num_executed_tasks();
  return view;
}

}  // namespace

absl::StatusOr<UncordonedView> Raylets::Cordon(const std::string& node_id,
                                               std::optional<Amount> reserved,
                                               absl::Time deadline) {
  ASSIGN_OR_RETURN(const auto raylet, Find(node_id, /*keeps_open=*/true, deadline));
  absl::StatusOr<UncordonedView> view = RenewCordon(gcs_.connection(), *raylet, reserved, deadline);
  if (!view.ok()) Forget(node_id);
  return view;
}

absl::Status Raylets::Uncordon(const std::string& node_id, absl::Time deadline) {
  const auto raylet = Find(node_id, /*keeps_open=*/false, deadline);
  if (absl::IsNotFound(raylet.status())) return absl::OkStatus();
  RETURN_IF_ERROR(raylet.status());
  const absl::Status cancelled = CancelBundles(gcs_.connection(), **raylet, kAllBundles, deadline);
  const std::scoped_lock lock(mutex_);
  // The next call asks the GCS whether the raylet still lives.
  if (!cancelled.ok()) addresses_.erase(node_id);
  if (addresses_.contains(node_id)) addresses_.at(node_id).process.reset();
  return absl::IsUnimplemented(cancelled) ? absl::OkStatus() : cancelled;
}

absl::StatusOr<std::set<std::string>> Raylets::LoadCordons(absl::Time deadline) {
  ASSIGN_OR_RETURN(const auto text, gcs_.Get(kCordonsKey, deadline, kOurNamespace));
  std::set<std::string> node_ids;
  for (const absl::string_view hex : absl::StrSplit(text.value_or(""), ' ', absl::SkipEmpty())) {
    node_ids.insert(absl::HexStringToBytes(hex));
  }
  return node_ids;
}

absl::Status Raylets::SaveCordons(const std::set<std::string>& node_ids, absl::Time deadline) {
  const auto in_hex = [](std::string* text, const std::string& id) {
    *text += absl::BytesToHexString(id);
  };
  return gcs_.Put(kCordonsKey, absl::StrJoin(node_ids, " ", in_hex), deadline, kOurNamespace);
}

absl::Status ReleaseCluster(const std::string& gcs_address) {
  constexpr absl::Duration kEach = absl::Seconds(3);
  ASSIGN_OR_RETURN(const std::unique_ptr<Client> gcs, Client::Create(gcs_address));
  Raylets raylets(*gcs);
  const auto node_ids = raylets.LoadCordons(SteadyNow() + kEach);
  // Raylets do not outlive their GCS for long.
  if (absl::IsUnavailable(node_ids.status())) return absl::OkStatus();
  RETURN_IF_ERROR(WithContext(node_ids.status(), "nodes may still be cordoned"));
  gcs->SendClusterConfig({}, SteadyNow() + kEach).IgnoreError();
  absl::Status status;
  for (const std::string& id : *node_ids) status.Update(raylets.Uncordon(id, SteadyNow() + kEach));
  RETURN_IF_ERROR(WithContext(status, "a node is still cordoned"));
  return node_ids->empty() ? status : raylets.SaveCordons({}, SteadyNow() + kEach);
}

}  // namespace autoscaler::gcs
