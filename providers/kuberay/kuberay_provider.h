#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"
#include "providers/kuberay/api.h"

namespace autoscaler::kuberay {

struct ProviderOptions {
  // If set, only this Pod is the head, so that a sidecar never manages a replacement head Pod.
  std::string head_pod;
  // Nothing is written to the RayCluster.
  bool read_only = false;
  std::function<void(absl::string_view)> log = [](absl::string_view) {};
  // The clock for timing waits for capacity. Deadlines always use the real clock.
  std::function<absl::Time()> now = absl::Now;
};

// Scales a RayCluster by patching `replicas` and `workersToDelete`; KubeRay's operator creates and
// deletes the Pods. An instance is a Pod, the Pods of a multi-host replica, or a placeholder for a
// replica that has none yet.
std::unique_ptr<Provider> MakeProvider(Api api, ProviderOptions options);

// What a read-only provider answers to Launch and Terminate.
absl::Status RefuseToScale();

config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::kuberay
