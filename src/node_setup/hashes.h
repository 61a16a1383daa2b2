#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "node_setup/recipe.h"

// The hashes by which a machine's tags say what has been done to it.
namespace autoscaler::node_setup {

// Of all that went into its setup. Ray's runtime hash leaves out the container, the initialization
// commands and a node type's own commands.
inline constexpr char kSetupTag[] = "autoscaler-setup";
// On the head: of all that Ray was last started with.
inline constexpr char kStartedTag[] = "autoscaler-started";
// The value of either while its step is under way, or after that failed.
inline constexpr char kUnfinished[] = "unfinished";

// Of the files that a recipe copies, as Ray computes them.
struct ContentHashes {
  std::string mounts;
  // The value of tag::kFileMountsContents.
  std::string with_synced_files;
};

// Reads every file. Fails if a mount is missing; a synced file may be.
absl::StatusOr<ContentHashes> HashContents(const Recipe& recipe);

// Changes when those files do, and reads none of them.
std::string ContentsFingerprint(const Recipe& recipe);

// The value of tag::kRuntimeConfig. For a worker it equals Ray's. For the head Ray hashes the whole
// cluster file, and so repeats the setup after any edit; this covers the head's commands alone.
std::string RuntimeHash(const Value& config, bool is_head, const ContentHashes& contents);

// What Ray's second autoscaler writes on a cloud's workers: it adds `setup_commands` once more.
std::string DoubledRuntimeHash(Value config, const ContentHashes& contents);

// What a machine's tags are compared with.
struct Version {
  // Stands for the contents of the mounts as the user last sent them. Jobs may write to the head's
  // copies, which is no reason to set workers up again.
  std::string upload;
  std::string runtime_hash;
  std::string contents_hash;
  // Accepted in place of `runtime_hash`, and never written.
  std::optional<std::string> doubled_runtime_hash;
};

// The tags of a machine on which the recipe's setup has succeeded.
Tags SetupTags(const Recipe& recipe, const Version& version);

// Whether the tags show that, be they ours or Ray's.
bool IsSetUp(const Instance& instance, const Recipe& recipe, const Version& version);

// The value of kStartedTag. It changes with whatever takes a restart to apply, on any machine.
std::string StartedHash(const Value& config, const Version& version);

}  // namespace autoscaler::node_setup
