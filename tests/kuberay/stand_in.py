"""KubeRay's operator, the scheduler and the kubelet for one RayCluster, in one loop."""

import itertools
import threading
from http.client import HTTPException

from kuberay.api_server import MERGE_PATCH, ApiError
from kuberay.pods import is_deleted, label, name_of, ray_container_status, timestamp
from kuberay.ray_operator import Operator

# No machine matches a Pod that selects this.
NOWHERE = {"pool": "nowhere"}


class StandIn(threading.Thread):
    def __init__(self, cluster):
        super().__init__(daemon=True)
        self.cluster = cluster
        self.api = cluster.api
        self.operator = Operator(cluster)
        # Every worker Pod that the operator has made, in order.
        self.created = self.operator.created
        # Held through each pass. While a test holds it, nothing happens.
        self.turn = threading.Lock()
        # Pods of these groups stay pending, as while an image is pulled.
        self.held_groups = set()
        # In Pods of these groups, the Ray container ends before it is ready.
        self.broken_groups = set()
        # The kubelets of these Pods no longer report.
        self.silent_pods = set()
        # Of a Pod whose Ray container has ended for good: Failed, Succeeded, or Running as when
        # another container goes on.
        self.last_phase = "Failed"
        self.started = set()
        self.error = None
        self.stopping = threading.Event()
        self.addresses = (f"127.0.0.{host}" for host in itertools.count(2))

    def run(self):
        while not self.stopping.wait(0.2):
            try:
                with self.turn:
                    ray_cluster = self.cluster.get_if_there()
                    self.operator.reconcile(ray_cluster)
                    self.run_pods(ray_cluster)
            except (OSError, HTTPException, ApiError):
                continue  # An outage, or a Pod that has just gone.
            except Exception as error:
                self.error = error
                return

    def run_pods(self, ray_cluster):
        pods = {name_of(pod): pod for pod in self.cluster.all_pods() if not is_deleted(pod)}
        for name in self.started - pods.keys():
            self.started.remove(name)
            self.cluster.stop_containers(name)
        if ray_cluster is None:
            return
        groups = {group["groupName"]: group for group in ray_cluster["spec"]["workerGroupSpecs"]}
        groups["headgroup"] = ray_cluster["spec"]["headGroupSpec"]
        ended = self.cluster.nodes.ended() if self.started else set()
        for name, pod in sorted(pods.items(), key=lambda p: label(p[1], "ray.io/node-type")):
            group_name = label(pod, "ray.io/group")
            state = ray_container_status(pod).get("state", {})
            if "running" in state and name in ended - self.silent_pods:
                self.end_ray_container(pod)
            elif "running" in state or "terminated" in state or group_name in self.held_groups:
                continue
            elif pod["spec"].get("nodeSelector") == NOWHERE or "schedulingGates" in pod["spec"]:
                self.turn_down(pod)
            elif group_name in self.broken_groups:
                self.end_ray_container(pod)
            else:
                self.start_ray_container(pod, groups[group_name])

    def start_ray_container(self, pod, group):
        ip = pod["status"].get("podIP") or self.cluster.nodes.ip_of(pod, next(self.addresses))
        self.report(pod, "Running", {"running": {}}, podIP=ip)
        self.started.add(name_of(pod))
        self.cluster.start_containers(pod, ip, group)

    def end_ray_container(self, pod):
        if pod["spec"]["restartPolicy"] == "Never":
            self.report(pod, self.last_phase, {"terminated": {"exitCode": 1}})
        else:
            self.report(pod, "Running", {"waiting": {"reason": "CrashLoopBackOff"}}, restarts=1)

    def report(self, pod, phase, state, restarts=0, **status):
        container = pod["spec"]["containers"][0]
        is_ready = "running" in state
        container_status = {
            "name": container["name"],
            "image": container["image"],
            "ready": is_ready,
            "restartCount": ray_container_status(pod).get("restartCount", 0) + restarts,
            "state": state,
        }
        status["conditions"] = [{"type": "Ready", "status": str(is_ready)}]
        self.set_status(name_of(pod), phase=phase, containerStatuses=[container_status], **status)

    def turn_down(self, pod):
        if pod["status"].get("conditions"):
            return  # The API server itself gives a gated Pod its condition.
        verdict = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        details = {"message": "0/3 nodes are available", "lastTransitionTime": timestamp()}
        self.set_status(name_of(pod), conditions=[{**verdict, **details}])

    def set_status(self, name, **status):
        path = f"{self.cluster.pods_path}/{name}/status"
        self.api.call("PATCH", path, {"status": status}, MERGE_PATCH)
