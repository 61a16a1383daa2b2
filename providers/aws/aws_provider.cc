#include "providers/aws/aws_provider.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "config/cloud_account.h"
#include "config/machine_hash.h"
#include "model/labels.h"
#include "model/status_macros.h"
#include "providers/aws/architecture.h"
#include "providers/aws/bill.h"
#include "providers/aws/casualties.h"
#include "providers/aws/catalog/family.h"
#include "providers/aws/catalog/instance_types.h"
#include "providers/aws/catalog/prices.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/launch/launch.h"
#include "providers/aws/launch_template.h"
#include "providers/aws/notices.h"
#include "providers/aws/setup/chosen_subnets.h"
#include "providers/aws/setup/head_profile.h"
#include "providers/aws/setup/image.h"
#include "providers/aws/setup/key_pair.h"
#include "providers/aws/setup/network.h"
#include "providers/aws/setup/security_group.h"
#include "providers/aws/terminate.h"
#include "support/clock.h"

namespace autoscaler::aws {
namespace {

std::vector<Instance> InstancesOf(std::vector<Ec2Instance> machines) {
  std::vector<Instance> instances;
  instances.reserve(machines.size());
  for (Ec2Instance& machine : machines) instances.push_back(std::move(machine.instance));
  return instances;
}

// Adds the tags by which a later `up` or launch recognises the machine.
absl::StatusOr<LaunchRequest> WithOwnTags(const Value& config, LaunchRequest request) {
  if (IsForHead(request)) request.tags.merge(ChosenSubnetsTag(config));
  const absl::StatusOr<std::string> hash =
      config::MachineHash(config, request.node_type.name, request.node_type.node_config);
  if (!hash.ok()) return InvalidConfig(hash.status().message());
  request.tags.emplace(config::kMachineHashTag, *hash);
  return request;
}

class AwsProvider : public Provider, public config::CloudAccount {
 public:
  AwsProvider(ProviderContext context, Profile profile)
      : context_(std::move(context)), api_(context_.config["provider"], std::move(profile)) {}

  ProviderInfo Describe() const override {
    return {.name = "aws",
            .needs_bootstrap = true,
            .stops_instances = cluster_.KeepsStopped(),
            .listing_lag = cluster_.ListingLag(),
            .minimum_billed_time = absl::Minutes(1)};
  }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    ASSIGN_OR_RETURN(
        std::vector<Ec2Instance> machines,
        FindMachines(cluster_, {Filter("instance-state-name", {"pending", "running"})}, deadline));
    if (context_.is_daemon) notices_.AddTo(cluster_, machines, deadline);
    casualties_.AddTo(cluster_, machines, deadline);
    return InstancesOf(std::move(machines));
  }

  absl::StatusOr<std::vector<Instance>> ListWithInterrupted(absl::Time deadline) override {
    const Value states =
        Filter("instance-state-name", {"pending", "running", "stopping", "stopped"});
    ASSIGN_OR_RETURN(std::vector<Ec2Instance> machines, FindMachines(cluster_, {states}, deadline));
    std::erase_if(machines,
                  [](const Ec2Instance& one) { return !one.IsLive() && !one.IsInterrupted(); });
    for (Ec2Instance& machine : machines) {
      if (machine.IsLive()) continue;
      machine.instance.interruption = {absl::InfinitePast(), "EC2 has stopped this spot instance"};
    }
    return InstancesOf(std::move(machines));
  }

  config::Bill ListBilled(absl::Time deadline) override {
    return FindBilled(cluster_, survivors_, deadline);
  }

  absl::StatusOr<std::optional<std::string>> Architecture(const NodeType& type,
                                                          absl::Time deadline) override {
    return CheckedArchitecture(cluster_, type, deadline);
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override {
    ASSIGN_OR_RETURN(const LaunchRequest tagged, WithOwnTags(context_.config, request));
    ASSIGN_OR_RETURN(const LaunchRequest exact, ForItsOffering(cluster_, tagged, deadline));
    std::unique_lock lock(mutex_);
    if (!launch_ended_.wait_for(lock, TimeLeft(deadline),
                                [&] { return launching_.insert(request.request_id).second; })) {
      return ProviderError(ErrorKind::kOutcomeUnknown, "the same launch is still under way");
    }
    lock.unlock();
    absl::StatusOr<LaunchResult> result = LaunchMachines(cluster_, stopped_, exact, deadline);
    if (result.ok()) casualties_.Watch(result->instances);
    lock.lock();
    launching_.erase(request.request_id);
    launch_ended_.notify_all();
    return result;
  }

  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override {
    absl::Status status = TerminateMachines(cluster_, survivors_, instance_ids, deadline);
    casualties_.Forget(instance_ids);
    stopped_.Release(instance_ids);
    return status;
  }

  absl::Status SetTags(const std::string& instance_id, const Tags& tags,
                       absl::Time deadline) override {
    return TagMachines(api_, {instance_id}, TagList(tags), deadline);
  }

  absl::StatusOr<TypeFacts> DescribeType(const NodeType& type, absl::Time deadline) override {
    if (type.family) return DescribeFamily(cluster_, type, deadline);
    ASSIGN_OR_RETURN(const Value node_config, WithLaunchTemplate(api_, type.node_config, deadline));
    ASSIGN_OR_RETURN(const Value description,
                     DescribeInstanceType(api_, InstanceTypeOf(node_config), deadline));
    const bool is_head = type.name == context_.config["head_node_type"].AsString();
    const bool spot = AsksForSpot(node_config);
    TypeFacts facts{.resources = ResourcesOf(description, is_head),
                    .labels = {{kInstanceTypeLabel, InstanceTypeOf(node_config)},
                               {kMarketLabel, std::string(MarketLabelValue(spot))},
                               {kRegionLabel, api_.region()}},
                    .quota = QuotaOf(InstanceTypeOf(node_config), spot)};
    if (!type.price_per_hour) AddPrice(cluster_, node_config, deadline, facts);
    return facts;
  }

  absl::StatusOr<Preparation> Prepare(const Value& config, bool dry_run,
                                      absl::Time deadline) override {
    Setup setup{cluster_, dry_run, deadline, {.config = config}};
    for (const std::string& type : setup.TypeNames()) {
      absl::StatusOr<Value> complete = WithLaunchTemplate(api_, setup.NodeConfig(type), deadline);
      RETURN_IF_ERROR(WithContext(complete.status(), "node type " + type));
      setup.NodeConfig(type) = *std::move(complete);
    }
    RETURN_IF_ERROR(CheckOwnKey(setup));
    ASSIGN_OR_RETURN(const VpcByType vpcs, ChooseSubnets(setup));
    RETURN_IF_ERROR(ChooseImages(setup));
    // Only from here on is anything created, so a mistake in the file leaves nothing behind.
    RETURN_IF_ERROR(EnsureHeadProfile(setup));
    RETURN_IF_ERROR(EnsureKeyPair(setup));
    RETURN_IF_ERROR(EnsureSecurityGroup(setup, vpcs));
    RETURN_IF_ERROR(RecordChosenSubnets(setup));
    return std::move(setup.result);
  }

 private:
  const ProviderContext context_;
  Api api_;
  LookupCache prices_{context_.state_dir / "aws-prices"};
  LookupCache catalog_{context_.state_dir / "aws-catalog"};
  const Cluster cluster_{context_, api_, prices_, catalog_};
  StoppedMachines stopped_;
  Notices notices_;
  Casualties casualties_;
  SurvivingDisks survivors_;

  std::mutex mutex_;
  std::condition_variable launch_ended_;
  std::set<std::string> launching_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context) {
  // The region becomes part of a host name.
  const std::string region = context.config["provider"]["region"].AsString();
  const auto is_plain = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
  };
  if (region.empty() || !std::ranges::all_of(region, is_plain)) {
    return InvalidConfig("provider.region must name a region, such as us-west-2");
  }
  ASSIGN_OR_RETURN(Profile profile, LoadProfile());
  return std::make_unique<AwsProvider>(context, std::move(profile));
}

}  // namespace autoscaler::aws
