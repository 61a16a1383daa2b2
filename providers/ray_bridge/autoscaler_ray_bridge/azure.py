"""Ray's AzureNodeProvider, with few requests to a listing and failures that are seen."""

from __future__ import annotations

from typing import Any

from .adapter import CLUSTER_TAG, Config, Host, StoppingAdapter
from .azure_roles import sparing_role_assignments
from .errors import Kind, ProviderError


class AzureAdapter(StoppingAdapter):
    def construct(self) -> Any:
        provider = super().construct()
        describe = provider._extract_metadata

        def describe_if_ours(vm: Any) -> dict[str, Any]:
            # The class asks three things of every VM in the resource group, and raises at one
            # whose network is not like its own.
            if (vm.tags or {}).get(CLUSTER_TAG) != self.config["cluster_name"]:
                return {"name": vm.name, "tags": {}, "status": ""}
            return {**describe(vm), "provisioning_state": vm.provisioning_state}

        provider._extract_metadata = describe_if_ours
        return provider

    def bootstrap(self, config: Config) -> Config:
        try:
            with sparing_role_assignments():
                return super().bootstrap(config)
        except Exception as error:
            if "RoleAssignmentExists" not in str(error):
                raise
        # The identity has its role under another name, which Ray's setup must replace, once.
        return super().bootstrap(config)

    def hosts(self, node_id: str, is_head: bool) -> list[Host]:
        """From the last listing, where the class lists the whole group again for each node."""
        node = self.provider.cached_nodes.get(node_id, {})
        if node.get("status") != "running" or not node["internal_ip"]:
            return []
        return [Host(node["internal_ip"], node.get("external_ip") or "")]

    def failure(self, node_id: str) -> ProviderError | None:
        # A VM for which Azure had no room stays in the resource group. One that has been set up
        # has the same state after a failed update, and may well start again.
        node = self.provider.cached_nodes.get(node_id, {})
        is_new = node.get("tags", {}).get("ray-node-status", "uninitialized") == "uninitialized"
        if node.get("provisioning_state") != "Failed" or not is_new:
            return None
        reason = "Azure could not provision it; see the deployments of the resource group"
        return ProviderError(Kind.NO_CAPACITY, reason)

    def terminate(self, node_ids: list[str]) -> None:
        super().terminate(node_ids)
        # Newer versions delete in the background, where a failure would go unseen.
        deletions = dict(getattr(self.provider, "terminating_nodes", {}))
        for node_id in deletions.keys() & node_ids:
            deletions[node_id].result()
