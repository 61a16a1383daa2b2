"""What a family costs the planner in time."""

import argparse
import itertools
import json
import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.workloads.catalogue import MAX_WORKERS, RATES
from benchmarks.workloads.folders import add_arguments, read, workload_folders
from support.program import autoscaler

COLUMNS = "instance_type cpus memory_mib gpus zone price_per_hour spot_price_per_hour"
CPUS = (2, 4, 8, 16, 32, 48, 64, 96, 128, 192)
GIB_PER_CPU = (2, 4, 8, 16)


def write_table(path):
    """1,000 instance types, a tenth of them with GPUs, in three zones and two markets."""
    draw = random.Random(1)
    plain = itertools.cycle((cpus, cpus * gib, 0) for cpus in CPUS for gib in GIB_PER_CPU)
    with_gpus = itertools.cycle(
        (cpus * gpus, cpus * gpus * gib, gpus)
        for gpus in (1, 4, 8)
        for cpus in (4, 8, 16, 24)
        for gib in (4, 8, 16)
    )
    rows = [COLUMNS.split()]
    for index in range(1000):
        cpus, gib, gpus = size = next(with_gpus if index % 10 == 0 else plain)
        price = sum(rate * amount for rate, amount in zip(RATES, size)) * draw.uniform(0.9, 1.3)
        for zone in "abc":
            spot = price * draw.uniform(0.25, 0.7)
            rows.append([f"t{index}.{cpus}x", cpus, gib * 1024, gpus, zone, price, spot])
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


def with_family(config, keeps, **family):
    """The cluster file with one family in place of the worker types that `keeps` turns down."""
    kept = {
        name: entry
        for name, entry in config["available_node_types"].items()
        if name == config["head_node_type"] or keeps(entry)
    }
    return config | {"available_node_types": kept | {"family": family}}


def plan(config, *flags):
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(config, file)
        file.flush()
        return json.loads(autoscaler("plan", file.name, *flags, "--json", timeout=3600).stdout)


def time_planner(folders, table):
    print("| Workload | Listed types, ms | Family, ms | Ratio |")
    for name, folder in folders.items():
        listed, _ = read(folder)
        family = with_family(
            listed, lambda _: False, markets=["spot", "on_demand"], max_workers=MAX_WORKERS
        )
        flags = "--state", folder / "state.json", "--catalog", table
        runs = [[plan(config, *flags) for config in (listed, family)] for _ in range(9)]
        assert not any(result["unplaced"] for result in runs[0])
        few, many = (statistics.median(one["plan_ms"] for one in plans) for plans in zip(*runs))
        print(f"| {name} | {few:.1f} | {many:.1f} | {many / few:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="bench-families", description=__doc__)
    add_arguments(parser)
    arguments = parser.parse_args()
    with (
        workload_folders(arguments.workloads, arguments.names or ["mix-5k"]) as folders,
        tempfile.TemporaryDirectory() as scratch,
    ):
        write_table(Path(scratch, "table.tsv"))
        time_planner(folders, Path(scratch, "table.tsv"))


if __name__ == "__main__":
    main()
