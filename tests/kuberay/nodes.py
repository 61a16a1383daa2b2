"""Two ways to turn a Pod into a Ray node: simulated in a sandbox, or with real Ray."""

import json
import math
import os
import re
import signal
import subprocess

from kuberay.manifests import TPU_TOPOLOGY
from kuberay.pods import HOST_INDEX, label, name_of
from support.paths import AUTOSCALER
from support.program import autoscaler, wait_for
from support.ray_cluster import RAY_SETTINGS

ACCELERATORS = {"aws.amazon.com/neuroncore": "neuron_cores", "google.com/tpu": "TPU"}


def is_gpu(key):
    return key.endswith("gpu") or re.fullmatch(r"nvidia.com/mig-[0-9]+g[.][0-9]+gb", key)


def labels_of(pod, group):
    """The raylet's. A Pod's machine has the labels that the Pod selects."""
    labels = dict(group.get("labels", {}))
    for ref in group.get("labelRefs", []):
        key = ref["valueFrom"]["nodeRef"]["fieldPath"].split("'")[1]
        labels[ref.get("name", key)] = pod["spec"]["nodeSelector"][key]
    return labels


def resources_of(pod, group):
    """What `ray start` would give the Pod's raylet."""
    params = group["rayStartParams"]
    limits = pod["spec"]["containers"][0]["resources"]["limits"]
    resources = json.loads(json.loads(params.get("resources", '"{}"')))
    resources["CPU"] = int(params.get("num-cpus", limits["cpu"]))
    if "num-gpus" in params:
        resources["GPU"] = int(params["num-gpus"])
    for key, amount in group.get("resources", {}).items():
        resources["CPU" if key.lower() == "cpu" else "GPU" if is_gpu(key.lower()) else key] = int(
            amount
        )
    for key, amount in sorted(limits.items()):
        if is_gpu(key):
            resources.setdefault("GPU", int(amount))
        elif key in ACCELERATORS and resources.keys().isdisjoint(ACCELERATORS.values()):
            resources[ACCELERATORS[key]] = int(amount)
    topology = pod["spec"].get("nodeSelector", {}).get(TPU_TOPOLOGY)
    if topology and label(pod, HOST_INDEX) in (None, "0"):
        resources[f"TPU-v4-{2 * math.prod(map(int, topology.split('x')))}-head"] = 1
    return resources


def is_head(pod):
    return label(pod, "ray.io/node-type") == "head"


class SandboxNodes:
    """Its GCS outlives the head Pod, as one with fault tolerance does."""

    def __init__(self, folder):
        command = [AUTOSCALER, "sandbox", "serve", folder]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.server.stdout.readline().strip()
        self.port = self.address.rpartition(":")[2]

    def act(self, *args):
        return autoscaler("sandbox", *args, "--address", self.address).stdout

    def ip_of(self, pod, assigned):
        return "127.0.0.1" if is_head(pod) else assigned

    def start(self, pod, ip, group):
        self.act(
            "add-node",
            *("--instance-id", name_of(pod), "--type", label(pod, "ray.io/group"), "--ip", ip),
            *("--resources", json.dumps(resources_of(pod, group))),
            *("--labels", json.dumps(labels_of(pod, group))),
            *(["--head"] if is_head(pod) else []),
        )

    def stop(self, name):
        self.act("remove-node", "--instance-id", name)

    def inspect(self):
        return json.loads(self.act("inspect", "--json"))

    def ended(self):
        nodes = self.inspect()["nodes"]
        alive = {node["instance_id"] for node in nodes if node["status"] != "DEAD"}
        return {node["instance_id"] for node in nodes} - alive

    def close(self):
        self.server.kill()
        self.server.communicate()


class RayNodes:
    port = 6379

    def __init__(self, folder, ray_bin, dashboard=False):
        self.folder = folder
        self.ray_bin = ray_bin
        self.dashboard = dashboard
        self.address = None
        self.containers = {}

    def ip_of(self, pod, assigned):
        return assigned

    def start(self, pod, ip, group):
        resources = resources_of(pod, group)
        # All Pods share one disk, where two that start at once would choose the same sockets.
        command = ["sh", "-c", 'flock --close "$@" && exec sleep infinity', "container"]
        command += [self.folder, self.ray_bin / "ray", "start", f"--node-ip-address={ip}"]
        command += [f"--num-cpus={resources.pop('CPU')}", f"--num-gpus={resources.pop('GPU', 0)}"]
        command += [f"--resources={json.dumps(resources)}", "--object-store-memory=100000000"]
        if is_head(pod):
            self.address = f"{ip}:{self.port}"
            command += [
                "--head",
                f"--port={self.port}",
                "--no-monitor",
                f"--include-dashboard={self.dashboard}",
            ]
        else:
            command += [f"--address={self.address}"]
        command += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        environment = {
            **os.environ,
            **RAY_SETTINGS,
            "RAY_CLOUD_INSTANCE_ID": name_of(pod),
            "RAY_NODE_TYPE_NAME": label(pod, "ray.io/group"),
            "RAY_enable_autoscaler_v2": "1",
        }
        log = self.folder / f"{name_of(pod)}.log"
        with open(log, "w") as output:
            container = subprocess.Popen(
                command, env=environment, stdout=output, stderr=output, start_new_session=True
            )
        self.containers[name_of(pod)] = container

    def wait_for_head(self):
        def is_up():
            logs = "".join(log.read_text() for log in self.folder.glob("*.log"))
            assert not self.ended(), logs
            return "Ray runtime started" in logs

        wait_for("Ray on the head", is_up)

    def stop(self, name):
        container = self.containers.pop(name)
        if container.poll() is None:
            os.killpg(container.pid, signal.SIGKILL)
        container.wait()

    def ended(self):
        containers = list(self.containers.items())
        return {name for name, container in containers if container.poll() is not None}

    def close(self):
        for name in list(self.containers):
            self.stop(name)
