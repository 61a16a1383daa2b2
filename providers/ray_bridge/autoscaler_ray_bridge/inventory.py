"""The cluster's instances, put together from a NodeProvider's answers about single nodes."""

from __future__ import annotations

import contextlib
import dataclasses

from .adapter import CLUSTER_TAG, KIND_TAG, REQUEST_TAG, Adapter, Host, Tags
from .errors import Kind, ProviderError

_GCS_ADDRESS_TAG = "autoscaler-gcs-address"


@dataclasses.dataclass(frozen=True)
class Instance:
    id: str
    tags: Tags
    running: bool
    hosts: list[Host]
    failure: dict[str, str] | None = None
    interruption: dict[str, str] | None = None


class Inventory:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._last: dict[str, Instance] = {}
        self._claims: dict[str, str] = {}

    def instances(self) -> list[Instance]:
        with self._adapter.listing:
            listed = self._adapter.list_nodes()
            described = filter(None, map(self._describe, listed.keys(), listed.values()))
            self._last = {instance.id: instance for instance in described}
            self._claims = {key: self._claims[key] for key in self._claims.keys() & self._last}
            return list(self._last.values())

    def claim(self, node_id: str, request_id: str) -> bool:
        """Lists a node under a request whose tag it lacks, unless another was first."""
        with self._adapter.listing:
            return self._claims.setdefault(node_id, request_id) == request_id

    def set_tags(self, node_id: str, tags: Tags) -> None:
        # Classes look the node up in what they last listed.
        if node_id not in self._last and not self._listed([node_id]):
            raise ProviderError(Kind.TRANSIENT, f"{node_id} is not listed")
        self._adapter.set_tags(node_id, tags)

    def terminate(self, node_ids: list[str]) -> None:
        """Passes over what is not this cluster's, and lets no failure spare the others."""
        # What made the batch fail shows again when its nodes are tried one by one.
        with contextlib.suppress(Exception):
            return self._terminate_listed(node_ids)
        failure = None
        for node_id in self._listed(node_ids):
            try:
                self._terminate_listed([node_id])
            except Exception as error:
                failure = error
        if failure:
            raise failure

    def _terminate_listed(self, node_ids: list[str]) -> None:
        with self._adapter.changing:
            if ours := self._listed(node_ids):
                self._adapter.terminate(ours)

    def _listed(self, node_ids: list[str]) -> list[str]:
        wanted = set(node_ids)
        return [instance.id for instance in self.instances() if instance.id in wanted]

    def _describe(self, node_id: str, listed_tags: Tags) -> Instance | None:
        cluster = self._adapter.config["cluster_name"]
        tags = {key: str(value) for key, value in listed_tags.items()}
        # A class lists its own cluster, and need not keep the name as a tag.
        if tags.setdefault(CLUSTER_TAG, cluster) != cluster:
            return None
        if node_id in self._claims:
            tags[REQUEST_TAG] = self._claims[node_id]
        is_head = tags.get(KIND_TAG) == "head"
        if is_head and self._adapter.section.get("gcs_address"):
            tags[_GCS_ADDRESS_TAG] = self._adapter.section["gcs_address"]

        reason = self._adapter.interruption(node_id)
        notice = {"reason": reason} if reason else None
        # A running worker keeps its addresses, and on some clouds each question is a request.
        last = self._last.get(node_id)
        same_launch = last and last.tags.get(REQUEST_TAG) == tags.get(REQUEST_TAG)
        if last and last.running and same_launch and not (is_head or self._adapter.is_off(node_id)):
            return dataclasses.replace(last, tags=tags, interruption=notice)
        if hosts := self._adapter.hosts(node_id, is_head):
            return Instance(node_id, tags, running=True, hosts=hosts)
        failure = self._adapter.failure(node_id)
        return Instance(node_id, tags, False, [], failure.encode() if failure else None, notice)
