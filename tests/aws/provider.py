"""The provider's methods. Each call is a new process, as after a restart of the daemon."""

import json
import subprocess
import uuid

from aws.moto_cloud import OLD_IMAGE, REGION
from support.paths import BUILD_DIR


class ProviderError(Exception):
    def __init__(self, kind, message):
        super().__init__(f"{kind}: {message}")


def cluster_file(worker=None, **provider):
    """A cluster of a new name. `worker` adds to that type's node_config; None removes a key."""
    base = {"InstanceType": "m5.large", "ImageId": OLD_IMAGE}
    worker = {key: value for key, value in (base | (worker or {})).items() if value is not None}
    return {
        "cluster_name": f"c{uuid.uuid4().hex[:8]}",
        "max_workers": 1000,
        "provider": {"type": "aws", "region": REGION, "cache_stopped_nodes": False} | provider,
        "auth": {"ssh_user": "ubuntu"},
        "head_node_type": "head",
        "available_node_types": {
            "head": {"resources": {}, "node_config": base},
            "worker": {"resources": {}, "node_config": worker},
        },
    }


def family_file(image=OLD_IMAGE, **family):
    """The same in three zones, with a worker type that has these keys of a family."""
    zones = ",".join(REGION + letter for letter in "abc")
    config = cluster_file({"InstanceType": None, "ImageId": image}, availability_zone=zones)
    config["available_node_types"]["worker"] |= family
    return config


def ids(instances):
    return sorted(instance["id"] for instance in instances)


def launch_call(count, request_id=None, kind="worker", node_type=None, **more):
    return {
        "method": "launch",
        "count": count,
        "request_id": request_id or uuid.uuid4().hex,
        "kind": kind,
        "type": node_type or kind,
    } | more


class Provider:
    def __init__(self, config):
        self.config = config
        self.name = config.get("cluster_name", "default")
        self._prepared = False
        self.is_daemon = False

    def at_once(self, *calls):
        about = {"config": self.config, "prepared": self._prepared, "is_daemon": self.is_daemon}
        done = subprocess.run(
            [BUILD_DIR / "tests/aws/aws_driver"],
            input=json.dumps(about | {"calls": calls}),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        results = json.loads(done.stdout)
        for result in results:
            if result["error"]:
                raise ProviderError(**result["error"])
        return [result["value"] for result in results]

    def prepare(self, dry_run=False):
        """Gives the creations. Later calls use the prepared config."""
        [result] = self.at_once({"method": "prepare", "dry_run": dry_run})
        if not dry_run:
            self.config = result["config"]
            self._prepared = True
        return result["creations"]

    def launch(self, *arguments, **options):
        return self.at_once(launch_call(*arguments, **options))[0]

    def launch_ids(self, *arguments, **options):
        return ids(self.launch(*arguments, **options)["instances"])

    def list(self, **options):
        return self.at_once({"method": "list"} | options)[0]

    def terminate(self, instance_ids, **options):
        self.at_once({"method": "terminate", "ids": instance_ids} | options)

    def describe(self, node_type="worker"):
        return self.at_once({"method": "describe", "type": node_type})[0]

    def node_config(self, node_type="worker"):
        return self.config["available_node_types"][node_type]["node_config"]


def prepared(worker=None, **provider):
    result = Provider(cluster_file(worker, **provider))
    result.prepare()
    return result
