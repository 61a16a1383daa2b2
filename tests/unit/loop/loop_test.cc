#include "loop/loop.h"

#include <gmock/gmock.h>

#include <deque>

#include "autoscaler/provider_error.h"
#include "config/provider_descriptor.h"
#include "config/yaml.h"

namespace autoscaler::loop {

namespace {

using ::testing::HasSubstr;

struct Cloud {
  std::optional<double> price = 2;
  absl::Status listing_error;
  int listings = 0;
};

// Lists one instance, named after its region, and knows every type but "unknowable".
class RegionalProvider : public Provider {
 public:
  RegionalProvider(Value section, Cloud& cloud) : section_(std::move(section)), cloud_(cloud) {}

  ProviderInfo Describe() const override {
    return {.listing_lag = absl::Seconds(section_["listing_lag_s"].AsInt()),
            .listing_interval = absl::InfiniteDuration()};
  }
  absl::StatusOr<std::vector<Instance>> List(absl::Time /*deadline*/) override {
    ++cloud_.listings;
    if (!cloud_.listing_error.ok()) return cloud_.listing_error;
    return std::vector<Instance>{{.id = "i-" + section_["region"].AsString()}};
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
    return TypeFacts{.resources = {{"CPU", 8}, {"GPU", 1}}, .price_per_hour = cloud_.price};
  }

 private:
  const Value section_;
  Cloud& cloud_;
};

// A loop whose calls are made at once, in order, but for lookups that are held back.
class LoopTest : public ::testing::Test, public Environment {
 protected:
  LoopTest() {
    config::RegisterProviders({{.type = "regional", .fills_in_resources = config::ForAnyMachine}});
  }

  void Run(absl::Duration duration = absl::Seconds(4)) {
    if (!loop_) {
      const ConfigPtr config = *LoadConfig();
      loop_.emplace(*this, observer_, reconciler::Settings(),
                    ConfigSource::Accepted{config, *MakeProvider(*config)}, Records());
    }
    for (const absl::Time end = now_ + duration; now_ < end; now_ += absl::Seconds(1)) {
      loop_->Poll();
      if (!holds_lookups_)
        std::ranges::move(std::exchange(lookups_, {}), std::back_inserter(calls_));
      for (const Call& call : std::exchange(calls_, {})) call()();
      loop_->Step();
    }
  }

  const reconciler::State& state() const { return loop_->reconciler().state(); }
  const NodeType& Type(const char* name) const { return *state().policy.FindType(name); }

  absl::Time Now() const override { return now_; }
  void Submit(Lane lane, Call call) override {
    (lane == Lane::kLookup ? lookups_ : calls_).push_back(std::move(call));
  }
  absl::StatusOr<std::shared_ptr<Gcs>> Connect(const Instance* /*head*/,
                                               const config::ClusterConfig& /*config*/) override {
    return absl::NotFoundError("no head");
  }
  absl::StatusOr<ConfigPtr> LoadConfig() override {
    absl::StatusOr<config::ClusterConfig> config = config::ResolveConfig(file_);
    if (!config.ok()) return config.status();
    return std::make_shared<const config::ClusterConfig>(*std::move(config));
  }
  absl::StatusOr<std::shared_ptr<Provider>> MakeProvider(
      const config::ClusterConfig& config) override {
    return std::make_shared<RegionalProvider>(config.resolved["provider"], cloud_);
  }
  absl::Status Save(const Records& /*records*/) override { return absl::OkStatus(); }
  absl::Status SetUpWorker(const SetupJob& /*job*/) override { return absl::OkStatus(); }
  absl::Status UpdateWorker(const SetupJob& /*job*/) override { return absl::OkStatus(); }

  absl::Time now_ = absl::FromUnixSeconds(1'000'000);
  Cloud cloud_;
  Value file_ = *config::ParseYaml(R"(
cluster_name: edits
provider: {type: regional, region: north}
max_workers: 2
head_node_type: known
available_node_types:
  known: {resources: {CPU: 4}, node_config: {}}
  unknowable: {resources: {}, node_config: {}}
)");
  bool holds_lookups_ = false;
  std::deque<Call> lookups_;
  std::deque<Call> calls_;
  Observer observer_;
  std::optional<Loop> loop_;
};

TEST_F(LoopTest, TheProviderFillsGapsAndMayFailTo) {
  Run();
  EXPECT_EQ(Type("known").resources, (Resources{{"CPU", 4}, {"GPU", 1}}));
  EXPECT_EQ(Type("known").price_per_hour, 2);
  EXPECT_FALSE(Type("known").undescribed);
  EXPECT_TRUE(Type("unknowable").undescribed);
  EXPECT_FALSE(state().awaits_type_facts);
}

TEST_F(LoopTest, AListingIsLeftOutOnlyIfItIsTheSettledOne) {
  RegionalProvider north(Value::Map{{"region", "north"}}, cloud_);
  RegionalProvider south(Value::Map{{"region", "south"}}, cloud_);
  const reconciler::ListingTaken first = List(north, /*settled=*/0, now_);
  EXPECT_EQ(first.instances->size(), 1);
  EXPECT_TRUE(List(north, first.version, now_).is_unchanged);
  EXPECT_EQ(List(south, first.version, now_).instances->size(), 1);
  cloud_.listing_error = absl::UnavailableError("down");
  EXPECT_FALSE(List(north, first.version, now_).instances.ok());
}

TEST_F(LoopTest, PricesAreFollowedAndOutliveAFailedLookup) {
  Run();
  for (const std::optional<double> price : {std::optional(3.0), std::optional<double>()}) {
    cloud_.price = price;
    now_ += absl::Hours(2);
    Run();
    EXPECT_EQ(Type("known").price_per_hour, 3);
  }
}

TEST_F(LoopTest, APriceOutlivesAnEditOfTheProviderAndARenameWhileLookupsFail) {
  Run();
  cloud_.price.reset();
  file_.Edit("provider").Set("uploaded_files", "new");
  Run();
  EXPECT_EQ(Type("known").price_per_hour, 2);

  Value& types = file_.Edit("available_node_types");
  types.Set("renamed", Value(types["known"]));
  types.Erase("known");
  file_.Set("head_node_type", "renamed");
  Run();
  EXPECT_EQ(Type("renamed").price_per_hour, 2);

  file_.Edit("available_node_types").Edit("renamed").Edit("node_config").Set("size", "larger");
  Run();
  EXPECT_EQ(Type("renamed").price_per_hour, std::nullopt);
}

TEST_F(LoopTest, SlowLookupsRunTogetherAndHoldLaunchesOnlyBriefly) {
  holds_lookups_ = true;
  Run();
  EXPECT_EQ(lookups_.size(), 2);
  EXPECT_TRUE(state().awaits_type_facts);
  Run(absl::Seconds(20));
  EXPECT_FALSE(state().awaits_type_facts);
  EXPECT_TRUE(Type("known").undescribed);
  holds_lookups_ = false;
  Run();
  EXPECT_EQ(Type("known").price_per_hour, 2);
}

TEST_F(LoopTest, AnEditCountsOnceItReadsTheSameTwice) {
  Run();
  file_.Set("max_workers", 5);
  Run(absl::Seconds(1));
  EXPECT_EQ(state().policy.max_workers, 2);
  Run(absl::Seconds(1));
  EXPECT_EQ(state().policy.max_workers, 5);
}

TEST_F(LoopTest, AnInvalidEditLeavesTheLastGoodConfig) {
  Run();
  file_.Set("max_workers", -1);
  Run();
  EXPECT_THAT(loop_->facts().config_error, HasSubstr("negative"));
  EXPECT_EQ(state().policy.max_workers, 2);
  file_.Set("max_workers", 2);
  Run();
  EXPECT_EQ(loop_->facts().config_error, "");
}

TEST_F(LoopTest, AReloadReachesTheProviderUnlessItOnlySteersScaling) {
  Run();
  const std::shared_ptr<Provider> first = loop_->active()->provider;
  file_.Set("max_workers", 5);
  Run();
  EXPECT_EQ(loop_->active()->provider, first);
  file_.Edit("auth").Set("ssh_user", "other");
  Run();
  EXPECT_NE(loop_->active()->provider, first);
  file_.Edit("provider").Set("listing_lag_s", 7);
  Run();
  EXPECT_EQ(state().settings.provider.listing_lag, absl::Seconds(7));
}

TEST_F(LoopTest, AnEditThatWouldLoseMachinesIsRefusedAfterOneLook) {
  Run();
  cloud_.listings = 0;
  file_.Edit("provider").Set("region", "south");
  Run(absl::Minutes(2));
  EXPECT_THAT(loop_->facts().config_error, HasSubstr("lose track of i-north"));
  EXPECT_EQ(cloud_.listings, 2);
  file_.Set("cluster_name", "other");
  Run();
  EXPECT_THAT(loop_->facts().config_error, HasSubstr("cannot change"));
}

TEST_F(LoopTest, AnEditThatCouldNotBeCheckedIsTriedAgainAtGrowingPauses) {
  Run();
  cloud_ = {.listing_error = ProviderError(ErrorKind::kTransient, "throttled")};
  file_.Edit("provider").Set("listing_lag_s", 7);
  Run(absl::Minutes(1));
  EXPECT_EQ(cloud_.listings, 5);
  cloud_.listing_error = absl::OkStatus();
  Run(absl::Minutes(1));
  EXPECT_EQ(state().settings.provider.listing_lag, absl::Seconds(7));
}

TEST(PollInterval, GrowsWithTheSizeAndTheTimeOfAReply) {
  EXPECT_EQ(PollInterval(2'000, absl::Milliseconds(1)), absl::Milliseconds(100));
  EXPECT_EQ(PollInterval(500'000, absl::Milliseconds(1)), absl::Seconds(1));
  EXPECT_EQ(PollInterval(2'000, absl::Milliseconds(500)), absl::Seconds(2));
  EXPECT_EQ(PollInterval(50'000'000, absl::Seconds(9)), absl::Seconds(5));
}

}  // namespace

}  // namespace autoscaler::loop
