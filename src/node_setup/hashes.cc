#include "node_setup/hashes.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/container.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"
#include "support/launch_hash.h"

namespace autoscaler::node_setup {
namespace {

namespace fs = std::filesystem;

// The names of the files in each folder, as Python's os.walk gives them: a link to a folder is
// neither entered nor named.
using Tree = std::map<std::string, std::set<std::string>>;

void Walk(const fs::path& folder, Tree& tree) {
  std::error_code error;
  fs::directory_iterator entry(folder, error);
  if (error) return;
  std::set<std::string>& names = tree[folder.string()];
  for (; entry != fs::directory_iterator(); entry.increment(error)) {
    if (!entry->is_directory(error)) {
      names.insert(entry->path().filename());
    } else if (!entry->is_symlink(error)) {
      Walk(entry->path(), tree);
    }
  }
}

using FileHasher = absl::Status (*)(const fs::path&, Sha256Hasher&);

// A broken link or a socket counts by its name alone.
absl::Status AddBytes(const fs::path& path, Sha256Hasher& hasher) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return absl::OkStatus();
  std::ifstream file(path, std::ios::binary);
  std::string block(size_t{1} << 16, '\0');
  while (file) {
    file.read(block.data(), std::ssize(block));
    hasher.Add(absl::string_view(block.data(), file.gcount()));
  }
  return file.eof() ? absl::OkStatus() : FileError("read", path);
}

absl::Status AddSizeAndTime(const fs::path& path, Sha256Hasher& hasher) {
  struct stat file{};
  if (stat(path.c_str(), &file) == 0) {
    hasher.Add(
        absl::StrCat("/", file.st_size, "/", file.st_ctim.tv_sec, ".", file.st_ctim.tv_nsec));
  }
  return absl::OkStatus();
}

absl::Status AddPaths(std::vector<std::string> paths, FileHasher add_file, Sha256Hasher& hasher) {
  std::ranges::sort(paths);
  for (const std::string& path : paths) {
    Tree tree;
    Walk(ExpandHome(path), tree);
    RETURN_IF_ERROR(add_file(ExpandHome(path), hasher));
    for (const auto& [folder, names] : tree) {
      hasher.Add(folder);
      for (const std::string& name : names) {
        hasher.Add(name);
        RETURN_IF_ERROR(add_file(fs::path(folder) / name, hasher));
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<ContentHashes> HashFiles(const Recipe& recipe, FileHasher add_file) {
  std::vector<std::string> sources;
  sources.reserve(recipe.mounts.size());
  for (const auto& [remote, local] : recipe.mounts) sources.push_back(local);
  Sha256Hasher hasher;
  RETURN_IF_ERROR(AddPaths(sources, add_file, hasher));
  const std::string mounts = TagDigest(hasher.Digest());
  RETURN_IF_ERROR(AddPaths(recipe.synced_files, add_file, hasher));
  return ContentHashes{.mounts = mounts, .with_synced_files = TagDigest(hasher.Digest())};
}

Value ListOf(const std::vector<std::string>& texts) {
  return Value::List(texts.begin(), texts.end());
}

Value SetupInputs(const Recipe& recipe, const Version& version) {
  Value inputs =
      Value::List{version.upload, ListOf(recipe.filters), ListOf(recipe.initialization_commands),
                  ListOf(recipe.setup_commands), recipe.container ? ContainerHash(recipe) : ""};
  for (const auto& [remote, local] : recipe.mounts) inputs.Append(remote);
  return inputs;
}

// Includes the runtime hash tag, so that our setup tag stops matching if Ray rewrites that tag.
std::string SetupHash(const Recipe& recipe, const Version& version,
                      absl::string_view runtime_hash) {
  return TagDigest(Sha256(absl::StrCat(ToJson(SetupInputs(recipe, version)), runtime_hash)));
}

}  // namespace

absl::StatusOr<ContentHashes> HashContents(const Recipe& recipe) {
  for (const auto& [remote, local] : recipe.mounts) {
    if (std::error_code error; !fs::exists(ExpandHome(local), error)) {
      return absl::InvalidArgumentError(
          absl::StrCat("file_mounts: ", local, ", the source of ", remote, ", does not exist"));
    }
  }
  return HashFiles(recipe, AddBytes);
}

std::string ContentsFingerprint(const Recipe& recipe) {
  return HashFiles(recipe, AddSizeAndTime)->with_synced_files;
}

std::string RuntimeHash(const Value& config, bool is_head, const ContentHashes& contents) {
  const std::string role = is_head ? "head" : "worker";
  const Value commands = Value::List{config[role + "_setup_commands"].AsList(),
                                     config[role + "_start_ray_commands"].AsList()};
  return TagDigest(Sha256(absl::StrCat(ToPythonJson(config["file_mounts"].AsMap()),
                                       ToPythonJson(commands), contents.mounts)));
}

std::string DoubledRuntimeHash(Value config, const ContentHashes& contents) {
  Value commands = config["setup_commands"].AsList();
  for (const Value& command : config["worker_setup_commands"].AsList()) commands.Append(command);
  config.Set("worker_setup_commands", commands);
  return RuntimeHash(config, /*is_head=*/false, contents);
}

Tags SetupTags(const Recipe& recipe, const Version& version) {
  return {{tag::kRuntimeConfig, version.runtime_hash},
          {tag::kFileMountsContents, version.contents_hash},
          {kSetupTag, SetupHash(recipe, version, version.runtime_hash)}};
}

bool IsSetUp(const Instance& instance, const Recipe& recipe, const Version& version) {
  const absl::string_view runtime_hash = instance.Tag(tag::kRuntimeConfig);
  if (instance.Tag(kSetupTag).empty()) {
    return runtime_hash == version.runtime_hash || runtime_hash == version.doubled_runtime_hash;
  }
  return instance.Tag(kSetupTag) == SetupHash(recipe, version, runtime_hash);
}

std::string StartedHash(const Value& config, const Version& version) {
  const Value& head_type = config["available_node_types"][config["head_node_type"].AsString()];
  Value inputs = Value::List{head_type["resources"], head_type["labels"]};
  for (const Recipe& recipe : {HeadRecipe(config), WorkerRecipe(config, "")}) {
    inputs.Append(SetupInputs(recipe, version));
    inputs.Append(ListOf(recipe.start_commands));
  }
  return TagDigest(Sha256(ToPythonJson(inputs)));
}

}  // namespace autoscaler::node_setup
