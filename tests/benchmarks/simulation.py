"""The speed of `simulate`, and what the closed loop pays for a burst."""

import argparse
import json
import math
import os
import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.lower_bound import lower_bound
from benchmarks.workloads.folders import add_arguments, read, workload_folders
from support.cluster import node_type
from support.program import autoscaler
from support.sandbox import sandbox_config

BURSTS = ["mix-2k", "mix-5k"]
SEEDS = range(1, 6)


def simulate(folder, config_path, workload):
    (folder / "workload.json").write_text(json.dumps(workload))
    done = autoscaler("simulate", config_path, "--workload", folder / "workload.json", "--json")
    return json.loads(done.stdout)["results"][0]


def time_a_day(folder):
    """A batch every minute, of a size that follows the time of day."""
    config = sandbox_config(
        idle_seconds=300,
        settings={"max_workers": 2000},
        cpu=node_type({"CPU": 16}, price_per_hour=0.77),
        gpu=node_type({"CPU": 8, "GPU": 1}, price_per_hour=1.2),
    )
    (folder / "day.json").write_text(json.dumps(config))
    draw = random.Random(1)
    work = []
    for minute in range(24 * 60):
        load = 1 + 0.3 * math.sin(2 * math.pi * minute / (24 * 60))
        for count, resources in ((185, {"CPU": 2}), (3, {"CPU": 8, "GPU": 1})):
            batch = {"tasks": round(count * load), "resources": resources}
            work.append({**batch, "at_seconds": 60 * minute, "seconds": draw.randint(600, 3000)})
    start = os.times()
    result = simulate(folder, folder / "day.json", {"work": work, "until_seconds": 86_400})
    end = os.times()
    workers = result["workers"]
    print(
        f"a day of {workers['mean']:.0f} workers (peak {workers['peak']}, {workers['launched']} "
        f"launched) and {result['work']['finished']} tasks: {end.elapsed - start.elapsed:.1f} s, "
        f"{end.children_user - start.children_user:.1f} s of CPU"
    )


def price_a_burst(folder, burst):
    """Each seed shuffles the order of submission, and draws its own boot times."""
    config, state = read(burst)
    bound = lower_bound(config, state)
    if not bound or state.get("pending_gang_resource_requests"):
        raise SystemExit(f"{burst.name} is not a burst of tasks on an empty cluster")
    work = [
        {
            "tasks": each["count"],
            "resources": each["request"]["resources_bundle"],
            "seconds": 86_400,
        }
        for each in state["pending_resource_requests"]
    ]
    ratios = []
    for seed in SEEDS:
        workload = {"work": work, "seed": seed, "until_seconds": 3600}
        result = simulate(folder, burst / "cluster.yaml", workload)
        assert result["work"]["waiting"] == 0, result["notes"]
        ratios.append(result["final_price_per_hour"] / bound)
        random.Random(seed).shuffle(work)
    print(
        f"{burst.name}: the final fleet costs {ratios[0]:.3f} times the lower bound; "
        f"in {len(ratios)} orders: median {statistics.median(ratios):.3f}, "
        f"{min(ratios):.3f} to {max(ratios):.3f}"
    )


def main():
    parser = argparse.ArgumentParser(prog="bench-simulate", description=__doc__)
    add_arguments(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with workload_folders(arguments.workloads, arguments.names or BURSTS) as bursts:
            for burst in bursts.values():
                price_a_burst(Path(folder), burst)
        if not arguments.names:
            time_a_day(Path(folder))


if __name__ == "__main__":
    main()
