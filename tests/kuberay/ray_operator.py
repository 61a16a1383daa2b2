"""What KubeRay's operator does for one RayCluster.

It holds `replicas` within the bounds, deletes only the Pods that `workersToDelete` names or that
have ended, and never clears that list. A pass takes the groups in order and stops at its first
error, and some deletions count as errors.
"""

import secrets
from collections import defaultdict, deque

from kuberay.api_server import MERGE_PATCH, ApiError
from kuberay.pods import (
    HOST_INDEX,
    REPLICA_NAME,
    is_deleted,
    label,
    name_of,
    ray_container_status,
    timestamp,
)

IDLE_FINALIZER = "ray.io/idle-termination-cleanup-finalizer"


class PassError(Exception):
    """Ends a pass. Only one with a `reason` sets the ReplicaFailure condition."""

    def __init__(self, message, reason=None):
        super().__init__(message)
        self.reason = reason


def has_ended(pod):
    if pod["status"]["phase"] in ("Failed", "Succeeded"):
        return True
    is_terminated = "terminated" in ray_container_status(pod).get("state", {})
    return is_terminated and pod["spec"]["restartPolicy"] == "Never"


class Operator:
    def __init__(self, cluster):
        self.cluster = cluster
        self.api = cluster.api
        # Every worker Pod that it has made, in order.
        self.created = []
        # Its cache of Pods is this many passes old.
        self.cache_lag = 0
        # Pods of these groups get a scheduling gate, as from Kueue.
        self.queued_groups = set()
        self.saw_idle_deletion = False
        self.passes = 0
        self.listings = deque(maxlen=100)
        # By group, the pass that last made or deleted one of its Pods.
        self.changed_in = {}

    def reconcile(self, ray_cluster):
        """`ray_cluster` is None once it is gone."""
        self.listings.append(self.cluster.all_pods())
        self.passes += 1
        if ray_cluster is None or any(map(ray_cluster["spec"].get, ("suspend", "idleSuspend"))):
            self.delete(self.listings[-1])
        elif is_deleted(ray_cluster):
            self.finalize(ray_cluster["metadata"])
        else:
            self.scale_and_report(ray_cluster)

    def finalize(self, metadata):
        if IDLE_FINALIZER in metadata["finalizers"]:
            self.saw_idle_deletion = True
            index = metadata["finalizers"].index(IDLE_FINALIZER)
            self.cluster.edit({"op": "remove", "path": f"/metadata/finalizers/{index}"})

    def scale_and_report(self, ray_cluster):
        conditions = []
        try:
            self.scale(ray_cluster["spec"])
        except PassError as error:
            if error.reason is None:
                return  # An earlier ReplicaFailure stays, though it may no longer be true.
            failure = {"type": "ReplicaFailure", "status": "True", "reason": error.reason}
            conditions = [{**failure, "message": str(error), "lastTransitionTime": timestamp()}]
        if conditions or ray_cluster.get("status", {}).get("conditions"):
            status = {"status": {"conditions": conditions}}
            self.api.call("PATCH", f"{self.cluster.path}/status", status, MERGE_PATCH)

    def scale(self, spec):
        pods = defaultdict(list)
        for pod in self.listings[-min(self.cache_lag + 1, len(self.listings))]:
            pods[label(pod, "ray.io/group")].append(pod)
        if self.is_cached("headgroup") and not pods["headgroup"]:
            self.create("head", "headgroup", spec["headGroupSpec"], {})
        for group in spec["workerGroupSpecs"]:
            if not self.is_cached(group["groupName"]):
                continue
            prune = self.prune_replicas if group["numOfHosts"] > 1 else self.prune_pods
            kept = prune(group, pods[group["groupName"]])
            wanted = min(max(group["replicas"], group["minReplicas"]), group["maxReplicas"])
            for _ in range(wanted - kept):
                self.create_replica(group)

    def is_cached(self, group_name):
        """Whether the cache shows the operator's last change to the group."""
        changed_in = self.changed_in.get(group_name)
        return changed_in is None or self.passes > changed_in + self.cache_lag

    def prune_pods(self, group, pods):
        """Returns how many are kept."""
        if ended := list(filter(has_ended, pods)):
            self.delete(ended)
            raise PassError("deleted unhealthy Pods")
        doomed = group.get("scaleStrategy", {}).get("workersToDelete", [])
        self.delete(pod for pod in pods if name_of(pod) in doomed)
        return sum(name_of(pod) not in doomed for pod in pods)

    def prune_replicas(self, group, pods):
        """Returns how many are kept. A replica of several hosts is only ever deleted whole."""
        replicas = defaultdict(list)
        for pod in pods:
            replicas[label(pod, REPLICA_NAME)].append(pod)
        for members in replicas.values():
            if len(members) < group["numOfHosts"]:
                self.delete(members)
                raise PassError("deleted an incomplete replica")
        ended = [members for members in replicas.values() if any(map(has_ended, members))]
        names = set(group.get("scaleStrategy", {}).get("workersToDelete", []))
        doomed = [members for members in replicas.values() if names & set(map(name_of, members))]
        self.delete(pod for members in ended + doomed for pod in members)
        if doomed:
            raise PassError("deleted the replicas in workersToDelete")
        return len(replicas) - len(ended)

    def delete(self, pods):
        for pod in pods:
            if is_deleted(pod):
                continue
            self.changed_in[label(pod, "ray.io/group")] = self.passes
            try:
                self.cluster.delete_pod(name_of(pod))
            except ApiError as error:
                if error.status != 404:
                    raise

    def create_replica(self, group):
        name, hosts = group["groupName"], group["numOfHosts"]
        replica = f"{name}-{secrets.token_hex(3)}"
        for host in range(hosts):
            labels = {REPLICA_NAME: replica, HOST_INDEX: str(host)} if hosts > 1 else {}
            try:
                self.created.append(self.create("worker", name, group, labels))
            except ApiError as refusal:
                raise PassError(str(refusal), "FailedCreateWorkerPod") from refusal

    def create(self, kind, group_name, group, labels):
        name = self.cluster.name
        own = {"ray.io/cluster": name, "ray.io/node-type": kind, "ray.io/group": group_name}
        metadata = {"generateName": f"{name}-{group_name}-", "labels": {**own, **labels}}
        spec = {"restartPolicy": "Never", **group["template"]["spec"]}
        if group_name in self.queued_groups:
            spec["schedulingGates"] = [{"name": "kueue.x-k8s.io/admission"}]
        pod = self.api.call("POST", self.cluster.pods_path, {"metadata": metadata, "spec": spec})
        self.changed_in[group_name] = self.passes
        return name_of(pod)

    def update_for_service(self, manifest):
        """As for a RayService that has gained a group: its spec and annotations replace all."""
        annotations = {**manifest["metadata"].get("annotations", {}), "ray.io/kuberay-version": "1"}
        self.cluster.edit(
            {"op": "add", "path": "/spec", "value": manifest["spec"]},
            {"op": "add", "path": "/metadata/annotations", "value": annotations},
        )
