"""Run by Ray's Python: launches the head of the cluster file on stdin, as `ray up` does."""

import json
import sys

from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
from ray.autoscaler._private.util import hash_launch_conf, prepare_config

config = AWSNodeProvider.bootstrap_config(prepare_config(json.load(sys.stdin)))
head_type = config["head_node_type"]
node_config = config["head_node"] | config["available_node_types"][head_type]["node_config"]
tags = {
    "ray-node-name": f"ray-{config['cluster_name']}-head",
    "ray-node-type": "head",
    "ray-node-status": "up-to-date",
    "ray-user-node-type": head_type,
    "ray-launch-config": hash_launch_conf(node_config, config["auth"]),
}
AWSNodeProvider(config["provider"], config["cluster_name"]).create_node(node_config, tags, 1)
