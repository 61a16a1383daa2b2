"""A RayCluster in its own namespace, with the stand-in at work and our sidecar in its head."""

import base64
import json
import os
import shutil
import subprocess

import yaml
from kuberay.api_server import JSON_PATCH, PORT, ApiError
from kuberay.manifests import ray_cluster
from kuberay.nodes import is_head
from kuberay.pods import is_deleted, label, name_of
from kuberay.stand_in import StandIn
from support.paths import AUTOSCALER, SOURCE_DIR
from support.program import autoscaler, wait_for

ROLE = [
    {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "watch", "patch"]},
    {
        "apiGroups": ["ray.io"],
        "resources": ["rayclusters"],
        "resourceNames": ["demo"],
        "verbs": ["get", "patch", "delete"],
    },
]
# Mounts the service account where the kubelet would, then runs what the operator asks for.
CONTAINER = """
mount -t tmpfs none /var/run
mkdir -p /var/run/secrets/kubernetes.io
ln -s "$1" /var/run/secrets/kubernetes.io/serviceaccount
exec /bin/bash -c -- "ray kuberay-autoscaler --cluster-name $2 --cluster-namespace $3"
"""


class Cluster:
    name = "demo"

    def __init__(self, api, namespace, folder, nodes):
        self.api = api
        self.namespace = namespace
        self.folder = folder
        self.nodes = nodes
        self.core_path = f"/api/v1/namespaces/{namespace}"
        self.pods_path = f"{self.core_path}/pods"
        self.path = f"/apis/ray.io/v1/namespaces/{namespace}/rayclusters/{self.name}"
        self.sidecars = {}
        # Off where a test runs the autoscaler from outside the cluster.
        self.has_sidecar = True
        self.stand_in = StandIn(self)
        api.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        self.grant_role()
        (folder / "account").mkdir()
        shutil.copy(api.authority, folder / "account/ca.crt")
        self.rotate_token()

    def grant_role(self):
        metadata = {"metadata": {"name": self.name}}
        rbac = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{self.namespace}"
        binding = {
            "roleRef": {"kind": "Role", "name": self.name},
            "subjects": [{"kind": "ServiceAccount", "name": self.name}],
        }
        self.api.call("POST", f"{self.core_path}/serviceaccounts", metadata)
        self.api.call("POST", f"{rbac}/roles", {**metadata, "rules": ROLE})
        self.api.call("POST", f"{rbac}/rolebindings", {**metadata, **binding})

    def rotate_token(self):
        request = f"{self.core_path}/serviceaccounts/{self.name}/token"
        self.token = self.api.call("POST", request, {"spec": {}})["status"]["token"]
        (self.folder / "token.new").write_text(self.token)
        (self.folder / "token.new").replace(self.folder / "account/token")

    def manifest(self, *groups, **options):
        return ray_cluster(self.name, groups, self.nodes.port, options)

    def create(self, *groups, **options):
        manifest = self.manifest(*groups, **options)
        (self.folder / "manifest.json").write_text(json.dumps(manifest))
        self.api.call("POST", self.path.rpartition("/")[0], manifest)
        self.stand_in.start()

    def get(self):
        return self.api.call("GET", self.path)

    def get_if_there(self):
        try:
            return self.get()
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def group(self, name):
        return next(g for g in self.get()["spec"]["workerGroupSpecs"] if g["groupName"] == name)

    def edit(self, *operations):
        self.api.call("PATCH", self.path, operations, JSON_PATCH)

    def edit_spec(self, **fields):
        self.edit(*({"op": "add", "path": f"/spec/{k}", "value": v} for k, v in fields.items()))

    def edit_group(self, index, **fields):
        path = f"/spec/workerGroupSpecs/{index}"
        self.edit(*({"op": "add", "path": f"{path}/{k}", "value": v} for k, v in fields.items()))

    def all_pods(self):
        selector = "labelSelector=ray.io/node-type"
        return self.api.call("GET", f"{self.pods_path}?{selector}")["items"]

    def pods(self, group):
        """The names of the group's Pods that are not being deleted."""
        members = (pod for pod in self.all_pods() if label(pod, "ray.io/group") == group)
        return sorted(name_of(pod) for pod in members if not is_deleted(pod))

    def delete_pod(self, name):
        self.api.call("DELETE", f"{self.pods_path}/{name}")

    def wait(self, what, condition):
        def holds():
            assert self.stand_in.error is None, self.stand_in.error
            for head, sidecar in list(self.sidecars.items()):
                assert sidecar.poll() is None or head not in self.sidecars, "the sidecar exited"
            return condition()

        return wait_for(what, holds, interval=0.2)

    def wait_for_replicas(self, **sizes):
        """Until `replicas` and the Pods of each group both come to its size."""

        def has_size(name):
            group = self.group(name)
            return group["replicas"] == sizes[name] == len(self.pods(name)) / group["numOfHosts"]

        self.wait(f"replicas {sizes}", lambda: all(map(has_size, sizes)))

    def wait_for_passes(self, count):
        """Of the operator."""
        last = self.stand_in.operator.passes + count
        self.wait(f"{count} passes", lambda: self.stand_in.operator.passes >= last)

    def log(self):
        path = self.folder / "sidecar.log"
        return path.read_text() if path.exists() else ""

    def ask_sidecar(self, command, *flags, **options):
        """As `kubectl exec` into the sidecar would."""
        state = self.folder / self.pods("headgroup")[0]
        config = state / self.name / "cluster.yaml"
        return autoscaler(command, config, *flags, env={"AUTOSCALER_STATE_DIR": state}, **options)

    def status(self):
        """None until there is one."""
        done = self.ask_sidecar("status", "--json", expect=None)
        return json.loads(done.stdout) if done.returncode == 0 else None

    def wait_until_joined(self, group):
        """Until the sidecar has seen Ray on each of the group's Pods."""

        def joined():
            nodes = (self.status() or {}).get("nodes", [])
            return {node["instance_id"] for node in nodes if node["state"] == "running"}

        self.wait("the sidecar to see the Pods", lambda: joined() >= set(self.pods(group)))

    def wait_for_log(self, text):
        self.wait(f"'{text}' in the log", lambda: text in self.log())

    def write_kubeconfig(self, user):
        """Returns an environment that names it."""
        authority = base64.b64encode(self.api.authority.read_bytes()).decode()
        server = {"server": f"https://127.0.0.1:{PORT}", "certificate-authority-data": authority}
        context = {"cluster": "test", "user": "user", "namespace": self.namespace}
        kubeconfig = {
            "current-context": "here",
            "contexts": [{"name": "here", "context": context}],
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "user", "user": user}],
        }
        (self.folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
        return {**os.environ, "KUBECONFIG": self.folder / "kubeconfig"}

    def start_containers(self, pod, ip, group):
        self.nodes.start(pod, ip, group)
        if is_head(pod) and self.has_sidecar:
            self.start_sidecar(name_of(pod))

    def start_sidecar(self, head):
        environment = {
            "PATH": f"{SOURCE_DIR}/scripts/packaging/kuberay:{AUTOSCALER.parent}:{os.defpath}",
            "AUTOSCALER_STATE_DIR": self.folder / head,
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT_HTTPS": str(PORT),
            "KUBERAY_CRD_VER": "v1",
            "RAY_HEAD_POD_NAME": head,
            **{k: v for k, v in os.environ.items() if k.endswith(("SAN_OPTIONS", "RAY_TMPDIR"))},
        }
        command = ["unshare", "--mount", "sh", "-ec", CONTAINER, "container"]
        command += [self.folder / "account", self.name, self.namespace]
        self.sidecars[head] = self.spawn(command, environment)

    def spawn(self, command, environment):
        with open(self.folder / "sidecar.log", "a") as log:
            return subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def stop_containers(self, name):
        if sidecar := self.sidecars.pop(name, None):
            sidecar.kill()
            sidecar.wait()
        self.nodes.stop(name)

    def close(self):
        self.stand_in.stopping.set()
        if self.stand_in.is_alive():
            self.stand_in.join()
        for sidecar in self.sidecars.values():
            sidecar.terminate()
        endings = [sidecar.wait(timeout=120) for sidecar in self.sidecars.values()]
        self.nodes.close()
        print(self.log())
        assert not any(endings), "a sidecar did not end cleanly on SIGTERM"


class SandboxCluster(Cluster):
    def submit(self, **options):
        """Submits work with the options of `sandbox submit`, and returns the job's number."""
        flags = [
            f"--{key.replace('_', '-')}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in options.items()
        ]
        return json.loads(self.nodes.act("submit", "--json", *flags))["job"]

    def cancel(self, job):
        self.nodes.act("cancel", "--job", job)

    def work(self):
        return self.nodes.inspect()["work"]

    def wait_until_running(self, count):
        self.wait(f"{count} running", lambda: self.work()["running"] == count)
