"""A small table of made-up instance types, and cluster files that choose from it."""

from support.sandbox import sandbox_config

COLUMNS = "instance_type cpus memory_mib gpus gpu_name zone price_per_hour spot_price_per_hour"
# CPUs, GiB, GPUs and dollars an hour on demand.
MACHINES = {
    "c.large": (4, 8, 0, 0.16),
    "c.huge": (16, 32, 0, 0.64),
    "m.large": (4, 16, 0, 0.2),
    "m.huge": (16, 64, 0, 0.8),
    "r.large": (4, 32, 0, 0.26),
    "g.large": (4, 16, 1, 0.6),
}
# The share of that price which spot costs in each zone.
ZONES = {"a": 0.3, "b": 0.32, "c": 0.34}


def write_catalog(folder):
    rows = [COLUMNS.split()] + [
        [name, cpus, gib * 1024, gpus, "T4" if gpus else "", zone, price, round(price * share, 4)]
        for name, (cpus, gib, gpus, price) in MACHINES.items()
        for zone, share in ZONES.items()
    ]
    path = folder / "catalog.tsv"
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def family_config(folder, idle_seconds=300, settings=None, **family):
    """A sandbox cluster whose one worker type, `any`, has these keys."""
    worker = {"node_config": {}, "markets": ["spot", "on_demand"], **family}
    config = sandbox_config(idle_seconds=idle_seconds, settings=settings, any=worker)
    config["provider"]["catalog"] = str(write_catalog(folder))
    return config
