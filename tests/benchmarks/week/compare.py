"""The bill of simulated workloads under Ray's v2 scheduler and under ours, in the same world."""

import argparse
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

import yaml
from benchmarks.families import with_family
from support.paths import SOURCE_DIR, ray_bin
from support.program import autoscaler

RAY = "Ray v2"
# What each row changes: `consolidation`, and whether the catalogue replaces the types without GPUs.
ROWS = {
    RAY: (None, False),
    "`consolidation: none`": ("none", False),
    "Defaults": (None, False),
    "`consolidation: move`": ("move", False),
    "Catalogue": (None, True),
    "Catalogue and `move`": ("move", True),
}
HEADER = (
    "| Workload | Scaled by | Bill, $ | Range | Beside Ray | Over ideal | p95 wait | Launches "
    "| Moves | Interrupted |\n|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"
)


def as_restartable_actors(arrival):
    if "groups" in arrival:
        return arrival
    renamed = {"actors" if key == "tasks" else key: value for key, value in arrival.items()}
    return renamed | {"restartable": True}


def simulate_with_ray(config_path, workload_path):
    command = [ray_bin() / "python", "-m", "benchmarks.week.ray_in_the_world"]
    environment = {**os.environ, "PYTHONPATH": str(SOURCE_DIR / "tests"), "PYTHONHASHSEED": "0"}
    return subprocess.check_output([*command, config_path, workload_path], env=environment)


def simulate(row, config, workload, catalog=None):
    """The result of `simulate --json`. Bills compare only if all the work was done."""
    consolidation, uses_catalog = ROWS[row]
    flags = ["--catalog", catalog] if uses_catalog else []
    if uses_catalog:
        config = with_family(
            config, lambda entry: "GPU" in entry["resources"], instance_types=["m*", "c*", "r*"]
        )
    if consolidation:
        config = config | {"consolidation": consolidation}
    if consolidation == "move":
        workload = workload | {"work": list(map(as_restartable_actors, workload["work"]))}
    with tempfile.TemporaryDirectory() as scratch:
        config_path, workload_path = Path(scratch, "cluster.json"), Path(scratch, "workload.json")
        config_path.write_text(json.dumps(config))
        workload_path.write_text(json.dumps(workload))
        if row == RAY:
            report = simulate_with_ray(config_path, workload_path)
        else:
            flags += ["--workload", workload_path, "--json"]
            report = autoscaler("simulate", config_path, *flags, timeout=3600).stdout
    (result,) = json.loads(report)["results"]
    undone = {key: result["work"][key] for key in ("waiting", "running")}
    assert not any(undone.values()), f"{row}: {undone}"
    return result


def print_rows(name, results_by_row):
    def average(row, read):
        return mean(map(read, results_by_row[row]))

    rays_bill = average(RAY, lambda result: result["cost"])
    # Of the listed types, so that every row has the same measure.
    ideal = average("Defaults", lambda result: result["ideal_cost"])
    for row, results in results_by_row.items():
        bills = [result["cost"] for result in results]
        cells = [
            name if row == RAY else "",
            row,
            f"{mean(bills):,.0f}",
            f"{min(bills):,.0f} to {max(bills):,.0f}",
            "" if row == RAY else f"{mean(bills) / rays_bill - 1:+.1%}",
            f"{mean(bills) / ideal:.2f}",
            f"{average(row, lambda result: result['wait_seconds']['p95']):.0f} s",
            f"{average(row, lambda result: result['workers']['launched']):,.0f}",
            f"{average(row, lambda result: result['work']['moved']):,.0f}",
            str(sum(result["work"]["interrupted"] for result in results)),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="bench-week", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="with cluster.yaml and workload.yaml")
    parser.add_argument("--catalog", type=Path, help="a table of instance types")
    parser.add_argument("--seeds", type=int, default=3, help="runs for each row (default: 3)")
    options = parser.parse_args()
    rows = [row for row, (_, uses_catalog) in ROWS.items() if options.catalog or not uses_catalog]
    print(HEADER)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for folder in options.folders:
            config = yaml.safe_load((folder / "cluster.yaml").read_text())
            workload = yaml.safe_load((folder / "workload.yaml").read_text())
            seeded = [workload | {"seed": seed + 1} for seed in range(options.seeds)]
            runs = {
                row: [pool.submit(simulate, row, config, one, options.catalog) for one in seeded]
                for row in rows
            }
            print_rows(folder.name, {row: [run.result() for run in runs[row]] for row in rows})


if __name__ == "__main__":
    main()
