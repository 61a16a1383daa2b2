#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "providers/plugin_host/plugin_provider.h"
#include "support/digest.h"

namespace autoscaler::plugin {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

absl::Time Patiently() { return absl::Now() + absl::Minutes(2); }

template <typename Condition>
bool Eventually(const Condition& condition) {
  const absl::Time deadline = Patiently();
  while (!condition()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(20));
  }
  return true;
}

std::string MessageOf(const absl::Status& error) { return std::string(error.message()); }

LaunchRequest Workers(int64_t count, const std::string& id = "r1") {
  return {.request_id = id,
          .node_type = {.name = "cpu"},
          .count = count,
          .tags = LaunchTags("demo", tag::kWorker, "cpu", id)};
}

class PluginHostTest : public ::testing::Test {
 protected:
  PluginHostTest() { std::filesystem::create_directories(folder_ / "cloud"); }
  ~PluginHostTest() override {
    provider_.reset();
    std::filesystem::remove_all(folder_);
  }

  absl::Status Open(Value command, Value hang_timeout_s = {}) {
    const Value::Map section = {{"command", std::move(command)},
                                {"folder", (folder_ / "cloud").string()},
                                {"hang_timeout_s", std::move(hang_timeout_s)}};
    auto made = MakePluginProvider({.cluster_name = "demo",
                                    .config = Value::Map{{"provider", section}},
                                    .state_dir = folder_,
                                    .log = [this](absl::string_view line) {
                                      const std::lock_guard lock(mutex_);
                                      log_.emplace_back(line);
                                    }});
    if (!made.ok()) return made.status();
    provider_ = *std::move(made);
    return absl::OkStatus();
  }

  absl::Status OpenWith(const std::string& fault, Value hang_timeout_s = {}) {
    Touch("armed");
    return Open(Value::List{FAULTY_PLUGIN, fault}, std::move(hang_timeout_s));
  }

  void Touch(const std::string& name) const { std::ofstream(folder_ / name).flush(); }

  pid_t PluginPid() { return std::stoi(provider_->DescribeType({}, Patiently())->warnings.at(0)); }

  std::vector<std::string> Log() {
    const std::lock_guard lock(mutex_);
    return log_;
  }

  const std::filesystem::path folder_ = std::filesystem::temp_directory_path() / RandomHex(8);
  std::mutex mutex_;
  std::vector<std::string> log_;
  std::unique_ptr<Provider> provider_;
};

TEST_F(PluginHostTest, CarriesValuesBothWays) {
  ASSERT_EQ(OpenWith("none"), absl::OkStatus());
  EXPECT_EQ(provider_->Describe().name, "faulty");
  EXPECT_EQ(provider_->Describe().listing_interval, absl::Milliseconds(500));

  const NodeType pod = {.name = "pod",
                        .resources = {{"CPU", 0.0001}, {"memory", 1e12}},
                        .first_host_resources = {{"TPU-v4-16-head", 1}},
                        .hosts_per_replica = 2,
                        .node_config = Value::Map{{"price", 1.25}}};
  const auto facts = provider_->DescribeType(pod, Patiently());
  ASSERT_EQ(facts.status(), absl::OkStatus());
  EXPECT_EQ(facts->resources, pod.resources);
  EXPECT_EQ(facts->first_host_resources, pod.first_host_resources);
  EXPECT_EQ(facts->hosts_per_replica, 2);
  EXPECT_EQ(facts->price_per_hour, 1.25);

  const Value config = Value::Map{{"text", "1.0"}, {"real", 1.0}, {"big", int64_t{1} << 62}};
  EXPECT_EQ(provider_->Prepare(config, false, Patiently())->config, config);
  EXPECT_EQ(provider_->Launch(Workers(1), Patiently())->instances.at(0).tags, Workers(1).tags);
}

TEST_F(PluginHostTest, ListsOfferingsAndLaunchesTheOneThatWasChosen) {
  ASSERT_EQ(OpenWith("none"), absl::OkStatus());
  const auto describe = [&](std::vector<std::string> names) {
    return provider_->DescribeType({.name = "any", .family = Family{std::move(names)}},
                                   Patiently());
  };
  const Offering expected{.id = "big/north-1/spot",
                          .resources = {{"CPU", 2}},
                          .labels = {{"disk", "ssd"}},
                          .price_per_hour = 0.5,
                          .instance_type = "big",
                          .zone = "north-1",
                          .spot = true,
                          .quota = "cores"};
  EXPECT_EQ(describe({"big"}).value().offerings, std::vector{expected});
  EXPECT_THAT(MessageOf(describe({"big", "big"}).status()), HasSubstr("is listed twice"));
  EXPECT_THAT(MessageOf(describe({"a/b"}).status()), HasSubstr("no '/'"));

  LaunchRequest request = Workers(1);
  request.offering = expected;
  EXPECT_EQ(provider_->Launch(request, Patiently())->instances.at(0).Tag("launched-as"),
            expected.id);
}

TEST_F(PluginHostTest, KeepsEveryErrorKind) {
  ASSERT_EQ(OpenWith("none"), absl::OkStatus());
  for (int kind = 0; kind <= static_cast<int>(ErrorKind::kOutcomeUnknown); ++kind) {
    LaunchRequest request = Workers(1);
    request.node_type.node_config.Set("refuse_with", kind);
    EXPECT_EQ(provider_->Launch(request, Patiently()).status(),
              ProviderError(static_cast<ErrorKind>(kind), "refused"));
  }
}

TEST_F(PluginHostTest, LogsWhatThePluginPrints) {
  ASSERT_EQ(OpenWith("none"), absl::OkStatus());
  ASSERT_TRUE(provider_->DescribeType({.name = "gpu"}, Patiently()).ok());
  ASSERT_TRUE(Eventually([&] { return !Log().empty(); }));
  EXPECT_THAT(Log(), Contains("plugin faulty_plugin: describing gpu"));
}

TEST_F(PluginHostTest, OptionalCallsHaveDefaults) {
  ASSERT_EQ(OpenWith("offers-nothing"), absl::OkStatus());
  EXPECT_TRUE(provider_->DescribeType({}, Patiently())->resources.empty());
  EXPECT_EQ(provider_->Prepare("as it was", false, Patiently())->config, Value("as it was"));
  EXPECT_TRUE(absl::IsUnimplemented(provider_->SetTags("a", {}, Patiently())));
  EXPECT_FALSE(provider_->List(Patiently()).ok());
}

TEST_F(PluginHostTest, SaysWhyAPluginDoesNotStart) {
  EXPECT_THAT(MessageOf(Open("a string")), HasSubstr("must be a list of strings"));
  EXPECT_THAT(MessageOf(Open(Value::List{"/no/such/plugin"})), HasSubstr("/no/such/plugin"));
  EXPECT_THAT(MessageOf(Open(Value::List{"sh", "-c", "echo no licence >&2; exit 3"})),
              HasSubstr("exited with status 3 before its handshake. It last said: no licence"));
  EXPECT_THAT(MessageOf(OpenWith("speaks-a-later-version")), HasSubstr("speaks version 2"));
  EXPECT_THAT(MessageOf(OpenWith("none", "soon")), HasSubstr("hang_timeout_s"));
  Touch("locked-out");
  EXPECT_EQ(KindOf(OpenWith("none")), ErrorKind::kDenied);
}

TEST_F(PluginHostTest, RefusesRepliesThatBreakTheContract) {
  ASSERT_EQ(OpenWith("lists-without-id"), absl::OkStatus());
  EXPECT_THAT(MessageOf(provider_->List(Patiently()).status()), HasSubstr("has no id"));
  const NodeType free_lunch = {.node_config = Value::Map{{"price", -1}}};
  EXPECT_FALSE(provider_->DescribeType(free_lunch, Patiently()).ok());

  ASSERT_EQ(OpenWith("launches-nothing"), absl::OkStatus());
  EXPECT_THAT(MessageOf(provider_->Launch(Workers(1), Patiently()).status()),
              HasSubstr("neither an instance nor an error"));
}

TEST_F(PluginHostTest, ALaunchCutShortIsUnknownAndItsRepeatAddsNothing) {
  ASSERT_EQ(OpenWith("dies-in-launch-once"), absl::OkStatus());
  const absl::Status cut = provider_->Launch(Workers(3), Patiently()).status();
  ASSERT_FALSE(cut.ok());
  EXPECT_EQ(KindOf(cut), ErrorKind::kOutcomeUnknown);

  ASSERT_TRUE(Eventually([&] { return provider_->Launch(Workers(3), Patiently()).ok(); }));
  EXPECT_THAT(*provider_->List(Patiently()), SizeIs(1));
  EXPECT_THAT(Log(), Contains("plugin faulty_plugin was killed by signal 9; restarting it"));
}

TEST_F(PluginHostTest, ReplacesAFrozenPlugin) {
  ASSERT_EQ(OpenWith("freezes-once", 1), absl::OkStatus());
  const pid_t first = PluginPid();
  ASSERT_TRUE(Eventually([&] { return provider_->List(absl::Now() + absl::Seconds(1)).ok(); }));
  EXPECT_NE(PluginPid(), first);
  EXPECT_NE(kill(first, 0), 0);
}

TEST_F(PluginHostTest, ReplacesAPluginWithOneStuckMethod) {
  ASSERT_EQ(OpenWith("launch-hangs-once", 1), absl::OkStatus());
  const pid_t first = PluginPid();
  const absl::Status late = provider_->Launch(Workers(1), absl::Now() + absl::Seconds(2)).status();
  ASSERT_FALSE(late.ok());
  EXPECT_EQ(KindOf(late), ErrorKind::kOutcomeUnknown);
  EXPECT_NE(PluginPid(), first);
  EXPECT_THAT(Log(), Contains(HasSubstr("has stopped answering Launch")));
}

TEST_F(PluginHostTest, ToleratesOneMissedShortDeadline) {
  ASSERT_EQ(OpenWith("launch-hangs-once"), absl::OkStatus());
  const pid_t first = PluginPid();
  EXPECT_FALSE(provider_->Launch(Workers(1), absl::Now() + absl::Milliseconds(300)).ok());
  EXPECT_EQ(PluginPid(), first);
}

TEST_F(PluginHostTest, AnAnswerAtTheProvidersDeadlineArrives) {
  ASSERT_EQ(OpenWith("uses-all-its-time"), absl::OkStatus());
  EXPECT_TRUE(Eventually([&] {
    return provider_->List(absl::Now() + absl::Seconds(1)).status() ==
           ProviderError(ErrorKind::kTransient, "the cloud is slow");
  }));
}

TEST_F(PluginHostTest, FailsCallsUntilARestartSucceeds) {
  ASSERT_EQ(OpenWith("none"), absl::OkStatus());
  Touch("locked-out");
  kill(PluginPid(), SIGKILL);
  EXPECT_TRUE(Eventually([&] {
    return provider_->List(Patiently()).status() ==
           ProviderError(ErrorKind::kTransient,
                         "plugin faulty_plugin is down: the token has expired");
  }));
  std::filesystem::remove(folder_ / "locked-out");
  EXPECT_TRUE(Eventually([&] { return provider_->List(Patiently()).ok(); }));
}

TEST_F(PluginHostTest, EndsThePluginAndRemovesItsSocket) {
  const std::filesystem::path note = folder_ / "socket-path";
  ASSERT_EQ(Open(Value::List{"sh", "-c", R"(echo "$AUTOSCALER_PLUGIN_SOCKET" >"$1"; exec "$0")",
                             FAULTY_PLUGIN, note.string()}),
            absl::OkStatus());
  std::string socket;
  std::getline(std::ifstream(note), socket);
  const std::filesystem::path socket_folder = std::filesystem::path(socket).parent_path();
  EXPECT_EQ(std::filesystem::status(socket_folder).permissions(),
            std::filesystem::perms::owner_all);
  EXPECT_THAT(*provider_->List(Patiently()), IsEmpty());

  const pid_t pid = PluginPid();
  provider_.reset();
  EXPECT_NE(kill(pid, 0), 0);
  EXPECT_FALSE(std::filesystem::exists(socket_folder));
}

}  // namespace
}  // namespace autoscaler::plugin
