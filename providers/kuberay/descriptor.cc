#include "providers/kuberay/access.h"
#include "providers/kuberay/kuberay_provider.h"
#include "providers/kuberay/manifest.h"

namespace autoscaler::kuberay {

config::ProviderDescriptor Descriptor() {
  using enum config::KeyKind;
  return {
      .type = "kuberay",
      .make = MakeKubeRayObserver,
      .keys =
          {
              {"namespace", kString, "The namespace of the RayCluster"},
              {"kind", kString, "What cluster_name names: a RayCluster, RayJob or RayService"},
          },
      .place_keys = {"namespace"},
      .sets_up_hosts = false,
      .follows_edits = true,
      .read_manifest = ReadManifest,
      .managed_elsewhere =
          "a RayCluster is created, changed and deleted with kubectl; see "
          "docs/providers/kuberay.md",
      .autostop_fix = "Set spec.idleTerminationOptions in the RayCluster",
      .daemon_elsewhere =
          "a RayCluster's daemon is in its sidecar; run `kubectl exec HEAD_POD -c autoscaler -- "
          "autoscaler $0 /tmp/ray/autoscaler/$1/cluster.yaml`. For a RayJob or RayService, put "
          "the name of its RayCluster in that path",
      .advice = {
          {"infeasible", "Add a worker group that has what is short, or ask for less."},
          {"limit", "Raise that group's maxReplicas."},
          {"over_limit", "Raise that group's maxReplicas again before the drain begins."},
          {"budget", "Raise the annotation autoscaler/max-price-per-hour, or add a cheaper group."},
          {"unknown_price", "Give that group the annotation autoscaler/price-per-hour."},
          {"node_too_small",
           "Ask for less, or add a larger group, and declare only what the group's Pods really "
           "have."},
          {"back_off", "Add a worker group to fall back on, or fix what Kubernetes refuses."},
          {"paced", "Set autoscalerOptions.upscalingMode to Default."},
          {"not_idle_long_enough",
           "Lower idleTimeoutSeconds, of the group or of autoscalerOptions."},
          {"minimum", "Lower minReplicas."},
          {"spare", "Lower the annotation autoscaler/spare-replicas."},
          {"floor", "Clear the request: run `autoscaler request CONFIG --clear` in the sidecar."},
      }};
}

}  // namespace autoscaler::kuberay
