"""The name that Ray gives a type of TPU pod, and its hosts and chips."""

from __future__ import annotations

import dataclasses
import math
import re

from .adapter import Config

# Their chips have one core, not two, and a pod of up to eight chips is one host.
_ONE_CORE_GENERATIONS = ("v5litepod", "v6e")
_CHIPS_PER_HOST = 4


@dataclasses.dataclass(frozen=True)
class PodShape:
    # As Ray names it on the node, which for Google's tpu7x-16 is v7x-16.
    name: str
    hosts: int
    chips_per_host: int


def is_tpu(node_config: Config) -> bool:
    return "machineType" not in node_config and (
        "acceleratorType" in node_config or "acceleratorConfig" in node_config
    )


def pod_shape(node_config: Config) -> PodShape:
    """Ray's class must have accepted the config."""
    chosen = node_config.get("acceleratorConfig")
    given = chosen["type"] if chosen else node_config["acceleratorType"]
    generation, _, cores = re.sub("^tpu", "v", given.lower().replace("_", "")).partition("-")
    cores_per_chip, one_host = (1, 8) if generation in _ONE_CORE_GENERATIONS else (2, 4)
    if chosen:
        chips = math.prod(map(int, chosen["topology"].split("x")))
    else:
        chips = int(cores) // cores_per_chip
    name = f"{generation}-{chips * cores_per_chip}"
    if chips <= one_host:
        return PodShape(name, 1, chips)
    return PodShape(name, chips // _CHIPS_PER_HOST, _CHIPS_PER_HOST)


def accept_googles_names() -> None:
    """Ray's class refuses tpu7x, the only name by which Google knows Ray's v7x."""
    from ray._private.accelerators import tpu

    if "v7x" in getattr(tpu, "VALID_TPU_TYPES", ()):
        tpu.VALID_TPU_TYPES = (*tpu.VALID_TPU_TYPES, "tpu7x")
