#include "status/status_json.h"

#include <cmath>

#include "support/clock.h"
#include "support/json.h"
#include "support/json_codec.h"

namespace autoscaler::status {

namespace {

constexpr int kStatusVersion = 1;

struct StatusFormat {
  static constexpr IfEmpty kOmit = IfEmpty::kOmit;
  static constexpr IfEmpty kNull = IfEmpty::kNull;

  static Value Encode(double number) { return number; }
  static void Decode(const Value& value, double& number) { number = value.AsDouble(); }
  static Value Encode(absl::Time time) {
    return static_cast<double>(absl::ToUnixMillis(ToWall(time))) / 1000;
  }
  static void Decode(const Value& value, absl::Time& time) {
    time = FromWall(absl::FromUnixMillis(std::llround(value.AsDouble() * 1000)));
  }
  static Value Encode(const Resources& resources) { return autoscaler::ToValue(resources); }
  static void Decode(const Value& value, Resources& resources) {
    resources = ResourcesFromValue(value);
  }

  static void Fields(DaemonStatus& daemon, auto field) {
    field("running", daemon.running);
    field("pid", daemon.pid);
    field("started_at", daemon.started_at);
    field("round_ms", daemon.round_ms);
    field("poll_interval_ms", daemon.poll_interval_ms);
    field("metrics_address", daemon.metrics_address, kNull);
    field("page_address", daemon.page_address, kNull);
  }
  static void Fields(GcsStatus& gcs, auto field) {
    field("address", gcs.address, kNull);
    field("session_name", gcs.session_name, kNull);
    field("connected", gcs.connected);
  }
  static void Fields(AutostopStatus& autostop, auto field) {
    field("after_s", autostop.after_s);
    field("at", autostop.at);
    field("kept_by", autostop.kept_by, kNull);
    field("has_begun", autostop.has_begun);
  }
  static void Fields(HeldEditStatus& edit, auto field) {
    field("until", edit.until);
    field("reason", edit.reason);
    field("busy_nodes", edit.busy_nodes);
  }
  static void Fields(Pause& pause, auto field) {
    field("removals_only", pause.removals_only);
    field("until", pause.until);
  }
  static void Fields(ScheduleStatus& schedule, auto field) {
    field("name", schedule.name);
    field("in_force", schedule.in_force);
    field("changes_at", schedule.changes_at);
    field("description", schedule.description);
  }
  static void Fields(BackoffStatus& backoff, auto field) {
    field("until", backoff.until);
    field("reason", backoff.reason);
  }
  static void Fields(TypeStatus& type, auto field) {
    field("name", type.name);
    field("min_workers", type.min_workers);
    field("max_workers", type.max_workers);
    field("spare_workers", type.spare_workers, kOmit);
    field("hosts_per_replica", type.hosts_per_replica);
    field("resources", type.resources);
    field("learned_resources", type.learned_resources);
    field("labels", type.labels);
    field("price_per_hour", type.price_per_hour);
    field("spec", type.spec, kNull);
    field("image", type.image, kOmit);
    field("roll_out_hold", type.roll_out_hold, kOmit);
    field("back_off", type.backoff);
    field("offering_back_offs", type.offering_backoffs, kOmit);
    field("launch_hold", type.launch_hold, kOmit);
    field("offerings", type.offerings, kOmit);
    field("lowest_price_per_hour", type.lowest_price_per_hour, kOmit);
    field("pending_resources", type.pending_resources, kOmit);
    field("requested", type.requested);
    field("booting", type.booting);
    field("running", type.running);
    field("idle", type.idle);
    field("draining", type.draining);
    field("terminating", type.terminating);
    field("outdated", type.outdated);
  }
  static void Fields(ResourceUsage& usage, auto field) {
    field("used", usage.used);
    field("total", usage.total);
  }
  static void Fields(Bundles& bundles, auto field) {
    field("resources", bundles.resources);
    field("count", bundles.count);
  }
  static void Fields(RequestStatus& request, auto field) {
    field("bundles", request.bundles);
    field("expires_at", request.expires_at);
  }
  static void Fields(DemandReason& reason, auto field) {
    field("count", reason.count);
    field("cause", reason.cause);
    field("reason", reason.text);
    field("node_type", reason.node_type, kOmit);
    field("lacks_price", reason.lacks_price, kOmit);
  }
  static void Fields(DemandStatus& demand, auto field) {
    field("kind", demand.kind);
    field("id", demand.id, kOmit);
    field("bundles", demand.bundles, kOmit);
    field("resources", demand.resources, kOmit);
    field("shape", demand.shape);
    field("count", demand.count);
    field("source", demand.source, kOmit);
    field("why", demand.why);
  }
  static void Fields(UnplacedStatus& unplaced, auto field) {
    field("kind", unplaced.kind);
    field("resources", unplaced.resources);
    field("shape", unplaced.shape);
    field("count", unplaced.count);
    field("cause", unplaced.cause);
    field("reason", unplaced.reason);
  }
  static void Fields(WorkStatus& work, auto field) {
    field("load", work.load);
    field("description", work.description);
    field("kept_by", work.kept_by, kOmit);
    field("kept_by_kind", work.kept_by_kind, kOmit);
    field("wasted_per_hour", work.wasted_per_hour, kOmit);
    field("obstacle", work.obstacle, kOmit);
  }
  static void Fields(NodeStatus& node, auto field) {
    field("instance_id", node.instance_id);
    field("node_type", node.node_type);
    field("offering", node.offering, kOmit);
    field("instance_type", node.instance_type, kOmit);
    field("zone", node.zone, kOmit);
    field("market", node.market, kOmit);
    field("kind", node.kind);
    field("state", node.state);
    field("since", node.since);
    field("ip", node.ip, kNull);
    field("other_ips", node.other_ips, kOmit);
    field("ray_node_ids", node.ray_node_ids, kOmit);
    field("price_per_hour", node.price_per_hour);
    field("work", node.work);
    field("cause", node.cause);
    field("reason", node.reason);
    field("removal", node.removal, kOmit);
    field("drain_deadline", node.drain_deadline, kOmit);
    field("cordoned", node.cordoned, kOmit);
    field("outdated", node.outdated, kOmit);
    field("spec", node.spec, kOmit);
    field("image", node.image, kOmit);
  }
  static void Fields(ReplacementStatus& replacement, auto field) {
    field("cause", replacement.cause);
    field("nodes", replacement.nodes);
    field("launch", replacement.launch);
    field("actors", replacement.actors);
    field("saving_per_hour", replacement.saving_per_hour);
    field("has_begun", replacement.has_begun);
    field("description", replacement.description);
    field("reason", replacement.reason);
    field("obstacle", replacement.obstacle, kNull);
  }
  static void Fields(Event& event, auto field) {
    field("at", event.at);
    field("event", event.kind);
    std::string severity = IsTrouble(event.kind) ? "warning" : "info";
    field("severity", severity);
    field("node_type", event.node_type, kNull);
    field("offering", event.offering, kOmit);
    field("instance_id", event.instance_id, kNull);
    field("count", event.count);
    field("message", event.message);
  }
  static void Fields(Status& status, auto field) {
    int version = kStatusVersion;
    field("version", version);
    field("cluster_name", status.cluster_name);
    field("provider", status.provider);
    field("read_only", status.read_only, kOmit);
    field("updated_at", status.updated_at);
    field("age_s", status.age_s, IfEmpty::kOmit);
    field("daemon", status.daemon);
    field("gcs", status.gcs);
    field("config_error", status.config_error, kNull);
    field("held_edit", status.held_edit);
    field("pause", status.pause, kOmit);
    field("schedules", status.schedules, kOmit);
    field("launch_hold", status.launch_hold, kNull);
    field("removal_hold", status.removal_hold, kNull);
    field("slow_plan", status.slow_plan, kOmit);
    field("price_per_hour", status.price_per_hour);
    field("ideal_price_per_hour", status.ideal_price_per_hour);
    field("unpriced_nodes", status.unpriced_nodes);
    field("max_price_per_hour", status.max_price_per_hour);
    field("spend", status.spend);
    field("node_types", status.node_types);
    field("quota_back_offs", status.quota_backoffs, kOmit);
    field("usage", status.usage);
    field("request", status.request);
    field("autostop", status.autostop, kOmit);
    field("notify_error", status.notify_error, kOmit);
    field("demand", status.demand);
    field("unplaced", status.unplaced);
    field("failures", status.failures);
    field("nodes", status.nodes);
    field("replacements", status.replacements);
    field("consolidation_limits", status.consolidation_limits, kOmit);
    field("events", status.events);
    field("advice", status.advice, kOmit);
  }
};

using StatusCodec = JsonCodec<StatusFormat>;

}  // namespace

Value ToValue(const Status& status) { return StatusCodec::Encode(status); }
std::string StatusJson(const Status& status) { return StatusCodec::Text(status); }
Value ToValue(const NodeStatus& node) { return StatusCodec::Encode(node); }
Value ToValue(const DemandStatus& demand) { return StatusCodec::Encode(demand); }
Value ToValue(const RequestStatus& request) { return StatusCodec::Encode(request); }
Value ToValue(const ReplacementStatus& replacement) { return StatusCodec::Encode(replacement); }
Value ToValue(const AutostopStatus& autostop) { return StatusCodec::Encode(autostop); }
Value ToValue(const Pause& pause) { return StatusCodec::Encode(pause); }
Value ToValue(const ScheduleStatus& schedule) { return StatusCodec::Encode(schedule); }
Value ToValue(const Event& event) { return StatusCodec::Encode(event); }

Status StatusFromValue(const Value& value) {
  Status status;
  StatusCodec::Decode(value, status);
  return status;
}

}  // namespace autoscaler::status
