#include "daemon/web/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <ranges>

#include "status/status.h"
#include "status/waste.h"

namespace autoscaler::daemon {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

constexpr char kMetricPrefix[] = "autoscaler_";

// Gauges are built anew for each scrape, so those of a type that is gone do not linger.
class Gauges {
 public:
  void Add(const std::string& name, const char* help, auto amount,
           const prometheus::Labels& labels = {}) {
    prometheus::BuildGauge()
        .Name(kMetricPrefix + name)
        .Help(help)
        .Register(registry_)
        .Add(labels)
        .Increment(static_cast<double>(amount));
  }
  std::vector<prometheus::MetricFamily> Collect() const { return registry_.Collect(); }

 private:
  prometheus::Registry registry_;
};

void AddNodeTypeGauges(const status::Status& status, const status::TypeStatus& type,
                       Gauges& gauges) {
  const prometheus::Labels labels = {{"NodeType", type.name}};
  const auto pending = static_cast<double>(type.Pending());
  gauges.Add("active_nodes", "Nodes that have joined Ray", type.running, labels);
  gauges.Add("pending_nodes", "Nodes requested or starting", pending, labels);
  int64_t failed = 0;
  for (const Event& failure : status.failures) {
    if (failure.kind == EventKind::kUpdateFailed || failure.node_type != type.name) continue;
    if (status.updated_at - failure.at < kFailureIsRecentFor) failed += failure.count;
  }
  gauges.Add("recently_failed_nodes", "Nodes that failed to start in the last 30 minutes", failed,
             labels);
  gauges.Add("outdated_nodes", "Workers launched before their type was edited", type.outdated,
             labels);
  gauges.Add("back_off_seconds", "Time until the type may be launched again",
             type.backoff ? absl::ToDoubleSeconds(type.backoff->until - status.updated_at) : 0,
             labels);
  const bool is_family = type.offerings > 0;
  const double times = is_family ? 1 : pending * static_cast<double>(type.hosts_per_replica);
  for (const auto& [name, amount] : is_family ? type.pending_resources : type.resources) {
    gauges.Add("pending_resources", "Resources of the nodes that are pending",
               times * amount.ToDouble(), {{"resource", name.text()}});
  }
}

void AddClusterGauges(const status::Status& status, Gauges& gauges) {
  for (const auto& [name, usage] : status.usage) {
    gauges.Add("cluster_resources", "Resources of the nodes that have joined", usage.total,
               {{"resource", name}});
  }
  double workers = 0;
  double booting = 0;
  for (const status::NodeStatus& node : status.nodes) {
    workers += node.kind == status::NodeKind::kWorker ? 1 : 0;
    booting += node.state == Phase::kBooting ? 1 : 0;
  }
  gauges.Add("running_workers_nodes", "Worker machines that exist", workers);
  gauges.Add("updating_nodes", "Machines that exist but have not joined", booting);
  constexpr char kUnplacedHelp[] = "Requests and groups that no launch will serve";
  using enum UnplacedCause;
  for (const UnplacedCause cause : {kInfeasible, kLimit, kBudget, kBackOff, kNodeTooSmall}) {
    gauges.Add("unplaced_demand", kUnplacedHelp, 0, {{"cause", std::string(Name(cause))}});
  }
  for (const status::UnplacedStatus& entry : status.unplaced) {
    gauges.Add("unplaced_demand", kUnplacedHelp, entry.count,
               {{"cause", std::string(Name(entry.cause))}});
  }
  if (status.price_per_hour) {
    gauges.Add("price_per_hour_dollars", "What the machines of known price cost now",
               *status.price_per_hour);
  }
  if (status.spend) {
    gauges.Add("spend_dollars", "What the machines of known price have cost so far", *status.spend);
  }
  gauges.Add("unpriced_nodes", "Machines whose price is unknown", status.unpriced_nodes);
  constexpr char kHeldHelp[] = "1 while nothing can be launched, or removed";
  gauges.Add("held", kHeldHelp, !status.launch_hold.empty(), {{"action", "launch"}});
  gauges.Add("held", kHeldHelp, !status.removal_hold.empty(), {{"action", "removal"}});
  gauges.Add("config_valid", "0 while an edit of the config is refused",
             status.config_error.empty() ? 1 : 0);
}

void AddWasteGauges(const status::Status& status, Gauges& gauges) {
  // Each node is a series of its own.
  constexpr size_t kMostNodes = 20;
  if (status.ideal_price_per_hour) {
    gauges.Add("ideal_price_per_hour_dollars",
               "What the running work would cost on the cheapest fleet",
               *status.ideal_price_per_hour);
  }
  for (const status::NodeStatus* node :
       status::WastefulNodes(status) | std::views::take(kMostNodes)) {
    gauges.Add("wasted_per_hour_dollars",
               "What one of the most wasteful nodes costs above the ideal",
               *node->work->wasted_per_hour,
               {{"NodeType", node->node_type},
                {"instance_id", node->instance_id},
                {"kept_by", node->work->kept_by}});
  }
  gauges.Add("cordoned_nodes", "Nodes that new work is kept off",
             std::ranges::count(status.nodes, true, &status::NodeStatus::cordoned));
}

}  // namespace

struct Metrics::Tallies {
  prometheus::Counter& Counter(const std::string& name, const char* help) {
    return prometheus::BuildCounter()
        .Name(kMetricPrefix + name + "_total")
        .Help(help)
        .Register(registry)
        .Add({});
  }
  prometheus::Histogram& Histogram(const std::string& name, const char* help,
                                   const Buckets& buckets) {
    return prometheus::BuildHistogram()
        .Name(kMetricPrefix + name + "_seconds")
        .Help(help)
        .Register(registry)
        .Add({}, buckets);
  }

  prometheus::Registry registry;
  prometheus::Counter& started =
      Counter("started_nodes", "Nodes that were launched and have joined");
  prometheus::Counter& stopped = Counter("stopped_nodes", "Nodes removed");
  prometheus::Counter& moved = Counter("moved_actors", "Actors restarted on another node");
  prometheus::Counter& interrupted =
      Counter("interrupted_nodes", "Nodes for which the cloud gave notice");
  prometheus::Counter& not_created =
      Counter("failed_create_nodes", "Nodes that the provider refused");
  prometheus::Counter& launch_errors =
      Counter("node_launch_exceptions", "Launch calls that failed");
  prometheus::Counter& setups = Counter("successful_updates", "Node setups that succeeded");
  prometheus::Counter& failed_setups = Counter("failed_updates", "Node setups that failed");
  prometheus::Counter& config_errors =
      Counter("config_validation_exceptions", "Config edits refused");
  prometheus::Counter& drain_errors = Counter("drain_node_exceptions", "Drain calls that failed");
  const Buckets node_buckets = {5,   10,  20,  30,  45,  60,  90,   120,  180, 240,
                                300, 360, 480, 600, 720, 900, 1200, 1500, 1800};
  prometheus::Histogram& launch_time =
      Histogram("worker_create_node_time", "Time of a launch call", node_buckets);
  prometheus::Histogram& setup_time =
      Histogram("worker_update_time", "Time of a node's setup", node_buckets);
  prometheus::Histogram& round_time =
      Histogram("update_time", "Time of a round, from the poll on", {0.01, 0.1, 1, 10, 100, 1000});
  prometheus::Histogram& planning_time =
      Histogram("planning_time", "Time to reconcile and plan", {0.0001, 0.001, 0.01, 0.1, 1, 10});
};

Metrics::Metrics() : tallies_(std::make_unique<Tallies>()) {}

Metrics::~Metrics() = default;

void Metrics::Count(const Event& event) {
  const auto count = static_cast<double>(event.count);
  if (event.kind == EventKind::kJoined) tallies_->started.Increment(count);
  if (event.kind == EventKind::kTerminate) tallies_->stopped.Increment(count);
  if (event.kind == EventKind::kActorMoved) tallies_->moved.Increment(count);
  if (event.kind == EventKind::kInterruption) tallies_->interrupted.Increment(count);
  if (event.kind == EventKind::kLaunchFailed) tallies_->not_created.Increment(count);
}

void Metrics::CountConfigError() { tallies_->config_errors.Increment(); }

void Metrics::CountDrainError() { tallies_->drain_errors.Increment(); }

void Metrics::ObserveLaunchCall(absl::Duration time, bool ok) {
  if (ok) {
    tallies_->launch_time.Observe(absl::ToDoubleSeconds(time));
  } else {
    tallies_->launch_errors.Increment();
  }
}

void Metrics::ObserveSetup(absl::Duration time, bool ok) {
  (ok ? tallies_->setups : tallies_->failed_setups).Increment();
  if (ok) tallies_->setup_time.Observe(absl::ToDoubleSeconds(time));
}

void Metrics::ObserveRound(absl::Duration round_time, absl::Duration planning_time) {
  tallies_->round_time.Observe(absl::ToDoubleSeconds(round_time));
  tallies_->planning_time.Observe(absl::ToDoubleSeconds(planning_time));
}

std::string Metrics::Render(const status::Status& status) const {
  Gauges gauges;
  for (const status::TypeStatus& type : status.node_types) AddNodeTypeGauges(status, type, gauges);
  AddClusterGauges(status, gauges);
  AddWasteGauges(status, gauges);
  std::vector<prometheus::MetricFamily> families = gauges.Collect();
  std::ranges::move(tallies_->registry.Collect(), std::back_inserter(families));
  for (prometheus::MetricFamily& family : families) {
    for (prometheus::ClientMetric& metric : family.metric) {
      metric.label.push_back({"SessionName", status.gcs.session_name});
    }
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace autoscaler::daemon
