#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "node_setup/remote_host.h"

// Whose Ray runs on a listed host. The host table cannot say: it may be lost, and other clusters
// may list the same hosts and take them without a word.
namespace autoscaler::local {

// What a host shows of the Ray that its SSH user runs there.
struct Sighting {
  bool has_ray = false;
  // Each raylet has joined, or was started for, the head that the file names, and there is no GCS.
  bool follows_head = true;
  // A launcher started it, not a person.
  bool has_instance_id = false;
};

// `head` is the file's `head_ip`, and `head_address` what that resolves to from here.
absl::StatusOr<Sighting> LookAt(const node_setup::RemoteHost& host, const std::string& head,
                                const std::string& head_address);

enum class Tenant : uint8_t { kNobody, kOurs, kOtherCluster, kUnknown };

// `was_set_up` says that the table has the host in use, and that its set-up was at least begun.
// `installed_name` is node_setup::InstalledClusterName.
Tenant TenantOfHead(const Sighting& sighting, absl::string_view installed_name,
                    absl::string_view our_name, bool was_set_up);
Tenant TenantOfWorker(const Sighting& sighting, Tenant of_head, bool was_set_up);

}  // namespace autoscaler::local
