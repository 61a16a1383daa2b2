#include "providers/aws/aws_provider.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "model/labels.h"
#include "model/status_macros.h"
#include "providers/aws/catalog/family.h"
#include "providers/aws/catalog/instance_types.h"
#include "providers/aws/catalog/prices.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/launch/launch.h"
#include "providers/aws/launch_template.h"
#include "providers/aws/notices.h"
#include "providers/aws/setup/head_profile.h"
#include "providers/aws/setup/image.h"
#include "providers/aws/setup/key_pair.h"
#include "providers/aws/setup/network.h"
#include "providers/aws/setup/security_group.h"
#include "providers/aws/terminate.h"

namespace autoscaler::aws {
namespace {

class AwsProvider : public Provider {
 public:
  AwsProvider(ProviderContext context, Profile profile)
      : context_(std::move(context)), api_(context_.config["provider"], std::move(profile)) {}

  ProviderInfo Describe() const override {
    return {.name = "aws",
            .needs_bootstrap = true,
            .stops_instances = cluster_.KeepsStopped(),
            .listing_lag = absl::Seconds(
                cluster_.provider()["listing_lag_s"].AsDouble(absl::ToDoubleSeconds(kListingLag))),
            .minimum_billed_time = absl::Minutes(1)};
  }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    ASSIGN_OR_RETURN(
        std::vector<Ec2Instance> machines,
        FindMachines(cluster_, {Filter("instance-state-name", {"pending", "running"})}, deadline));
    if (context_.is_daemon) notices_.AddTo(cluster_, machines, deadline);
    std::vector<Instance> instances;
    instances.reserve(machines.size());
    for (Ec2Instance& machine : machines) instances.push_back(std::move(machine.instance));
    return instances;
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override {
    ASSIGN_OR_RETURN(const LaunchRequest exact, ForItsOffering(cluster_, request, deadline));
    std::unique_lock lock(mutex_);
    if (!launch_ended_.wait_until(lock, absl::ToChronoTime(deadline),
                                  [&] { return launching_.insert(request.request_id).second; })) {
      return ProviderError(ErrorKind::kOutcomeUnknown, "the same launch is still under way");
    }
    lock.unlock();
    absl::StatusOr<LaunchResult> result = LaunchMachines(cluster_, stopped_, exact, deadline);
    lock.lock();
    launching_.erase(request.request_id);
    launch_ended_.notify_all();
    return result;
  }

  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override {
    absl::Status status = TerminateMachines(cluster_, instance_ids, deadline);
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
