#include "daemon/plan/plan_request.h"

#include "absl/strings/str_cat.h"
#include "daemon/describe_types.h"
#include "daemon/plan/plan_report.h"
#include "daemon/report/replacement_report.h"
#include "daemon/web/web_server.h"
#include "gcs/snapshot_file.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/json.h"

namespace autoscaler::daemon {

namespace {

constexpr std::pair<const char*, std::vector<std::string> WhatIf::*> kWhatIfLists[] = {
    {"requests", &WhatIf::requests},
    {"groups", &WhatIf::groups},
    {"floor", &WhatIf::floor},
    {"booting", &WhatIf::booting},
    {"unavailable", &WhatIf::unavailable}};

absl::StatusOr<PlanReply> PlanAsAsked(const Value& request, reconciler::State& state,
                                      Provider& provider) {
  if (!state.listing_view.asked_at || !state.snapshot_view.asked_at ||
      !state.snapshot_view.error.ok()) {
    return absl::FailedPreconditionError("the daemon has no plan: " +
                                         LaunchHold(state, SteadyNow()));
  }
  std::optional<reconciler::PolicyLoaded> other;
  if (!request["config"].IsNull()) {
    ASSIGN_OR_RETURN(const config::ClusterConfig config, config::ResolveConfig(request["config"]));
    other = {config.policy, DescribeTypes(config, provider).facts};
  }
  WhatIf what_if;
  for (const auto& [key, list] : kWhatIfLists) what_if.*list = request[key].AsStrings();
  Fleet supposed;
  RETURN_IF_ERROR(what_if.AddDemand(state.snapshot.demand));
  RETURN_IF_ERROR(what_if.AddToFleet(other ? other->policy : state.policy, supposed));

  const absl::Time start = SteadyNow();
  Replan(state, supposed, std::move(other), start);
  const PlanReport report{state.policy,        state.snapshot,      state.fleet,
                          state.plan,          SteadyNow() - start, ReplacementsOf(state),
                          CordonedNodes(state)};
  PlanReply reply{request["json"].AsBool() ? ToPrettyJson(report.ToValue()) + "\n"
                                           : report.ToText()};
  for (const Removal& removal : state.plan.terminate) {
    const auto node = state.nodes.find(removal.instance_id);
    if (node == state.nodes.end() || !node->second.passed_over) continue;
    reply.note = absl::StrCat("The daemon holds back the removal of ", removal.instance_id, ": ",
                              node->second.passed_over->obstacle, ". `why` explains each node.");
    break;
  }
  if (request["snapshot"].AsBool()) {
    ASSIGN_OR_RETURN(reply.snapshot, gcs::SnapshotToJson(state.snapshot));
  }
  return reply;
}

}  // namespace

absl::StatusOr<PlanReply> AskDaemonForPlan(const ClusterPaths& paths, const PlanRequest& request) {
  Value body = Value::Map{
      {"config", request.config}, {"json", request.as_json}, {"snapshot", request.wants_snapshot}};
  for (const auto& [key, list] : kWhatIfLists) {
    body.Set(key, Value::List((request.what_if.*list).begin(), (request.what_if.*list).end()));
  }
  // For another config, the daemon first asks the provider about its types.
  const absl::Duration timeout = request.config.IsNull() ? absl::Seconds(20) : absl::Minutes(2);
  ASSIGN_OR_RETURN(const WebServer::Reply answer,
                   WebServer::AskPrivate(paths.dir(), ToJson(body), timeout));
  if (answer.code != 200) return absl::InternalError("the daemon gave no plan: " + answer.body);
  ASSIGN_OR_RETURN(const Value reply, ParseJson(answer.body));
  RETURN_IF_ERROR(absl::Status(static_cast<absl::StatusCode>(reply["code"].AsInt()),
                               reply["error"].AsString()));
  return PlanReply{reply["report"].AsString(), reply["note"].AsString(),
                   reply["snapshot"].AsString()};
}

std::string AnswerPlanRequest(const std::string& body, reconciler::State state,
                              Provider& provider) {
  const absl::StatusOr<PlanReply> reply =
      PlanAsAsked(ParseJson(body).value_or(Value()), state, provider);
  if (!reply.ok()) {
    return ToJson(
        Value::Map{{"code", reply.status().raw_code()}, {"error", reply.status().message()}});
  }
  return ToJson(
      Value::Map{{"report", reply->report}, {"note", reply->note}, {"snapshot", reply->snapshot}});
}

}  // namespace autoscaler::daemon
