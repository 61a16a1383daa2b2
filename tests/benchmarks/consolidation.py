"""The bill of simulated workloads under each `consolidation`, beside the ideal."""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from support.program import autoscaler

LEVELS = ["none", "wind_down", "move"]


def as_restartable_actors(arrival):
    if "groups" in arrival:
        return arrival
    renamed = {"actors" if key == "tasks" else key: value for key, value in arrival.items()}
    return renamed | {"restartable": True}


def measure(folder, level):
    config = yaml.safe_load((folder / "cluster.yaml").read_text()) | {"consolidation": level}
    workload = yaml.safe_load((folder / "workload.yaml").read_text())
    if level == "move":
        workload["work"] = [as_restartable_actors(arrival) for arrival in workload["work"]]
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, "cluster.json"), Path(scratch, "workload.json")]
        paths[0].write_text(json.dumps(config))
        paths[1].write_text(json.dumps(workload))
        done = autoscaler("simulate", paths[0], "--workload", paths[1], "--json", timeout=3600)
    (result,) = json.loads(done.stdout)["results"]
    cost, work = result["cost"], result["work"]
    return (
        f"| {folder.name} | `{level}` | {cost:,.0f} | {cost / result['ideal_cost']:.3f} "
        f"| {result['wait_seconds']['p95']:.0f} s | {result['workers']['launched']:,} "
        f"| {work['moved'] / max(1, work['finished']):.2f} | {work['interrupted']} |"
    )


def main():
    parser = argparse.ArgumentParser(prog="bench-consolidation", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="with cluster.yaml and workload.yaml")
    runs = [(folder, level) for folder in parser.parse_args().folders for level in LEVELS]
    print(
        "| Trace | Level | $ | Over the ideal | p95 wait | Launches | Moves a run | Interrupted |"
    )
    with ThreadPoolExecutor(2) as pool:
        for row in pool.map(lambda run: measure(*run), runs):
            print(row, flush=True)


if __name__ == "__main__":
    main()
