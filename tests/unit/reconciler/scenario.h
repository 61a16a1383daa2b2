#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "reconciler/reconciler.h"

namespace autoscaler::reconciler {

// A reconciler and a world that moves only when the test says so. Commands are carried out at
// once, unless one of the switches says otherwise. The type "cpu" has 4 CPUs.
class Scenario : public ::testing::Test {
 protected:
  Scenario();

  NodeType& Type(const std::string& name);
  void ReloadPolicy();
  // As after a kill: with the records of the last good save.
  void Restart();
  // One snapshot, one survey and one listing a second.
  void Run(absl::Duration duration = absl::Seconds(1));
  void Deliver(Input input);

  void Demand(const Resources& shape, int64_t count);
  // An instance of our cluster that the reconciler did not launch.
  Instance& AddInstance(const std::string& id, const std::string& type);
  // Starts a raylet on the instance, busy.
  RayNode& Join(const std::string& id, const Resources& total = {{"CPU", 4}});
  RayNode& AddWorker(const std::string& id, const std::string& type = "cpu");
  void JoinAll(const Resources& total = {{"CPU", 4}});
  // The newest raylet of the instance.
  RayNode& Raylet(const std::string& id);
  void MakeIdle(const std::string& id);

  int Workers(const std::string& type = "cpu") const;
  // The messages of all notices so far, a line each.
  const std::string& Log() const { return log_; }
  const State& state() const { return reconciler_->state(); }

  Settings settings_;
  Policy policy_;
  absl::Time now_ = absl::FromUnixSeconds(1'000'000);
  Snapshot ray_;
  std::map<std::string, Instance> cloud_;
  // What surveys find, by instance id. A busy raylet that has no entry does not answer.
  std::map<std::string, std::vector<Occupant>> occupants_;
  std::set<std::string> silent_raylets_;
  std::map<std::string, ServeReplicas> deployments_;
  std::optional<Records> saved_ = Records();

  absl::Status gcs_error_;
  absl::Status listing_error_;
  absl::Status save_error_;
  std::string other_autoscaler_;
  std::set<std::string> unlisted_;
  std::set<std::string> unterminable_;
  // By type. With kOutcomeUnknown, the instances are launched all the same.
  std::map<std::string, absl::Status> launch_errors_;
  std::optional<int64_t> capacity_;
  bool hang_launches_ = false;
  bool hold_drains_ = false;
  bool raylets_exit_ = true;

  std::vector<LaunchRequest> launch_calls_;
  std::vector<reconciler::SetUpNode> setups_;
  std::vector<Drain> drains_;
  std::vector<std::string> restarted_;
  std::vector<std::string> terminated_;
  // These are never answered unless the test does it.
  std::vector<PlanInBackground> plans_;

 private:
  void Settle(std::vector<Input> inputs);
  SurveyTaken TakeSurvey();
  std::optional<Input> Execute(const Save& save);
  std::optional<Input> Execute(const Launch& launch);
  std::optional<Input> Execute(const reconciler::SetUpNode& setup);
  std::optional<Input> Execute(const Drain& drain);
  std::optional<Input> Execute(const RestartActor& restart);
  std::optional<Input> Execute(const Terminate& terminate);
  std::optional<Input> Execute(const PlanInBackground& plan);

  std::optional<Reconciler> reconciler_;
  int serial_ = 0;
  std::string log_;
};

}  // namespace autoscaler::reconciler
