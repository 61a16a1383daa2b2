#include "node_setup/hashes.h"

#include <gmock/gmock.h>

#include "support/files.h"

namespace autoscaler::node_setup {
namespace {

const Version kVersion = {.upload = "files", .runtime_hash = "ray", .contents_hash = "contents"};

TEST(IsSetUp, NoticesWhatRaysHashLeavesOut) {
  const Recipe recipe = {.setup_commands = {"a"}};
  const Instance done = {.tags = SetupTags(recipe, kVersion)};
  EXPECT_TRUE(IsSetUp(done, recipe, kVersion));
  EXPECT_FALSE(IsSetUp(done, {.initialization_commands = {"a"}}, kVersion));
  EXPECT_FALSE(IsSetUp(done, {.container = ContainerSpec(), .setup_commands = {"a"}}, kVersion));
  EXPECT_FALSE(IsSetUp(done, recipe, {.upload = "other files", .runtime_hash = "ray"}));
}

TEST(IsSetUp, IgnoresWhatJobsWriteToTheHeadsMounts) {
  EXPECT_TRUE(
      IsSetUp({.tags = SetupTags({}, kVersion)}, {}, {.upload = "files", .runtime_hash = "x"}));
}

TEST(IsSetUp, GoesByRaysHashAfterRayHasSetTheMachineUp) {
  EXPECT_TRUE(IsSetUp({.tags = {{tag::kRuntimeConfig, "ray"}}}, {}, kVersion));
  Instance taken_back = {.tags = SetupTags({}, kVersion)};
  taken_back.tags[tag::kRuntimeConfig] = "newer";
  EXPECT_FALSE(IsSetUp(taken_back, {}, kVersion));
}

TEST(IsSetUp, AcceptsTheHashOfRaysSecondAutoscaler) {
  Value config = Value::Map{{"setup_commands", Value::List{"all"}},
                            {"worker_setup_commands", Value::List{"all", "own"}}};
  const Version version = {.runtime_hash = RuntimeHash(config, /*is_head=*/false, {}),
                           .doubled_runtime_hash = DoubledRuntimeHash(config, {})};
  config.Set("worker_setup_commands", Value::List{"all", "all", "own"});
  const std::string written = RuntimeHash(config, /*is_head=*/false, {});
  EXPECT_TRUE(IsSetUp({.tags = {{tag::kRuntimeConfig, written}}}, {}, version));
  EXPECT_FALSE(IsSetUp({}, {}, kVersion));
}

TEST(HashContents, PassesOverBrokenLinksAndMissingSyncedFiles) {
  const std::filesystem::path folder = ExpandHome("~/mounted");
  std::filesystem::create_directories(folder);
  std::filesystem::create_symlink("nowhere", folder / "broken");
  std::filesystem::create_directory_symlink(folder, folder / "loop");
  const Recipe recipe = {.mounts = {{"/a", folder}}, .synced_files = {"~/later"}};
  const ContentHashes before = *HashContents(recipe);
  const std::string fingerprint = ContentsFingerprint(recipe);

  ASSERT_TRUE(WriteFileAtomically(ExpandHome("~/later"), "now").ok());
  EXPECT_EQ(HashContents(recipe)->mounts, before.mounts);
  EXPECT_NE(HashContents(recipe)->with_synced_files, before.with_synced_files);
  EXPECT_NE(ContentsFingerprint(recipe), fingerprint);
  EXPECT_TRUE(absl::IsInvalidArgument(HashContents({.mounts = {{"/a", "~/never"}}}).status()));
}

}  // namespace
}  // namespace autoscaler::node_setup
