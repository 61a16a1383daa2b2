"""The CPU time and memory of `autoscaler plan` on snapshots with very many kinds of work."""

import argparse
import json
import random
import tempfile
from pathlib import Path

from benchmarks import programs
from benchmarks.workloads import demand, nodes
from support.cluster import cluster_config, node_type

WORKER = {"CPU": 16, "memory": 2**36}
NODE_ID_LABEL = "ray.io/node-id"


def named_worker(number):
    """One in four has no free CPU."""
    total = WORKER | {f"node:10.0.{number // 256}.{number % 256}": 1}
    worker = nodes.node(number, "worker", total, total | {"CPU": number % 4})
    return worker | {"labels": {NODE_ID_LABEL: f"{number:056x}"}}


def pinned_by_address(count):
    workers = [named_worker(number) for number in range(1, count + 1)]
    addresses = (list(worker["total_resources"])[-1] for worker in workers)
    return workers, [demand.request({"CPU": 1, address: 0.001}, 1) for address in addresses]


def pinned_by_id(count):
    workers = [named_worker(number) for number in range(1, count + 1)]
    requests = [demand.request({"CPU": 1}, 1) for _ in workers]
    for worker, entry in zip(workers, requests):
        constraint = {
            "label_key": NODE_ID_LABEL,
            "operator": "LABEL_OPERATOR_IN",
            "label_values": [worker["labels"][NODE_ID_LABEL]],
        }
        entry["request"]["label_selectors"] = [{"label_constraints": [constraint]}]
    return workers, requests


def distinct_shapes(count):
    draw = random.Random(1)
    sizes = draw.sample(range(2**28, 2**34, 1024), count)
    return [], [demand.request({"CPU": draw.randint(1, 4), "memory": size}, 1) for size in sizes]


CASES = {
    "pinned-by-address": (pinned_by_address, (2_500, 5_000, 10_000)),
    "pinned-by-id": (pinned_by_id, (2_500, 5_000, 10_000)),
    "shapes": (distinct_shapes, (10_000, 30_000, 100_000)),
}


def agree(ours, theirs):
    """Another release may have other keys."""
    return all(ours[key] == theirs[key] for key in (ours.keys() & theirs.keys()) - {"plan_ms"})


def measure(workers, requests, named_programs):
    config = cluster_config(
        {"type": "sandbox"},
        settings={"max_workers": 100_000},
        worker=node_type(WORKER, price_per_hour=0.77),
    )
    state = {"node_states": [nodes.head(), *workers], "pending_resource_requests": requests}
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "cluster.json"), Path(folder, "state.json")]
        paths[0].write_text(json.dumps(config))
        paths[1].write_text(json.dumps(state))
        ours = None
        for name, program in named_programs.items():
            arguments = ["plan", paths[0], "--state", paths[1], "--json"]
            output, usage = programs.run_to_end(program, *arguments)
            ours = ours or json.loads(output)
            same = "yes" if agree(ours, json.loads(output)) else "no"
            yield f"{name} | {usage.cpu_seconds:.2f} | {usage.peak_megabytes:,.0f} | {same}"


def main():
    parser = argparse.ArgumentParser(prog="bench-large-plans", description=__doc__)
    programs.add_arguments(parser, CASES)
    options = parser.parse_args()
    print("| Case | Size | Program | CPU s | Peak MB | Same plan as this build |")
    for name, (make, sizes) in programs.chosen_cases(parser, options, CASES).items():
        for size in sizes:
            for row in measure(*make(size), programs.programs(options)):
                print(f"| {name} | {size:,} | {row} |", flush=True)


if __name__ == "__main__":
    main()
