#include "providers/aws/setup/key_pair.h"

#include <unistd.h>

#include <filesystem>
#include <set>

#include "model/status_macros.h"
#include "providers/aws/client/errors.h"
#include "support/files.h"

namespace autoscaler::aws {
namespace {

bool HasOwnKey(const Setup& setup) {
  return setup.result.config["auth"]["ssh_private_key"].IsString();
}

std::string KeyName(const Setup& setup, int attempt) {
  const std::string chosen = setup.provider()["key_pair"]["key_name"].AsString();
  if (!chosen.empty()) return attempt == 0 ? chosen : absl::StrCat(chosen, "_key-", attempt);
  return absl::StrCat("ray-autoscaler_", attempt == 0 ? "" : absl::StrCat(attempt, "_"),
                      setup.cluster.api.region());
}

absl::Status CreateKey(const Setup& setup, const std::string& name,
                       const std::filesystem::path& path) {
  // AWS returns the private key only once, so first make sure that it can be saved.
  RETURN_IF_ERROR(MakePrivateDirectory(path.parent_path()));
  if (access(path.parent_path().c_str(), W_OK) != 0) return FileError("write", path);
  ASSIGN_OR_RETURN(const Value key,
                   setup.Call(Service::kEc2, "CreateKeyPair", {{"KeyName", name}}));
  return WriteFileAtomically(path, key["keyMaterial"].AsString());
}

}  // namespace

absl::Status CheckOwnKey(Setup& setup) {
  if (!HasOwnKey(setup)) return absl::OkStatus();
  for (const std::string& type : setup.TypeNames()) {
    const Value& config = setup.NodeConfig(type);
    if (config.Has("KeyName") || config.Has("UserData") || config.Has("LaunchTemplate")) continue;
    return InvalidConfig("node type ", type,
                         ": with auth.ssh_private_key, node_config needs the KeyName of that key, "
                         "or UserData that installs it");
  }
  return absl::OkStatus();
}

absl::Status EnsureKeyPair(Setup& setup) {
  if (HasOwnKey(setup)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Value::List keys, setup.Collect("DescribeKeyPairs", {}, "keySet"));
  std::set<std::string> registered;
  for (const Value& key : keys) registered.insert(key["keyName"].AsString());

  for (int attempt = 0;; ++attempt) {
    const std::string name = KeyName(setup, attempt);
    const std::filesystem::path path = ExpandHome(absl::StrCat("~/.ssh/", name, ".pem"));
    const bool on_disk = access(path.c_str(), F_OK) == 0;
    // A key that is only in EC2 is a colleague's; a key that is only on disk is another account's.
    if (on_disk != registered.contains(name)) continue;
    if (!on_disk) {
      if (!setup.WillCreate(absl::StrCat("key pair ", name, ", saved as ", path.string()))) break;
      RETURN_IF_ERROR(CreateKey(setup, name, path));
    }
    setup.result.config.Edit("auth").Set("ssh_private_key", path.string());
    for (const std::string& type : setup.TypeNames()) setup.NodeConfig(type).Set("KeyName", name);
    break;
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::aws
