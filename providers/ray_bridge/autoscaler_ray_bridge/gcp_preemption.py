"""Spot machines that Google is preempting, which Ray's listing leaves out from the first moment."""

from __future__ import annotations

import contextlib
from typing import Any

from .adapter import KIND_TAG, Tags

_ON_ITS_WAY = ("PENDING_STOP", "STOPPING")
_GONE = ("TERMINATED", "PREEMPTED")


class Preemptions:
    """For one thread at a time, but for `expect_gone`."""

    def __init__(self) -> None:
        # The spot workers of the last listing, and those of them that are being preempted.
        self._watched: dict[str, tuple[Any, Tags]] = {}
        self._preempted: set[str] = set()
        self._ended_by_us: set[str] = set()

    def __contains__(self, node_id: str) -> bool:
        return node_id in self._preempted

    def expect_gone(self, node_ids: list[str]) -> None:
        self._ended_by_us.update(node_ids)

    def add_to(self, listed: dict[str, Tags], cached_nodes: dict[str, Any]) -> None:
        """Lists a preempted worker while it shuts down, or once if that was too quick to see."""
        watched = {
            node_id: (cached_nodes[node_id], tags)
            for node_id, tags in listed.items()
            if tags.get(KIND_TAG) == "worker" and _is_running_spot(cached_nodes[node_id])
        }
        preempted = set()
        for node_id in self._watched.keys() - listed.keys() - self._ended_by_us:
            node, tags = self._watched[node_id]
            state = _present_state(node, node_id)
            if state in _ON_ITS_WAY or (state in _GONE and node_id not in self._preempted):
                listed[node_id] = tags
                watched[node_id] = (node, tags)
                preempted.add(node_id)
        self._ended_by_us &= watched.keys() | listed.keys()
        self._watched, self._preempted = watched, preempted


def _is_running_spot(node: Any) -> bool:
    scheduling = node.get("scheduling") or node.get("schedulingConfig") or {}
    is_spot = scheduling.get("provisioningModel") == "SPOT" or scheduling.get("spot")
    return bool(node.is_running() and (is_spot or scheduling.get("preemptible")))


def _present_state(node: Any, node_id: str) -> str | None:
    # A notice is only a help. Without it the machine counts as lost, as it soon will be.
    with contextlib.suppress(Exception):
        return str(node.resource.get_instance(node_id)[node.STATUS_FIELD])
    return None
