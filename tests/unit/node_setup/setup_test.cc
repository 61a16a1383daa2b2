#include "node_setup/setup.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::node_setup {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// It runs the command on this machine, and a host's address is its home folder.
constexpr char kSshStandIn[] = R"(#!/bin/bash
export HOME=${@: -2:1}
cd && exec bash -c "${@: -1}" 2>/dev/null
)";

// A provider that only keeps the tags of one slice of two hosts.
class SliceSetup : public testing::Test, public Provider {
 protected:
  SliceSetup() {
    for (const char* name : {"tpu-0", "tpu-1"}) {
      std::filesystem::create_directories(folder_ / name);
      slice_.hosts.push_back({.id = name, .internal_ip = folder_ / name});
    }
    EXPECT_TRUE(WriteFileAtomically(folder_ / "ssh", kSshStandIn).ok());
    std::filesystem::permissions(folder_ / "ssh", std::filesystem::perms::owner_all);
    setenv("PATH", absl::StrCat(folder_.string(), ":", path_).c_str(), 1);
  }
  ~SliceSetup() override { setenv("PATH", path_.c_str(), 1); }

  ProviderInfo Describe() const override { return {}; }
  absl::StatusOr<std::vector<Instance>> List(absl::Time) override { return std::vector{slice_}; }
  absl::StatusOr<LaunchResult> Launch(const LaunchRequest&, absl::Time) override {
    return LaunchResult();
  }
  absl::Status Terminate(const std::vector<std::string>&, absl::Time) override { return {}; }
  absl::Status SetTags(const std::string&, const Tags& tags, absl::Time) override {
    for (const auto& [name, value] : tags) {
      slice_.tags[name] = value;
      if (name == tag::kNodeStatus) statuses_.push_back(value);
    }
    return absl::OkStatus();
  }

  absl::Status SetUpSlice(const char* config) {
    const Instance listed = slice_;
    return node_setup::SetUp({.access = {*ParseJson(config), folder_},
                              .provider = *this,
                              .instance = listed,
                              .type = {.name = "v4", .labels = {{"team", "it's $HOME"}}},
                              .version = {.runtime_hash = "hash"},
                              .shell = Shell::kPlain});
  }

  std::string Written(const char* host) const {
    return ReadFile(folder_ / host / "out").value_or("");
  }

  const std::string path_ = std::getenv("PATH");
  const std::filesystem::path folder_ = ExpandHome("~/" + RandomHex(4));
  Instance slice_ = {.id = "tpu"};
  std::vector<std::string> statuses_;
};

TEST_F(SliceSetup, ReachesEveryHostAndLaterOnlyStartsRay) {
  constexpr char kConfig[] = R"({"worker_setup_commands": ["echo setup >>out"],
      "worker_start_ray_commands": ["echo $RAY_CLOUD_INSTANCE_ID $RAY_OVERRIDE_LABELS >>out"]})";
  ASSERT_EQ(SetUpSlice(kConfig), absl::OkStatus());
  EXPECT_THAT(statuses_,
              ElementsAre("waiting-for-ssh", "syncing-files", "setting-up", "up-to-date"));
  EXPECT_EQ(slice_.Tag(tag::kRuntimeConfig), "hash");
  ASSERT_EQ(SetUpSlice(kConfig), absl::OkStatus());
  for (const char* host : {"tpu-0", "tpu-1"}) {
    const std::string start = absl::StrCat(host, R"( {"team":"it's $HOME"})", "\n");
    EXPECT_EQ(Written(host), absl::StrCat("setup\n", start, start));
  }
}

TEST_F(SliceSetup, StartsRayOnNoHostIfOneFails) {
  const absl::Status outcome = SetUpSlice(R"({"worker_start_ray_commands": ["echo start >>out"],
      "worker_setup_commands": ["[[ $HOME = *0 ]] || { echo sorry; exit 4; }"]})");
  EXPECT_THAT(std::string(outcome.message()), AllOf(HasSubstr("exited with status 4"),
                                                    HasSubstr("| sorry"), HasSubstr("tpu-1.log")));
  EXPECT_EQ(Written("tpu-0"), "");
  EXPECT_EQ(slice_.Tag(tag::kNodeStatus), tag::kUpdateFailed);
}

}  // namespace
}  // namespace autoscaler::node_setup
