#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "autoscaler/instance.h"
#include "autoscaler/value.h"
#include "node_setup/remote_host.h"

namespace autoscaler::node_setup {

// How this process reaches the machines of a cluster.
struct Access {
  // The resolved cluster file.
  Value config;
  std::filesystem::path state_dir;

  // Whether `config` is the copy that is used on the head.
  bool OnHead() const;
  Recipe RecipeFor(const Instance& instance) const;
  Endpoint EndpointOf(const Instance& instance, size_t host) const;
  RemoteHost Open(const Instance& instance, size_t host, const Limit& limit) const;
};

// A key of `provider` that only the head's copy of the cluster file has. Its value is the hash of
// the file mounts' contents when `up` last sent them.
inline constexpr char kUploadKey[] = "uploaded_files";

// Marks `config` as the head's copy. The daemon runs on the head even if it was started with the
// user's own file.
Value AsOnHead(Value config);

// The RAY_CLOUD_INSTANCE_ID of a host.
std::string HostId(const Instance& instance, size_t host);

}  // namespace autoscaler::node_setup
