"""How near the replay of a recorded workload comes to the workload itself."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import yaml
from benchmarks.week.compare import as_restartable_actors
from support.paths import BUILD_DIR
from support.program import autoscaler

RECORDER = BUILD_DIR / "tests/benchmarks/history/record_simulation"


def measure(folder, scratch):
    same, moving = folder / "cluster.yaml", scratch / "moving.json"
    moving.write_text(json.dumps(yaml.safe_load(same.read_text()) | {"consolidation": "move"}))
    workload = yaml.safe_load((folder / "workload.yaml").read_text())
    workload["work"] = [as_restartable_actors(arrival) for arrival in workload["work"]]
    original, history = scratch / "workload.json", scratch / "history.jsonl"
    original.write_text(json.dumps(workload))
    history.write_bytes(subprocess.check_output([RECORDER, same, original]))

    def simulate(*args):
        return json.loads(autoscaler("simulate", *args, "--json", timeout=3600).stdout)

    (moved,) = simulate(moving, "--workload", original)["results"]
    replay = simulate(same, moving, "--workload", history, "--days", 31)
    bills = [replay["recorded"], replay["results"][0], moved, replay["results"][1]]
    cells = " | ".join(f"{bill['cost']:,.0f}" for bill in bills)
    return f"| {folder.name} | {history.stat().st_size / 1000:,.0f} | {cells} |"


def main():
    parser = argparse.ArgumentParser(prog="bench-replay", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="with cluster.yaml and workload.yaml")
    folders = parser.parse_args().folders
    print("| Workload | History, kB | Recorded, $ | Replayed | With `move` | Replayed |")
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(folder, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
