"""Ray's GCPNodeProvider: TPU pods as replicas of several hosts, and listings that are whole."""

from __future__ import annotations

import contextlib
import contextvars
import copy
import logging
import queue
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .adapter import KIND_TAG, Adapter, Config, Host, NodeType, Tags, TypeFacts
from .errors import Kind, ProviderError, classify
from .gcp_machines import resources_of
from .gcp_preemption import Preemptions, Standing, is_off, widen_listings
from .gcp_reuse import StoppedVms
from .gcp_tpus import accept_googles_names, is_tpu, pod_shape
from .tpu_search import HAD_PODS_TAG, TpuSearch

_LISTINGS = {
    "compute.instances.list": "items",
    "compute.zoneOperations.list": "items",
    "tpu.projects.locations.nodes.list": "nodes",
}
_CREATIONS = {
    "cloudresourcemanager.projects.create": "the project",
    "cloudresourcemanager.projects.setIamPolicy": "roles for the head's service account",
    "compute.projects.setCommonInstanceMetadata": "an SSH key in the project's metadata",
    "iam.projects.serviceAccounts.create": "a service account for the head",
}
_NOTICES = {
    Standing.STOPPING: "Google is preempting it",
    Standing.PREEMPTED: "Google has preempted it",
}
_IMAGE_ADVICE = (
    "Google withdraws old images, Ray's default among them. Set `sourceImage` in the node_config "
    "of {type} to one that `gcloud compute images list --uri` shows"
)
_PARALLEL_DELETIONS = 8
_PREVIEWING = contextvars.ContextVar("previewing", default=False)


class _WouldCreate(Exception):
    pass


class GcpAdapter(Adapter):
    # Its command runner does nothing but reach every host of a pod.
    UNUSED_HOOKS = ("prepare_for_head_node",)
    MINIMUM_BILLED_SECONDS = 60

    def __init__(self, cls: Any, config: Config, state_dir: Path) -> None:
        super().__init__(cls, config, state_dir)
        self._idle_writers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Without this flag, which bootstrap_config sets, pods would be missing from listings.
        if any(is_tpu(entry["node_config"]) for entry in config["available_node_types"].values()):
            self.section["_has_tpus"] = True
        self._lists_pods = bool(self.section.get("_has_tpus"))
        self._search = TpuSearch(lambda: self._construct(with_pods=True))
        self._unmarked_heads: list[str] = []
        self._preemptions = Preemptions(keeps_stopped_vms=self.stops_instances())
        self._standings: dict[str, Standing] = {}
        self._stopped_vms = StoppedVms()
        _amend_ray()

    def construct(self) -> Any:
        return self._construct(with_pods=self._lists_pods)

    def bootstrap(self, config: Config) -> Config:
        self._check_project()
        # Pods may outlive the last TPU type in the file, so an earlier run's flag is handed on.
        if self.section.get("_has_tpus"):
            config = {**config, "provider": {**config["provider"], "_has_tpus": True}}
        return super().bootstrap(config)

    def preview(self, config: Config) -> tuple[Config, list[str]]:
        """Runs the real thing, as far as its first request that would change something."""
        previewing = _PREVIEWING.set(True)
        try:
            return self.bootstrap(config), []
        except _WouldCreate as creation:
            return config, [f"{creation}, and whatever else Ray's GCP setup then finds missing"]
        finally:
            _PREVIEWING.reset(previewing)

    def list_nodes(self) -> dict[str, Tags]:
        nodes = super().list_nodes()
        had_pods = any(HAD_PODS_TAG in tags for tags in nodes.values())
        if not self._lists_pods and self._search.finds_pods(had_pods):
            with self._construction:
                self._lists_pods, self._provider = True, None
            nodes = super().list_nodes()
        machines = self.provider.cached_nodes
        self._standings = self._preemptions.sort({name: machines[name] for name in nodes})
        nodes = {name: tags for name, tags in nodes.items() if name in self._standings}
        self._unmarked_heads = [
            node_id
            for node_id, tags in nodes.items()
            if tags.get(KIND_TAG) == "head" and HAD_PODS_TAG not in tags
        ]
        return nodes

    def interruption(self, node_id: str) -> str | None:
        return _NOTICES.get(self._standings[node_id])

    def is_off(self, node_id: str) -> bool:
        return is_off(self.provider.cached_nodes[node_id])

    def failure(self, node_id: str) -> ProviderError | None:
        # A worker goes by its notice. `up` replaces a head that has failed.
        is_head = self.provider.node_tags(node_id).get(KIND_TAG) == "head"
        reason = self.interruption(node_id)
        return ProviderError(Kind.NO_CAPACITY, reason) if is_head and reason else None

    def hosts(self, node_id: str, is_head: bool) -> list[Host]:
        node = self.provider.cached_nodes.get(node_id)
        if node is None or not node.is_running():
            return []
        if "machineType" in node:
            addresses = [(node.get_internal_ip(), node.get_external_ip())]
        else:
            workers = range(node.num_workers)
            addresses = [(node.get_internal_ip(i), node.get_external_ip(i)) for i in workers]
        if not all(internal for internal, _ in addresses):
            return []
        return [Host(internal, external or "") for internal, external in addresses]

    def create(self, node_type: NodeType, tags: Tags, count: int) -> Any:
        if is_tpu(node_type.node_config) and not self.section.get("_has_tpus"):
            # Only `up` gives the head the right to create pods.
            raise ProviderError(Kind.INVALID_CONFIG, "run `up` again to add a first TPU node type")
        if is_tpu(node_type.node_config):
            self._mark_heads()
        with self._writer() as writer:
            # The class would reuse outdated VMs, and take running pods for stopped ones.
            writer.cache_stopped_nodes = False
            launched = {}
            if self.stops_instances() and not is_tpu(node_type.node_config):
                _, tags = self.launch_arguments(node_type, tags)
                launched = self._stopped_vms.start(writer, tags, count)
            if missing := count - len(launched):
                launched.update(self._create_new(writer, node_type, tags, missing) or {})
            return launched

    def terminate(self, node_ids: list[str]) -> None:
        standings = self._standings
        removable = (Standing.LIVE, Standing.PREEMPTED)
        node_ids = [node_id for node_id in node_ids if standings.get(node_id) in removable]

        def terminate_one(node_id: str) -> None:
            with self._writer() as writer:
                if standings[node_id] is Standing.PREEMPTED:
                    writer.cache_stopped_nodes = False
                writer.terminate_node(node_id)

        self._preemptions.expect_gone(node_ids)
        with ThreadPoolExecutor(_PARALLEL_DELETIONS) as pool:
            deletions = [pool.submit(terminate_one, node_id) for node_id in node_ids]
        for deletion in deletions:
            deletion.result()

    def set_tags(self, node_id: str, tags: Tags) -> None:
        with self._writer() as writer:
            writer.set_node_tags(node_id, dict(tags))

    def describe_type(self, node_type: NodeType) -> TypeFacts:
        facts = super().describe_type(node_type)
        if not is_tpu(node_type.node_config):
            self._add_size(node_type, facts)
            return facts
        pod = pod_shape(node_type.node_config)
        facts.hosts_per_replica = pod.hosts
        facts.resources.setdefault("TPU", pod.chips_per_host)
        facts.first_host_resources[f"TPU-{pod.name}-head"] = 1
        # The class gives such a resource to every host, and under Google's name for the type.
        for name in [name for name in facts.resources if re.fullmatch("TPU-.*-head", name)]:
            amount = facts.resources.pop(name)
            if name in node_type.resources:
                facts.first_host_resources[name] = amount
        return facts

    def _create_new(self, writer: Any, node_type: NodeType, tags: Tags, count: int) -> Any:
        try:
            return self.create_with(writer, node_type, tags, count)
        except Exception as error:
            if not re.search(r"/global/images/\S+ (was not found|is obsolete)", str(error)):
                raise
            advice = _IMAGE_ADVICE.format(type=node_type.name)
            raise ProviderError(Kind.INVALID_CONFIG, f"{classify(error)}. {advice}") from error

    def _add_size(self, node_type: NodeType, facts: TypeFacts) -> None:
        from ray.autoscaler._private.gcp.node import GCPNodeType

        name = str(node_type.node_config.get("machineType", "")).rpartition("/")[2]
        if not name:
            return
        compute = self.provider.resources[GCPNodeType.COMPUTE].resource
        request = compute.machineTypes().get(
            project=self.section["project_id"],
            zone=self.section["availability_zone"],
            machineType=name,
        )
        try:
            machine_type = request.execute()
        except Exception as error:
            if classify(error).kind != Kind.DENIED:
                raise
            facts.warnings.append(f"found no size for {name}; allow compute.machineTypes.get")
            return
        is_head = node_type.name == self.config["head_node_type"]
        size = resources_of(machine_type, node_type.node_config, is_head)
        facts.resources = {**size, **facts.resources}

    def _construct(self, with_pods: bool) -> Any:
        self._check_project()
        section = {**copy.deepcopy(self.section), "_has_tpus": with_pods}
        return self.cls(section, self.config["cluster_name"])

    def _mark_heads(self) -> None:
        """Tells those who may not list pods that this cluster may have some."""
        heads, self._unmarked_heads = self._unmarked_heads, []
        for head in heads:
            try:
                self.set_tags(head, {HAD_PODS_TAG: "true"})
            except Exception as error:
                print(f"warning: cannot label {head}: {classify(error)}", file=sys.stderr)

    def _check_project(self) -> None:
        if not self.section.get("project_id"):
            raise ProviderError(Kind.INVALID_CONFIG, "set provider.project_id to your GCP project")

    @contextlib.contextmanager
    def _writer(self) -> Iterator[Any]:
        """A provider object for one change.

        Each holds its lock until Google has finished, which for a pod takes minutes. Shared, it
        would hold up listings and every other launch for that long.
        """
        try:
            writer = self._idle_writers.get_nowait()
        except queue.Empty:
            writer = None
        # One that was made before pods were found cannot reach them.
        if writer is None or writer.provider_config["_has_tpus"] != self._lists_pods:
            writer = self.construct()
        writer.cache_stopped_nodes = self.stops_instances()
        writer.cached_nodes = {}
        try:
            yield writer
        finally:
            self._idle_writers.put(writer)


def _amend_ray() -> None:
    _intercept_requests()
    widen_listings()
    accept_googles_names()
    # It warns that pods cannot be autoscaled.
    logging.getLogger("ray.autoscaler._private.gcp.config").addFilter(
        lambda record: not record.getMessage().startswith("TPU pod detected")
    )


def _intercept_requests() -> None:
    """Holds back changes during a preview, and makes listings whole.

    Ray reads the first page of a listing, and would take the machines after it for gone.
    """
    from googleapiclient import discovery, http

    execute = http.HttpRequest.execute

    def execute_whole(request: Any, *args: Any, **kwargs: Any) -> Any:
        only_reads = request.method == "GET" or request.methodId.endswith(".getIamPolicy")
        if _PREVIEWING.get() and not only_reads:
            raise _WouldCreate(_CREATIONS.get(request.methodId, request.methodId))
        whole = page = execute(request, *args, **kwargs)
        field = _LISTINGS.get(request.methodId)
        while field:
            if page.get("unreachable"):
                raise ProviderError(Kind.TRANSIENT, f"Google cannot reach {page['unreachable']}")
            if not page.get("nextPageToken"):
                break
            request.uri = discovery._add_query_parameter(
                request.uri, "pageToken", page["nextPageToken"]
            )
            page = execute(request, *args, **kwargs)
            whole.setdefault(field, []).extend(page.get(field, []))
        return whole

    http.HttpRequest.execute = execute_whole
