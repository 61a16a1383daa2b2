"""Starts stopped VMs again. Ray's class would take any of the type, whatever it was launched as."""

from __future__ import annotations

import collections
import threading
from typing import Any

from .adapter import KIND_TAG, LAUNCH_HASH_TAG, TYPE_TAG, Tags

# On a head that Ray launched: our launch hash of the file with which `up` adopted it.
_ADOPTED_HASH_TAG = "autoscaler-launch-config"


class StoppedVms:
    def __init__(self) -> None:
        # By node type, so that two launches never pick the same VM.
        self._locks: dict[str, threading.Lock] = collections.defaultdict(threading.Lock)

    def start(self, provider: Any, tags: Tags, count: int) -> dict[str, Any]:
        """Starts up to `count` VMs with the launch hash in `tags`. Gives the operations by name."""
        from ray.autoscaler._private.gcp.node import GCPNodeType

        compute = provider.resources[GCPNodeType.COMPUTE]
        started = {}
        with self._locks[tags[TYPE_TAG]]:
            stopped = compute.list_instances({key: tags[key] for key in (KIND_TAG, TYPE_TAG)}, True)
            for vm in [vm for vm in stopped if _has_hash(vm, tags[LAUNCH_HASH_TAG])][:count]:
                # Labelled first, a VM is found under its request even if this process dies.
                compute.set_labels(vm, tags)
                started[vm["name"]] = compute.start_instance(vm["name"])
        return started


def _has_hash(vm: Any, launch_hash: str) -> bool:
    return launch_hash in map(vm.get_labels().get, (LAUNCH_HASH_TAG, _ADOPTED_HASH_TAG))
