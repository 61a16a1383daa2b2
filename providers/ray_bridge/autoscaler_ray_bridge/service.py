"""The calls of the protocol."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .adapter import Adapter, NodeType
from .calls import Calls
from .errors import Kind, ProviderError
from .inventory import Inventory
from .launcher import Launcher, Request
from .loading import load_adapter
from .memory import Memory
from .protocol import VERSION, Reply

_DEFAULT_LISTING_LAG_SECONDS = 15


class Service:
    # The handshake sets them.
    _adapter: Adapter
    _inventory: Inventory
    _launcher: Launcher
    _memory: Memory

    def __init__(self) -> None:
        self._calls = Calls()

    def handshake(self, request: Any, _seconds: float) -> Reply:
        config = {**json.loads(request.config_json), "cluster_name": request.cluster_name}
        lag = config["provider"].get("listing_lag_s", _DEFAULT_LISTING_LAG_SECONDS)
        if not isinstance(lag, (int, float)) or not 0 <= lag <= 3600:
            raise ProviderError(Kind.INVALID_CONFIG, "provider.listing_lag_s must be 0 to 3600")
        state_dir = Path(request.state_dir)
        self._memory = Memory(state_dir / "bootstrapped.json", config)
        config = self._memory.recall(config)
        self._adapter = load_adapter(config, state_dir)
        self._inventory = Inventory(self._adapter)
        self._launcher = Launcher(self._adapter, self._inventory, state_dir / "open-launches", lag)
        return {
            "protocol_version": VERSION,
            "name": self._adapter.cls.__name__,
            "needs_bootstrap": not config["provider"].get("disable_node_updaters"),
            "stops_instances": self._adapter.stops_instances(),
            "read_only": self._adapter.is_read_only(),
            "listing_lag_ms": int(lag * 1000),
            "minimum_billed_ms": self._adapter.MINIMUM_BILLED_SECONDS * 1000,
        }

    def list(self, _request: Any, seconds: float) -> Reply:
        instances = self._calls.read(self._inventory.instances, seconds)
        return {"instances": [dataclasses.asdict(instance) for instance in instances]}

    def launch(self, request: Any, seconds: float) -> Reply:
        order = Request(
            request.request_id,
            self._node_type(request.node_type),
            request.count,
            dict(request.tags),
        )
        result = self._calls.change(lambda: self._launcher.launch(order), seconds, key=order.id)
        return {
            "instances": [dataclasses.asdict(instance) for instance in result.instances],
            "shortfall": result.shortfall.encode() if result.shortfall else None,
        }

    def terminate(self, request: Any, seconds: float) -> Reply:
        node_ids = [*request.instance_ids]
        self._calls.change(lambda: self._inventory.terminate(node_ids), seconds)
        return {}

    def set_tags(self, request: Any, seconds: float) -> Reply:
        tags = dict(request.tags)
        self._calls.change(lambda: self._inventory.set_tags(request.instance_id, tags), seconds)
        return {}

    def describe_type(self, request: Any, seconds: float) -> Reply:
        node_type = self._node_type(request.node_type)
        facts = self._calls.read(lambda: self._adapter.describe_type(node_type), seconds)
        return dataclasses.asdict(facts)

    def prepare(self, request: Any, seconds: float) -> Reply:
        config = json.loads(request.config_json)
        creations: Sequence[str] = ()
        if not request.dry_run:
            prepared = self._calls.change(lambda: self._adapter.bootstrap(config), seconds)
            self._memory.record(config, prepared)
        elif self._memory.is_known:
            prepared = self._memory.recall(config)
        else:
            prepared, creations = self._calls.read(lambda: self._adapter.preview(config), seconds)
        return {"config_json": json.dumps(prepared), "creations": creations}

    def _node_type(self, message: Any) -> NodeType:
        # Ray refuses 4.0 CPUs.
        resources = {
            name: int(amount) if amount.is_integer() else amount
            for name, amount in {**message.resources, **message.first_host_resources}.items()
        }
        node_config = self._memory.recall(
            json.loads(message.node_config_json) or {},
            at=("available_node_types", message.name, "node_config"),
        )
        return NodeType(message.name, node_config, resources, dict(message.labels))
