"""Made-up node types, and the cluster file that offers them."""

import itertools

GIB = 2**30
# More than any workload needs, so that no limit binds.
MAX_WORKERS = 1_000_000
# Dollars an hour for a CPU, a GiB and a GPU. A type's price strays from the sum by up to a tenth.
RATES = (0.033, 0.004, 0.65)
# CPUs, GiB and GPUs. The last holds any request that demand.py draws.
SIZES = [
    *((cpus, cpus * gib, 0) for gib in (2, 4, 8) for cpus in (4, 16, 48)),
    (8, 32, 1),
    (32, 192, 4),
    (96, 768, 8),
]


def resources(cpus, gib, gpus):
    return {"CPU": cpus, "memory": int(gib * GIB)} | ({"GPU": gpus} if gpus else {})


def node_types(draw, count):
    """`count` worker types: every size in turn, and then later generations at other prices."""
    sizes = itertools.cycle(SIZES) if count > 1 else [(16, 64, 0)]
    types = {}
    for index, size in zip(range(count), sizes):
        cpus, gib, gpus = size
        price = sum(rate * amount for rate, amount in zip(RATES, size)) * draw.uniform(0.9, 1.1)
        types[f"gen{index // len(SIZES) + 1}-{cpus}c-{gib}m-{gpus}g"] = {
            "resources": resources(*size),
            "node_config": {},
            "max_workers": MAX_WORKERS,
            "price_per_hour": round(price, 3),
        }
    return types


def cluster_file(name, types):
    head = {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0}
    return {
        "cluster_name": name,
        "provider": {"type": "sandbox"},
        "max_workers": MAX_WORKERS,
        "idle_timeout_minutes": 5,
        "head_node_type": "head",
        "available_node_types": {"head": head, **types},
    }
