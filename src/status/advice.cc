#include "status/advice.h"

namespace autoscaler::status {

namespace {

absl::string_view UsualAdvice(UnplacedCause cause) {
  switch (cause) {
    case UnplacedCause::kInfeasible:
      return "Add a node type that has what is short, or ask for less.";
    case UnplacedCause::kLimit:
      return "Raise that max_workers.";
    case UnplacedCause::kBudget:
      return "Raise max_price_per_hour, or add a cheaper node type.";
    case UnplacedCause::kBackOff:
      return "Add a node type to fall back on, or fix what the provider refuses.";
    case UnplacedCause::kUnknownResources:
      return "Declare the type's resources to skip this step; for a family, see `autoscaler "
             "offerings`.";
    case UnplacedCause::kNodeTooSmall:
      return "Ask for less, or add a larger type, and declare only what the type's nodes really "
             "have.";
    case UnplacedCause::kDidNotLand:
      return "Check the labels, resources and scheduling strategy that it asks for. If its "
             "runtime_env is only slow to set up, this passes by itself.";
    case UnplacedCause::kWaiting:
      break;
  }
  return "";
}

absl::string_view UsualAdvice(Progress progress) {
  return progress == Progress::kPaced ? "Raise upscaling_speed." : "";
}

absl::string_view UsualAdvice(RemovalCause cause) { return RulesOf(cause).advice; }

absl::string_view UsualAdvice(NodeCause cause) {
  switch (cause) {
    case NodeCause::kNotIdleLongEnough:
      return "Lower idle_timeout_minutes, or the type's idle_timeout_s.";
    case NodeCause::kMinimum:
      return "Lower min_workers.";
    case NodeCause::kSpare:
      return "Lower spare_workers.";
    case NodeCause::kFloor:
      return "Clear the request: `autoscaler request CONFIG --clear`.";
    default:
      return "";
  }
}

absl::string_view AdviceOnWork(std::optional<OccupantKind> kind) {
  if (kind == OccupantKind::kObjects) {
    return "Drop the references to those objects, or end the job that holds them.";
  }
  if (kind == OccupantKind::kTask) return "Wait for those tasks, or cancel them.";
  return "End that work; a detached actor or placement group outlives its job.";
}

std::string Worded(const Status& status, absl::string_view topic, absl::string_view usual) {
  const auto own = status.advice.find(std::string(topic));
  return own == status.advice.end() ? std::string(usual) : own->second;
}

template <typename Cause>
std::string AdviceFor(const Status& status, Cause cause) {
  return Worded(status, Name(cause), UsualAdvice(cause));
}

}  // namespace

std::string AdviceOn(const Status& status, const DemandReason& reason) {
  if (reason.lacks_price) return AdviceOnUnknownPrices(status);
  return std::visit([&](auto cause) { return AdviceFor(status, cause); }, reason.cause);
}

std::string AdviceOn(const Status& status, const NodeStatus& node) {
  if (node.cause == NodeCause::kBusy) {
    return std::string(AdviceOnWork(node.work ? node.work->kept_by_kind : std::nullopt));
  }
  if (node.cause == NodeCause::kDraining && node.work && !node.drain_deadline && node.removal &&
      RulesOf(*node.removal).lets_work_finish) {
    return "End that work, or give it a time: `autoscaler drain CONFIG NODE --deadline 10m`.";
  }
  // Advice on how to prevent a voluntary removal is given only until the removal begins.
  const bool is_about_removal =
      node.removal && (node.cause == NodeCause::kHeld || !RulesOf(*node.removal).is_voluntary);
  return is_about_removal ? AdviceFor(status, *node.removal) : AdviceFor(status, node.cause);
}

std::string AdviceOnUnknownPrices(const Status& status) {
  return Worded(status, "unknown_price",
                "Give that type a price_per_hour, or remove max_price_per_hour.");
}

}  // namespace autoscaler::status
