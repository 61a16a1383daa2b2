"""Writes the benchmarks' workloads: a folder for each, with a cluster.yaml and a state.json."""

import argparse
import json
import random
from dataclasses import dataclass
from pathlib import Path

import yaml
from benchmarks.workloads import catalogue, demand, nodes

DEFAULT_SEED = 1


@dataclass(frozen=True)
class Workload:
    types: int = 12
    workers: int = 0
    requests: int = 0
    shapes: int = 0
    groups: int = 0


WORKLOADS = {
    "many-tasks": Workload(types=1, requests=10_000, shapes=1),
    "many-tasks-12-types": Workload(requests=10_000, shapes=1),
    "mix-40": Workload(requests=40, shapes=5),
    "mix-300": Workload(requests=300, shapes=10),
    "mix-2k": Workload(requests=2_000, shapes=15),
    "mix-5k": Workload(requests=5_000, shapes=20),
    "busy-200": Workload(workers=200, requests=1_000, shapes=15),
    "gangs-300": Workload(groups=300),
    "steady-2k": Workload(workers=2_000),
    "envelope-2k": Workload(workers=2_000, requests=40_000, shapes=50, groups=1_000),
    "beyond-10k": Workload(types=100, workers=10_000, requests=1_000_000, shapes=200, groups=1_000),
}


def requests_of(draw, workload):
    if workload.shapes > 1:
        return demand.mixed_requests(draw, workload.requests, workload.shapes)
    return demand.uniform_requests(workload.requests) if workload.requests else []


def snapshot(draw, workload, types):
    workers = [nodes.busy_worker(draw, number + 1, types) for number in range(workload.workers)]
    groups = [demand.placement_group(draw, number) for number in range(workload.groups)]
    return {
        "node_states": [nodes.head(), *workers],
        "pending_resource_requests": requests_of(draw, workload),
        "pending_gang_resource_requests": groups,
    }


def generate(folder, seed=DEFAULT_SEED):
    """Each workload has its own stream of numbers, so adding one changes no other."""
    for name, workload in WORKLOADS.items():
        types = catalogue.node_types(random.Random(f"{seed} catalogue"), workload.types)
        config = catalogue.cluster_file(name, types)
        state = snapshot(random.Random(f"{seed} {name}"), workload, types)
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / "cluster.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        (folder / name / "state.json").write_text(json.dumps(state))


def main():
    parser = argparse.ArgumentParser(prog="bench-workloads", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED)
    arguments = parser.parse_args()
    generate(arguments.folder, arguments.seed)


if __name__ == "__main__":
    main()
