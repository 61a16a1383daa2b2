#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "node_setup/recipe.h"

// The hashes by which a machine's tags say what has been done to it.
namespace autoscaler::node_setup {

// The hash of all inputs to a machine's setup. Ray's runtime hash is not enough: it leaves out the
// container, the initialization commands and a node type's own commands.
inline constexpr char kSetupTag[] = "autoscaler-setup";
// On the head: the hash of all that Ray was last started with. See StartedHash.
inline constexpr char kStartedTag[] = "autoscaler-started";
// The value of either tag while its step is under way, or after the step failed.
inline constexpr char kUnfinished[] = "unfinished";

// Hashes of the files that a recipe copies, as Ray computes them.
struct ContentHashes {
  std::string mounts;
  // The value of tag::kFileMountsContents.
  std::string with_synced_files;
};

// Reads every file. A missing mount is an error; a missing synced file is not.
absl::StatusOr<ContentHashes> HashContents(const Recipe& recipe);

// A cheap check for changes to the same files: it hashes names, sizes and times, not contents.
std::string ContentsFingerprint(const Recipe& recipe);

// The value of tag::kRuntimeConfig. For a worker it equals Ray's. For the head Ray hashes the whole
// cluster file, and so repeats the setup after any edit; this covers the head's commands alone.
std::string RuntimeHash(const Value& config, bool is_head, const ContentHashes& contents);

// The runtime hash that Ray's autoscaler v2 writes on cloud workers. It has `setup_commands` twice.
std::string DoubledRuntimeHash(Value config, const ContentHashes& contents);

// What a machine's tags are compared with.
struct Version {
  // The hash of the mounts as `up` last sent them. Jobs may write to the head's copies, which must
  // not cause workers to be set up again.
  std::string upload;
  std::string runtime_hash;
  std::string contents_hash;
  // Accepted in place of `runtime_hash`, and never written.
  std::optional<std::string> doubled_runtime_hash;
};

// The tags of a machine on which the recipe's setup has succeeded.
Tags SetupTags(const Recipe& recipe, const Version& version);

// Whether the instance's tags, ours or Ray's, show that the recipe's setup has succeeded.
bool IsSetUp(const Instance& instance, const Recipe& recipe, const Version& version);

// The value of kStartedTag. It covers every head or worker setting that needs a restart of Ray.
std::string StartedHash(const Value& config, const Version& version);

}  // namespace autoscaler::node_setup
