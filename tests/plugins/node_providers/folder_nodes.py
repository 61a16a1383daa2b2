"""NodeProviders as users write them, for a cloud that is a folder with a file for each node."""

import json
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

from ray.autoscaler.batching_node_provider import BatchingNodeProvider, NodeData
from ray.autoscaler.node_provider import NodeProvider

# Only the main thread may do this.
signal.signal(signal.SIGUSR1, signal.SIG_IGN)


class Plain(NodeProvider):
    def __init__(self, provider_config, cluster_name):
        super().__init__(provider_config, cluster_name)
        self.folder = Path(provider_config["folder"]) / cluster_name
        self.folder.mkdir(exist_ok=True)
        self.address = provider_config["address"]

    @staticmethod
    def bootstrap_config(cluster_config):
        cluster_config["provider"]["address"] = "127.0.0.2"
        for node_type in cluster_config["available_node_types"].values():
            node_type["node_config"].setdefault("command", ["sleep", "infinity"])
        return cluster_config

    def non_terminated_nodes(self, tag_filters):
        return [path.name for path in self.folder.iterdir()]

    def is_running(self, node_id):
        return True

    def node_tags(self, node_id):
        return json.loads((self.folder / node_id).read_text())

    def internal_ip(self, node_id):
        return self.address

    def create_node(self, node_config, tags, count):
        for _ in range(count):
            (self.folder / uuid.uuid4().hex).write_text(json.dumps(tags))

    def set_node_tags(self, node_id, tags):
        # In one step, since a listing may read it meanwhile.
        draft = self.folder.with_name(f"{node_id}.draft")
        draft.write_text(json.dumps({**self.node_tags(node_id), **tags}))
        draft.replace(self.folder / node_id)

    def terminate_node(self, node_id):
        (self.folder / node_id).unlink()


class Spawning(Plain):
    """Its nodes are child processes."""

    def create_node(self, node_config, tags, count):
        for _ in range(count):
            node = subprocess.Popen(node_config["command"])
            (self.folder / str(node.pid)).write_text(json.dumps(tags))

    def terminate_node(self, node_id):
        os.kill(int(node_id), signal.SIGKILL)
        super().terminate_node(node_id)


class Careless(Plain):
    """Keeps only the tags it knows, as Ray's Aliyun class does, and exits halfway through."""

    def create_node(self, node_config, tags, count):
        super().create_node(node_config, {k: tags[k] for k in tags if k.endswith("node-type")}, 1)
        if count > 1:
            sys.exit("the rack is sold out")

    def terminate_nodes(self, node_ids):
        if len(node_ids) > 1:
            raise RuntimeError("one at a time")
        super().terminate_nodes(node_ids)


class Batching(BatchingNodeProvider):
    """Its head exists already, and its workers are named TYPE.SUFFIX."""

    def get_node_data(self):
        nodes = {"head": NodeData(kind="head", type="head", ip="127.0.0.1", status="up-to-date")}
        for path in Path(self.provider_config["folder"]).iterdir():
            nodes[path.name] = NodeData("worker", path.stem, ip="127.0.0.2", status="up-to-date")
        return nodes

    def submit_scale_request(self, scale_request):
        folder = Path(self.provider_config["folder"])
        for node_id in scale_request.workers_to_delete:
            (folder / node_id).unlink()
        for node_type, count in scale_request.desired_num_workers.items():
            for _ in range(count - len(list(folder.glob(f"{node_type}.*")))):
                (folder / f"{node_type}.{uuid.uuid4().hex}").touch()
