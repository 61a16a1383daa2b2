#include "tests/unit/reconciler/scenario.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace autoscaler::reconciler {

Scenario::Scenario() {
  settings_.cluster_name = "test";
  policy_ = {.head_node_type = "head", .max_workers = 100};
  Type("head") = {.name = "head", .resources = {{"CPU", 0}}};
  Type("cpu").resources = {{"CPU", 4}};
  ray_.session_name = "first";
  AddInstance("head", "head").tags[tag::kNodeKind] = tag::kHead;
  Join("head", {{"node:__internal_head__", 1}});
}

NodeType& Scenario::Type(const std::string& name) {
  auto& types = policy_.node_types;
  const auto place = std::ranges::lower_bound(types, name, {}, &NodeType::name);
  if (place != types.end() && place->name == name) return *place;
  return *types.insert(place, {.name = name, .max_workers = 100, .idle_timeout = absl::Minutes(1)});
}

void Scenario::ReloadPolicy() { Deliver(PolicyLoaded{policy_}); }

void Scenario::Restart() {
  settings_.run_id = absl::StrCat("run", ++serial_);
  reconciler_.emplace(settings_, PolicyLoaded{policy_}, saved_, now_);
}

void Scenario::Run(absl::Duration duration) {
  if (!reconciler_) Restart();
  for (const absl::Time end = now_ + duration; now_ < end;) {
    now_ += absl::Seconds(1);
    SnapshotTaken snapshot{now_, ray_, other_autoscaler_};
    if (!gcs_error_.ok()) snapshot.snapshot = gcs_error_;
    ListingTaken listing{now_, std::vector<Instance>()};
    for (const auto& [id, instance] : cloud_) {
      if (!unlisted_.contains(id)) listing.instances->push_back(instance);
    }
    if (!listing_error_.ok()) listing.instances = listing_error_;
    Settle({std::move(snapshot), TakeSurvey(), std::move(listing)});
  }
}

SurveyTaken Scenario::TakeSurvey() {
  Survey survey{.deployments = deployments_};
  for (const std::string& id : RayletsToSurvey(state(), now_)) {
    const auto raylet = std::ranges::find(ray_.nodes, id, &RayNode::node_id);
    if (raylet == ray_.nodes.end()) continue;
    const bool is_known =
        raylet->status == NodeStatus::kIdle || occupants_.contains(raylet->instance_id);
    survey.raylets[id] = absl::UnavailableError("no answer");
    if (is_known && !silent_raylets_.contains(raylet->instance_id)) {
      survey.raylets[id] = occupants_.contains(raylet->instance_id)
                               ? occupants_.at(raylet->instance_id)
                               : std::vector<Occupant>();
    }
  }
  return {now_, std::move(survey)};
}

void Scenario::Deliver(Input input) { Settle({std::move(input)}); }

void Scenario::Settle(std::vector<Input> inputs) {
  while (!inputs.empty()) {
    const StepResult result = reconciler_->Step(std::exchange(inputs, {}), now_);
    for (const Event& event : result.events) absl::StrAppend(&log_, event.message, "\n");
    for (const Command& command : result.commands) {
      auto answer = std::visit([&](const auto& chosen) { return Execute(chosen); }, command);
      if (answer) inputs.push_back(*std::move(answer));
    }
  }
}

std::optional<Input> Scenario::Execute(const Save& save) {
  if (save_error_.ok()) saved_ = save.records;
  return SaveFinished{save_error_};
}

std::optional<Input> Scenario::Execute(const Launch& launch) {
  const LaunchRequest& request = launch.request;
  EXPECT_THAT(saved_->launches,
              ::testing::Contains(::testing::Field(&LaunchRecord::request_id, request.request_id)));
  launch_calls_.push_back(request);
  if (hang_launches_) return std::nullopt;
  const absl::Status error = launch_errors_[request.node_type.name];
  LaunchResult result;
  const int64_t count = std::min(request.count, capacity_.value_or(request.count));
  if (count < request.count) result.shortfall = ProviderError(ErrorKind::kNoCapacity, "few left");
  for (int64_t i = 0; i < count && KindOf(error) == ErrorKind::kOutcomeUnknown; ++i) {
    Instance& instance =
        AddInstance(absl::StrCat(request.request_id, ".", i), request.node_type.name);
    instance.tags = request.tags;
    result.instances.push_back(instance);
  }
  if (!error.ok()) return LaunchFinished{request.request_id, error};
  return LaunchFinished{request.request_id, std::move(result)};
}

std::optional<Input> Scenario::Execute(const reconciler::SetUpNode& setup) {
  setups_.push_back(setup);
  return std::nullopt;
}

std::optional<Input> Scenario::Execute(const Drain& drain) {
  drains_.push_back(drain);
  if (hold_drains_) return std::nullopt;
  RayNode& raylet = *std::ranges::find(ray_.nodes, drain.request.node_id, &RayNode::node_id);
  const bool is_idle = raylet.status == NodeStatus::kIdle;
  const bool accepted = is_idle || drain.request.kind == DrainKind::kForced;
  if (accepted) {
    raylet.status = is_idle && raylets_exit_ ? NodeStatus::kDead : NodeStatus::kDraining;
  }
  return DrainFinished{drain.instance_id, raylet.node_id, DrainReply{accepted, "it is busy"}};
}

std::optional<Input> Scenario::Execute(const RestartActor& restart) {
  restarted_.push_back(restart.actor_id);
  for (auto& [id, occupants] : occupants_) {
    std::erase_if(occupants, [&](const Occupant& one) { return one.id == restart.actor_id; });
  }
  return RestartFinished{restart.actor_id};
}

std::optional<Input> Scenario::Execute(const Terminate& terminate) {
  absl::Status status;
  for (const std::string& id : terminate.instance_ids) {
    if (unterminable_.contains(id)) {
      status = ProviderError(ErrorKind::kDenied, "protected");
      continue;
    }
    terminated_.push_back(id);
    cloud_.erase(id);
    for (RayNode& raylet : ray_.nodes) {
      if (raylet.instance_id == id) raylet.status = NodeStatus::kDead;
    }
  }
  return TerminateFinished{terminate.instance_ids, status};
}

std::optional<Input> Scenario::Execute(const PlanInBackground& plan) {
  plans_.push_back(plan);
  return std::nullopt;
}

void Scenario::Demand(const Resources& shape, int64_t count) {
  ray_.demand.requests.clear();
  if (count > 0) ray_.demand.requests.push_back({.shape = {.resources = shape}, .count = count});
}

Instance& Scenario::AddInstance(const std::string& id, const std::string& type) {
  return cloud_[id] = {.id = id,
                       .tags = LaunchTags("test", tag::kWorker, type, "earlier"),
                       .running = true,
                       .hosts = {{.internal_ip = "ip-" + id}}};
}

RayNode& Scenario::Join(const std::string& id, const Resources& total) {
  return ray_.nodes.emplace_back(RayNode{.node_id = absl::StrCat("raylet", ++serial_),
                                         .instance_id = id,
                                         .node_type = std::string(cloud_.at(id).NodeTypeName()),
                                         .ip = std::string(cloud_.at(id).InternalIp()),
                                         .total = total});
}

RayNode& Scenario::AddWorker(const std::string& id, const std::string& type) {
  AddInstance(id, type);
  return Join(id);
}

void Scenario::JoinAll(const Resources& total) {
  for (const auto& [id, instance] : cloud_) {
    if (std::ranges::count(ray_.nodes, id, &RayNode::instance_id) == 0) Join(id, total);
  }
}

RayNode& Scenario::Raylet(const std::string& id) {
  return *std::ranges::find(ray_.nodes.rbegin(), ray_.nodes.rend(), id, &RayNode::instance_id);
}

void Scenario::MakeIdle(const std::string& id) {
  RayNode& raylet = Raylet(id);
  raylet.status = NodeStatus::kIdle;
  raylet.idle_for = absl::Hours(1);
  raylet.available = raylet.total;
}

int Scenario::Workers(const std::string& type) const {
  return static_cast<int>(std::ranges::count_if(
      cloud_, [&](const auto& entry) { return entry.second.NodeTypeName() == type; }));
}

}  // namespace autoscaler::reconciler
