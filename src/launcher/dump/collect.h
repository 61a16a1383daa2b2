#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace autoscaler::launcher {

// What to take from a host. These are Ray's flags.
struct DumpParts {
  bool logs = true;
  bool debug_state = true;
  bool pip = true;
  bool processes = true;
  bool processes_verbose = true;
};

// The files of one host, as a single stream of bounded size. Nothing is written on the host, whose
// disk may be full.
class HostCollection {
 public:
  HostCollection();

  // `log_dir` is where Ray's logs are, or if empty, is found from Ray's processes and `temp_dir`.
  void AddRay(const DumpParts& parts, const std::string& log_dir, const std::string& temp_dir);
  // The logs and records in a state folder, and none of its configs or keys.
  void AddStateFolder(const std::filesystem::path& folder);
  // The same for the folder that a daemon on the host has for this cluster.
  void AddStateOfHead(const std::string& cluster_name);

  // For bash on the host.
  std::string Script() const;

  // Writes the files in the script's output below `folder`. It masks `secrets`, the tokens that the
  // script has found, and whatever else looks like a secret.
  absl::Status Unpack(absl::string_view output, std::vector<std::string> secrets,
                      const std::filesystem::path& folder) const;

 private:
  const std::string boundary_;
  std::string steps_;
};

}  // namespace autoscaler::launcher
