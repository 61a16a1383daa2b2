"""One call of each of Ray's own schedulers, on a cluster file and a snapshot."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from google.protobuf.json_format import ParseDict
from ray.autoscaler._private.node_provider_availability_tracker import NodeAvailabilitySummary
from ray.autoscaler._private.resource_demand_scheduler import (
    ResourceDemandScheduler as SchedulerV1,
)
from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.autoscaler.v2.schema import AutoscalerInstance
from ray.core.generated.autoscaler_pb2 import ClusterResourceState
from ray.core.generated.common_pb2 import PlacementStrategy
from ray.core.generated.gcs_pb2 import PlacementGroupTableData
from ray.core.generated.instance_manager_pb2 import Instance, NodeKind

Tree = dict[str, Any]
# All the preparation is done; calling it schedules once, and gives the launches by type.
Call = Callable[[], dict[str, int]]


def is_head(node: Any) -> bool:
    return "node:__internal_head__" in node.total_resources


class Nodes:
    """The little that v1's scheduler asks of a provider. A node's address is its id."""

    def __init__(self, nodes: Any) -> None:
        self.tags = {
            node.instance_id: {
                "ray-node-type": "head" if is_head(node) else "worker",
                "ray-user-node-type": node.ray_node_type_name,
                "ray-node-status": "up-to-date",
            }
            for node in nodes
        }

    def node_tags(self, node_id: str) -> dict[str, str]:
        return self.tags[node_id]

    def internal_ip(self, node_id: str) -> str:
        return node_id


def as_table_entry(gang: Any) -> Any:
    strategy = gang.details.split(":")[1].split("|")[0]
    group = PlacementGroupTableData(strategy=PlacementStrategy.Value(strategy))
    for request in gang.requests:
        group.bundles.add().unit_resources.update(request.resources_bundle)
    return group


def v1(config: Tree, snapshot: Tree) -> Call:
    """Gets the whole demand, not its usual first 1,000 requests, and no pacing."""
    state = ParseDict(snapshot, ClusterResourceState())
    nodes = state.node_states
    types = config["available_node_types"]
    head_type = config["head_node_type"]
    scheduler = SchedulerV1(Nodes(nodes), types, config["max_workers"], head_type, 1e9)
    arguments = {
        "nodes": [node.instance_id for node in nodes],
        "launching_nodes": {},
        "resource_demands": [
            dict(entry.request.resources_bundle)
            for entry in state.pending_resource_requests
            for _ in range(entry.count)
        ],
        "unused_resources_by_ip": {n.instance_id: dict(n.available_resources) for n in nodes},
        "pending_placement_groups": list(map(as_table_entry, state.pending_gang_resource_requests)),
        "max_resources_by_ip": {n.instance_id: dict(n.total_resources) for n in nodes},
        "ensure_min_cluster_size": [],
        "node_availability_summary": NodeAvailabilitySummary({}),
    }
    return lambda: dict(scheduler.get_nodes_to_launch(**arguments)[0])


def as_instance(node: Any) -> Any:
    record = Instance(
        instance_id=node.instance_id,
        cloud_instance_id=node.instance_id,
        instance_type=node.ray_node_type_name,
        node_id=node.node_id.hex(),
        node_kind=NodeKind.HEAD if is_head(node) else NodeKind.WORKER,
        status=Instance.RAY_RUNNING,
    )
    return AutoscalerInstance(node.instance_id, node, record)


def as_booting_instance(instance_id: str, node_type: str) -> Any:
    record = Instance(
        instance_id=instance_id,
        cloud_instance_id=instance_id,
        instance_type=node_type,
        node_kind=NodeKind.WORKER,
        status=Instance.ALLOCATED,
    )
    return AutoscalerInstance(instance_id, None, record)


def v2_request(config: Tree, state: Any, booting: dict[str, str]) -> Any:
    """What Ray's reconciler asks its scheduler. `booting` has the node type of each instance id."""
    types = {
        name: NodeTypeConfig(
            name,
            min_worker_nodes=entry.get("min_workers", 0),
            max_worker_nodes=entry["max_workers"] + (name == config["head_node_type"]),
            resources=entry["resources"],
        )
        for name, entry in config["available_node_types"].items()
    }
    return SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs=types,
        max_num_nodes=config["max_workers"] + 1,
        idle_timeout_s=60 * config.get("idle_timeout_minutes", 5),
        resource_requests=list(state.pending_resource_requests),
        gang_resource_requests=list(state.pending_gang_resource_requests),
        current_instances=[
            *map(as_instance, state.node_states),
            *(as_booting_instance(*entry) for entry in booting.items()),
        ],
    )


def v2_decide(request: Any) -> Tree:
    reply = ResourceDemandScheduler().schedule(request)
    launches: Counter[str] = Counter()
    for launch in reply.to_launch:
        launches[launch.instance_type] += launch.count
    return {
        "launch": dict(sorted(launches.items())),
        "terminate": [termination.instance_id for termination in reply.to_terminate],
    }


def v2(config: Tree, snapshot: Tree) -> Call:
    request = v2_request(config, ParseDict(snapshot, ClusterResourceState()), booting={})
    return lambda: v2_decide(request)["launch"]
