"""One NodeProvider class, called the way Ray's launcher and autoscaler call it."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import sys
import threading
from pathlib import Path
from typing import Any

from .errors import Kind, ProviderError

Config = dict[str, Any]
Tags = dict[str, str]

CLUSTER_TAG = "ray-cluster-name"
NAME_TAG = "ray-node-name"
KIND_TAG = "ray-node-type"
TYPE_TAG = "ray-user-node-type"
REQUEST_TAG = "ray-launch-request"
LAUNCH_HASH_TAG = "ray-launch-config"


@dataclasses.dataclass(frozen=True)
class Host:
    internal_ip: str
    external_ip: str


@dataclasses.dataclass(frozen=True)
class NodeType:
    name: str
    node_config: Config
    resources: dict[str, float]
    labels: dict[str, str]


@dataclasses.dataclass
class TypeFacts:
    resources: dict[str, float] = dataclasses.field(default_factory=dict)
    first_host_resources: dict[str, float] = dataclasses.field(default_factory=dict)
    hosts_per_replica: int | None = None
    warnings: list[str] = dataclasses.field(default_factory=list)


class Adapter:
    """Fits any class. Subclasses make up for the habits of Ray's own."""

    STOPS_BY_DEFAULT = False
    MINIMUM_BILLED_SECONDS = 0
    # The bridge cannot honour these when a class has its own.
    UNUSED_HOOKS: tuple[str, ...] = ("get_command_runner", "prepare_for_head_node")

    def __init__(self, cls: Any, config: Config, state_dir: Path) -> None:
        self.cls = cls
        self.config = config
        self.state_dir = state_dir
        self.section: Config = config["provider"]
        self._provider: Any = None
        self._construction = threading.Lock()
        # A listing refreshes the caches that the questions about single nodes are answered from.
        self.listing = threading.RLock()
        # Ray's flag for classes that are not thread-safe, such as every BatchingNodeProvider.
        self.changing: contextlib.AbstractContextManager[Any] = (
            self.listing if self.section.get("foreground_node_launch") else contextlib.nullcontext()
        )
        for hook in filter(self._overrides, self.UNUSED_HOOKS):
            print(f"warning: {cls.__name__}.{hook} is never called", file=sys.stderr)

    @property
    def provider(self) -> Any:
        """Made at first use, since it may need what bootstrap_config adds."""
        with self._construction:
            if self._provider is None:
                self._provider = self.construct()
            return self._provider

    def construct(self) -> Any:
        return self.cls(copy.deepcopy(self.section), self.config["cluster_name"])

    def is_read_only(self) -> bool:
        return self._overrides("is_readonly") and bool(self.provider.is_readonly())

    def stops_instances(self) -> bool:
        return bool(self.section.get("cache_stopped_nodes", self.STOPS_BY_DEFAULT))

    def bootstrap(self, config: Config) -> Config:
        prepared: Config = self.cls.bootstrap_config(copy.deepcopy(config))
        return prepared

    def preview(self, config: Config) -> tuple[Config, list[str]]:
        """What `bootstrap` would give and what it would create, as far as that can be told."""
        if not self._overrides("bootstrap_config"):
            return config, []
        return config, [f"whatever {self.cls.__name__}.bootstrap_config finds missing"]

    def list_nodes(self) -> dict[str, Tags]:
        """The tags of every node that is starting or running, by id."""
        listed = self.provider.non_terminated_nodes({})
        return {node_id: self.provider.node_tags(node_id) for node_id in listed}

    def hosts(self, node_id: str, is_head: bool) -> list[Host]:
        """Empty until the node runs and has its addresses."""
        # Ray's autoscaler does without these two where nodes set themselves up.
        with contextlib.suppress(NotImplementedError):
            if not self.provider.is_running(node_id):
                return []
        internal_ip, external_ip = self.provider.internal_ip(node_id), None
        # Some classes wait for ever when asked for an address that a node was not given.
        if not self.section.get("use_internal_ips") or (
            is_head and self.section.get("use_external_head_ip")
        ):
            with contextlib.suppress(NotImplementedError):
                external_ip = self.provider.external_ip(node_id)
        return [Host(internal_ip, external_ip or "")] if internal_ip else []

    def failure(self, node_id: str) -> ProviderError | None:
        """Why a node without hosts will never have any, if the last listing tells."""
        return None

    def interruption(self, node_id: str) -> str | None:
        """Why the cloud is taking or has taken a node away, if the last listing tells."""
        return None

    def is_off(self, node_id: str) -> bool:
        """Whether a listed node has stopped, so that its addresses may be another's by now."""
        return False

    def create(self, node_type: NodeType, tags: Tags, count: int) -> Any:
        if tags.get(KIND_TAG) != "head" and not self.provider.safe_to_scale():
            raise ProviderError(Kind.TRANSIENT, f"{self.cls.__name__} says it is not safe to scale")
        return self.create_with(self.provider, node_type, tags, count)

    def create_with(self, provider: Any, node_type: NodeType, tags: Tags, count: int) -> Any:
        node_config, tags = self.launch_arguments(node_type, tags)
        created = provider.create_node_with_resources_and_labels(
            node_config, tags, count, dict(node_type.resources), dict(node_type.labels)
        )
        provider.post_process()
        return created

    def launch_arguments(self, node_type: NodeType, tags: Tags) -> tuple[Config, Tags]:
        """The whole node config, and the tags with its launch hash. The class may change both."""
        from ray.autoscaler._private.util import hash_launch_conf

        is_head = tags.get(KIND_TAG) == "head"
        # bootstrap_config leaves there what the head alone may have, such as its role.
        base = (self.config.get("head_node") or {}) if is_head else {}
        node_config = copy.deepcopy({**base, **node_type.node_config})
        tags = dict(tags)
        if LAUNCH_HASH_TAG not in tags:
            tags[LAUNCH_HASH_TAG] = hash_launch_conf(node_config, self.config.get("auth", {}))
        return node_config, tags

    def terminate(self, node_ids: list[str]) -> None:
        """The ids are from the latest listing. If this raises, some of them may be untouched."""
        self.provider.terminate_nodes(list(node_ids))
        self.provider.post_process()

    def set_tags(self, node_id: str, tags: Tags) -> None:
        with self.changing:
            self.provider.set_node_tags(node_id, dict(tags))

    def describe_type(self, node_type: NodeType) -> TypeFacts:
        config = copy.deepcopy(self.config)
        types = config["available_node_types"]
        entry = {
            **types.get(node_type.name, {}),
            "node_config": copy.deepcopy(node_type.node_config),
            "resources": dict(node_type.resources),
        }
        # Without the others, one bad type does not spoil the answers for the rest.
        head = config["head_node_type"]
        config["available_node_types"] = {head: {"resources": {}, **types[head]}}
        config["available_node_types"][node_type.name] = entry
        filled = self.cls.fillout_available_node_types_resources(config)
        return TypeFacts(resources=filled["available_node_types"][node_type.name]["resources"])

    def _overrides(self, method: str) -> bool:
        from ray.autoscaler.node_provider import NodeProvider

        return getattr(self.cls, method) is not getattr(NodeProvider, method)


class StoppingAdapter(Adapter):
    """For the classes whose `cache_stopped_nodes` is on unless the file turns it off."""

    STOPS_BY_DEFAULT = True
