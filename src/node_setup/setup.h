#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "autoscaler/provider.h"
#include "node_setup/access.h"
#include "node_setup/hashes.h"
#include "node_setup/transcript.h"

namespace autoscaler::node_setup {

// The same limit as Ray's.
inline constexpr absl::Duration kLongestWaitForLogin = absl::Minutes(15);

// Implemented by a Provider whose hosts other people may use too.
class SharedHosts {
 public:
  virtual ~SharedHosts() = default;

  // Fails, naming the other Ray, if starting ours on `instance` would stop another on `machine`.
  virtual absl::Status CheckNoOtherRay(const Instance& instance, const RemoteHost& machine,
                                       absl::Time deadline) const = 0;
  // Ends this cluster's Ray on a worker, and no other.
  virtual absl::Status StopOurRay(const Instance& worker, absl::Time deadline) const = 0;

  // The head's host, in use or not, if the cluster file lists all its hosts.
  virtual std::optional<Instance> FixedHead() const { return std::nullopt; }

  // If the cluster file lists all its hosts: stops this cluster's Ray on each, in use or not, and
  // records all as free. An unreachable host is an error only if it was in use.
  virtual absl::Status ReleaseAll(absl::Time /*deadline*/) { return absl::OkStatus(); }
};

struct SetupOrder {
  const Access& access;
  Provider& provider;
  const Instance& instance;
  // Its resources and labels are given to Ray.
  const NodeType& type;
  Version version;
  Limit limit;
  // If false, a running Ray, its container and the status tag are left as they are.
  bool start_ray = true;
  // Ignored if a new container has to be started.
  bool skip_setup_commands = false;
  // `variables` are set for every command, `start_variables` only for the start commands.
  Variables variables;
  Variables start_variables;
  Shell shell = Shell::kLoginWithTerminal;
  LineSink echo;
  // Called for each host, after the container (if any) has started. `before_setup_commands` is
  // skipped when the setup commands are; `before_start_commands` runs even without `start_ray`.
  using Hook = std::function<absl::Status(const RemoteHost&)>;
  Hook before_setup_commands;
  Hook before_start_commands;
};

// Takes every host of a running instance through Ray's steps: files, initialization commands,
// container, setup commands and start commands. It skips what the tags show to be done, and records
// its progress there. On SharedHosts it fails rather than take a step that would end another Ray.
absl::Status SetUp(const SetupOrder& order);

// Copies the files and does nothing else.
absl::Status SyncFiles(const SetupOrder& order);

// The copy of a file or folder that a mount asks for, from here to the machine.
Copy MountCopy(const Recipe& recipe, const std::string& local, const std::string& remote);

}  // namespace autoscaler::node_setup
