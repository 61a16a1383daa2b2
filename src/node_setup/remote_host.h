#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "node_setup/connection.h"
#include "node_setup/recipe.h"
#include "node_setup/script.h"

namespace autoscaler::node_setup {

enum class Place : uint8_t {
  kHost,
  // In the container if the cluster uses one, else on the host.
  kRay,
};

struct Copy {
  std::string source;
  std::string target;
  Place place = Place::kRay;
  // For rsync.
  std::vector<std::string> options;
};

// One host and its container, if it has one. Paths on it are text: only a leading "~" is special.
class RemoteHost {
 public:
  RemoteHost(Connection connection, std::optional<ContainerSpec> container, Limit limit);

  const Connection& connection() const { return connection_; }
  const std::optional<ContainerSpec>& container() const { return container_; }

  // The same host, with Place::kRay outside any container.
  RemoteHost WithoutContainer() const { return {connection_, std::nullopt, limit_}; }

  // Where Ray would run a user's command: one that calls the container engine runs on the host.
  Place PlaceFor(absl::string_view command) const;

  // Runs a cluster file's command; its exit status is in the result. The command and variables may
  // hold secrets, so they appear on no local or remote command line, which costs a second ssh call.
  absl::StatusOr<ProcessResult> Run(absl::string_view command, const Variables& variables,
                                    Place place, Shell shell, ProcessSpec spec);

  // Like Run, but in one ssh call that has the command among its arguments. Writes no file.
  absl::StatusOr<ProcessResult> Exec(absl::string_view command, Place place, Shell shell,
                                     ProcessSpec spec, std::vector<std::string> ssh_options = {});

  // Runs a bash script of ours in the home folder and gives its stdout. If ssh fails, the error is
  // Connection::Failure. NotFound means that the script needs a container that is not running.
  absl::StatusOr<std::string> Ask(absl::string_view script, Place place,
                                  std::string input = "") const;

  // Both follow rsync's rules for paths, and create the target's parent folder.
  absl::StatusOr<ProcessResult> Upload(const Copy& copy, ProcessSpec spec) const;
  absl::StatusOr<ProcessResult> Download(const Copy& copy, ProcessSpec spec) const;

 private:
  bool InContainer(Place place) const { return place == Place::kRay && container_; }
  absl::StatusOr<std::string> WithContainerHome(absl::string_view command, Place place);
  // rsync's arguments before the paths. `prologue` is shell text to run before the remote rsync.
  std::vector<std::string> RsyncOptions(const Copy& copy, absl::string_view prologue) const;

  Connection connection_;
  std::optional<ContainerSpec> container_;
  Limit limit_;
  std::optional<std::string> container_home_;
};

}  // namespace autoscaler::node_setup
