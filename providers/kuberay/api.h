#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/value.h"
#include "http/client.h"
#include "providers/kuberay/pod.h"

namespace autoscaler::kuberay {

// Sends a request, whose URL is only a path and a query, to the API server. Errors are those of
// http::Client. Called from several threads at once.
using Transport = std::function<absl::StatusOr<http::Response>(http::Request, absl::Time deadline)>;

struct ClusterAddress {
  std::string name;
  std::string kube_namespace;
  std::string crd_version = "v1";
};

// The sidecar's Role, which the operator creates, allows all calls but GetObject. Each waits out
// throttling until its deadline. Errors are ProviderErrors, and never kOutcomeUnknown for a read.
class Api {
 public:
  Api(Transport transport, ClusterAddress address)
      : transport_(std::move(transport)), address_(std::move(address)) {}

  const std::string& name() const { return address_.name; }
  // The API of another object in the same namespace.
  Api Of(std::string name) const;

  absl::StatusOr<Value> GetCluster(absl::Time deadline) const;
  // The object that has our name among those of another of KubeRay's kinds.
  absl::StatusOr<Value> GetObject(absl::string_view kind, absl::string_view plural,
                                  absl::Time deadline) const;

  // All Pods of the cluster as of one moment, no earlier than the call. With `kind`, only those
  // whose Pod::kind it is.
  absl::StatusOr<std::vector<Pod>> ListPods(absl::Time deadline, absl::string_view kind = "") const;

  // Returns the patched RayCluster, or Aborted if the patch did not apply. A failed `test` and an
  // invalid value get much the same answer, so only reading the RayCluster again tells them apart.
  absl::StatusOr<Value> PatchCluster(const Value& operations, absl::Time deadline) const;

  // Deletes the RayCluster only if it is still exactly `as_read`.
  absl::Status DeleteCluster(const Value& as_read, absl::Time deadline) const;
  // Has the API server go through a deletion without carrying it out.
  absl::Status CheckMayDeleteCluster(absl::Time deadline) const;

 private:
  std::string PathOf(absl::string_view plural) const;
  std::string ClusterPath() const { return PathOf("rayclusters"); }
  absl::Status Delete(const std::string& query, Value options, absl::Time deadline) const;
  absl::StatusOr<http::Response> Send(const http::Request& request, absl::Time deadline) const;

  Transport transport_;
  ClusterAddress address_;
};

}  // namespace autoscaler::kuberay
