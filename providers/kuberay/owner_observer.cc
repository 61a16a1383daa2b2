#include "providers/kuberay/owner_observer.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "providers/kuberay/kuberay_provider.h"

namespace autoscaler::kuberay {
namespace {

class OwnerObserver final : public Provider {
 public:
  OwnerObserver(Api api, const OwnerKind& owner) : api_(std::move(api)), owner_(owner) {}

  ProviderInfo Describe() const override { return {.name = "kuberay", .read_only = true}; }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    ASSIGN_OR_RETURN(const std::string cluster_name, FindClusterName(deadline));
    ASSIGN_OR_RETURN(std::vector<Instance> instances,
                     MakeProvider(api_.Of(cluster_name), {.read_only = true})->List(deadline));
    for (Instance& instance : instances) instance.tags[tag::kClusterName] = api_.name();
    return instances;
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& /*request*/,
                                      absl::Time /*deadline*/) override {
    return RefuseToScale();
  }

  absl::Status Terminate(const std::vector<std::string>& /*instance_ids*/,
                         absl::Time /*deadline*/) override {
    return RefuseToScale();
  }

 private:
  absl::StatusOr<std::string> FindClusterName(absl::Time deadline) const {
    std::string name;
    if (!owner_.name_path.empty()) {
      ASSIGN_OR_RETURN(const Value object, api_.GetObject(owner_.kind, owner_.plural, deadline));
      name = ValueAt(object, owner_.name_path).AsString();
    }
    if (!name.empty()) return name;
    return ProviderError(ErrorKind::kInvalidConfig,
                         absl::StrCat("the ", owner_.kind, " ", api_.name(),
                                      owner_.name_path.empty() ? " has a RayCluster for each run"
                                                               : " has no RayCluster in use",
                                      "; give --cluster-name one from `kubectl get rayclusters`"));
  }

  const Api api_;
  const OwnerKind& owner_;
};

}  // namespace

std::unique_ptr<Provider> MakeOwnerObserver(Api api, const OwnerKind& owner) {
  return std::make_unique<OwnerObserver>(std::move(api), owner);
}

}  // namespace autoscaler::kuberay
