"""The Ray resources of a Compute Engine machine."""

from __future__ import annotations

import re

from .adapter import Config

# The share of RAM that is the resource `memory`. Ray gives the rest to its object store.
_MEMORY_SHARE = 0.7


def resources_of(machine_type: Config, node_config: Config, is_head: bool) -> dict[str, float]:
    """`machine_type` is Google's description of it. A head's memory is left for Ray to detect."""
    resources: dict[str, float] = {"CPU": machine_type["guestCpus"]}
    if not is_head:
        resources["memory"] = int(machine_type["memoryMb"] * 2**20 * _MEMORY_SHARE)
    # A machine type that comes with GPUs may list them in the node config as well.
    gpus = {
        **{
            one["guestAcceleratorType"]: one["guestAcceleratorCount"]
            for one in machine_type.get("accelerators", [])
        },
        **{
            one.get("acceleratorType", "").rpartition("/")[2]: int(one.get("acceleratorCount", 0))
            for one in node_config.get("guestAccelerators") or []
        },
    }
    for name, count in gpus.items():
        if not name.startswith("nvidia-") or count == 0:
            continue
        resources["GPU"] = resources.get("GPU", 0) + count
        if model := re.match(r"nvidia-(?:tesla-)?([a-z]+\d+)", name):
            resources[f"accelerator_type:{model[1].upper()}"] = 1
    return resources
