#include "config/yaml.h"
#include "providers/kuberay/kubeconfig.h"
#include "providers/kuberay/manifest.h"
#include "providers/kuberay/pod.h"
#include "providers/kuberay/quantity.h"
#include "providers/registry/registry.h"
#include "tests/fuzz/fuzzing.h"

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  autoscaler::registry::RegisterAll();
  return 0;
}

// The input as a quantity, a RayCluster, a Pod and a kubeconfig.
void autoscaler::Fuzz(absl::string_view text) {
  kuberay::RoundUpQuantity(text).IgnoreError();
  const absl::StatusOr<Value> object = config::ParseYaml(text);
  if (!object.ok()) return;
  const config::Reading reading = kuberay::ReadRayCluster(*object, config::Problems());
  Require(reading.config.has_value() == reading.problems.errors().empty(),
          "a refusal has a reason");
  kuberay::ReadPod(*object);
  kuberay::AccessFromKubeconfigs({{"/absent/config", *object}}).IgnoreError();
}
