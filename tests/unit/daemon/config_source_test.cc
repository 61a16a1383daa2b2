#include "daemon/config_source.h"

#include <latch>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "config/yaml.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/looked_up_prices.h"

namespace autoscaler::daemon {
namespace {

using ::testing::HasSubstr;

// Lists one instance, named after its region, and knows every type but "unknowable".
class RegionalProvider : public Provider {
 public:
  RegionalProvider(std::string region, const std::optional<double>& price)
      : region_(std::move(region)), price_(price) {}

  ProviderInfo Describe() const override { return {}; }
  absl::StatusOr<std::vector<Instance>> List(absl::Time /*deadline*/) override {
    return std::vector<Instance>{{.id = "i-" + region_}};
  }
  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& /*request*/,
                                      absl::Time /*deadline*/) override {
    return ProviderError(ErrorKind::kDenied, "read only");
  }
  absl::Status Terminate(const std::vector<std::string>& /*ids*/,
                         absl::Time /*deadline*/) override {
    return ProviderError(ErrorKind::kDenied, "read only");
  }
  absl::StatusOr<TypeFacts> DescribeType(const NodeType& type, absl::Time /*deadline*/) override {
    if (type.name == "unknowable") return ProviderError(ErrorKind::kDenied, "no permission");
    return TypeFacts{.resources = {{"CPU", 8}, {"GPU", 1}}, .price_per_hour = price_};
  }

 private:
  std::string region_;
  const std::optional<double>& price_;
};

class ConfigEdits : public ::testing::Test {
 protected:
  absl::StatusOr<std::shared_ptr<const Deployment>> RefreshTwice() {
    source_.Refresh(now_).IgnoreError();
    return source_.Refresh(now_);
  }

  absl::Time now_ = absl::Now();
  std::optional<double> price_ = 2;
  Value file_ = *config::ParseYaml(R"(
cluster_name: edits
provider: {type: sandbox, region: north}
max_workers: 2
head_node_type: known
available_node_types:
  known: {resources: {CPU: 4}, node_config: {}}
  unknowable: {resources: {}, node_config: {}}
)");
  const Options options_{.load_config = [this] { return config::ResolveConfig(file_); },
                         .make_provider =
                             [this](const ProviderContext& context) {
                               return std::make_unique<RegionalProvider>(
                                   context.config["provider"]["region"].AsString(), price_);
                             }};
  ConfigSource source_{options_, *options_.load_config(), absl::Hours(1)};
  const std::shared_ptr<const Deployment> first_ = *source_.Start();
};

TEST_F(ConfigEdits, TheProviderFillsGapsAndMayFailTo) {
  const Policy& policy = first_->config.policy;
  EXPECT_EQ(policy.FindType("known")->resources, (Resources{{"CPU", 4}, {"GPU", 1}}));
  EXPECT_EQ(policy.FindType("known")->price_per_hour, 2);
  EXPECT_FALSE(policy.FindType("unknowable")->HasKnownResources());
  EXPECT_TRUE(policy.FindType("unknowable")->undescribed);
  EXPECT_FALSE(policy.FindType("known")->undescribed);
  EXPECT_FALSE(first_->awaits_type_facts);
}

TEST_F(ConfigEdits, PricesAreFollowedAndOutliveAFailedLookup) {
  const auto price_later = [&] {
    now_ += absl::Hours(2);
    return (*source_.Refresh(now_))->config.policy.FindType("known")->price_per_hour;
  };
  price_ = 3;
  EXPECT_EQ(price_later(), 3);
  price_.reset();
  EXPECT_EQ(price_later(), 3);
}

TEST_F(ConfigEdits, APriceOutlivesAnEditOfTheProviderAndARenameWhileLookupsFail) {
  price_.reset();
  file_.Edit("provider").Set("uploaded_files", "new");
  EXPECT_EQ((*RefreshTwice())->config.policy.FindType("known")->price_per_hour, 2);
  Value& types = file_.Edit("available_node_types");
  types.Set("renamed", Value(types["known"]));
  types.Erase("known");
  file_.Set("head_node_type", "renamed");
  EXPECT_EQ((*RefreshTwice())->config.policy.FindType("renamed")->price_per_hour, 2);
  file_.Edit("available_node_types").Edit("renamed").Edit("node_config").Set("size", "larger");
  EXPECT_EQ((*RefreshTwice())->config.policy.FindType("renamed")->price_per_hour, std::nullopt);
}

TEST_F(ConfigEdits, APriceFromUpStandsInOnlyForTheSameMachineAndAFailedLookup) {
  for (const NodeType& type : first_->config.policy.node_types) {
    AddLookedUpPrice(type, 7, file_.Edit("provider").Edit(kLookedUpPricesKey));
  }
  const auto price_of = [&](const char* type) {
    return (*RefreshTwice())->config.policy.FindType(type)->price_per_hour;
  };
  EXPECT_EQ(price_of("known"), 2);
  EXPECT_EQ(price_of("unknowable"), 7);
  file_.Edit("available_node_types").Edit("unknowable").Edit("node_config").Set("size", "larger");
  EXPECT_EQ(price_of("unknowable"), std::nullopt);
}

// Answers only once it has been asked about both types, and has been let go.
class SlowProvider final : public RegionalProvider {
 public:
  using RegionalProvider::RegionalProvider;

  absl::StatusOr<TypeFacts> DescribeType(const NodeType& type, absl::Time deadline) override {
    both_asked.count_down();
    let_go.WaitForNotification();
    return RegionalProvider::DescribeType(type, deadline);
  }

  std::latch both_asked{2};
  absl::Notification let_go;
};

TEST_F(ConfigEdits, SlowLookupsRunTogetherAndHoldLaunchesOnlyBriefly) {
  Options options = options_;
  options.make_provider = [this](const ProviderContext&) {
    return std::make_unique<SlowProvider>("north", price_);
  };
  ConfigSource source(options, *options.load_config(), absl::ZeroDuration());
  std::shared_ptr<const Deployment> deployment = *source.Start();
  EXPECT_TRUE(deployment->awaits_type_facts);
  auto& provider = static_cast<SlowProvider&>(*deployment->provider);
  provider.both_asked.wait();

  deployment = *source.Refresh(absl::Now() + absl::Seconds(20));
  EXPECT_FALSE(deployment->awaits_type_facts);
  EXPECT_TRUE(deployment->config.policy.FindType("known")->undescribed);

  provider.let_go.Notify();
  ASSERT_TRUE(source.Stop(absl::InfiniteFuture()));
  EXPECT_EQ((*source.Refresh(now_))->config.policy.FindType("known")->price_per_hour, 2);
}

TEST_F(ConfigEdits, AnEditCountsOnceItReadsTheSameTwice) {
  file_.Set("max_workers", 5);
  EXPECT_EQ(*source_.Refresh(now_), first_);
  EXPECT_EQ((*source_.Refresh(now_))->config.policy.max_workers, 5);
}

TEST_F(ConfigEdits, AnInvalidEditLeavesTheLastGoodConfig) {
  file_.Set("max_workers", -1);
  EXPECT_FALSE(RefreshTwice().ok());
  file_.Set("max_workers", 2);
  EXPECT_EQ(*RefreshTwice(), first_);
}

TEST_F(ConfigEdits, AnEditThatWouldLoseMachinesIsRefused) {
  file_.Edit("provider").Set("region", "south");
  EXPECT_THAT(std::string(RefreshTwice().status().message()), HasSubstr("lose track of i-north"));
  file_.Set("cluster_name", "other");
  EXPECT_THAT(std::string(RefreshTwice().status().message()), HasSubstr("cannot change"));
}

}  // namespace
}  // namespace autoscaler::daemon
