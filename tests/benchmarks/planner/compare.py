"""The planner beside Ray's schedulers, as Markdown tables. Run by scripts/bench-planner."""

import argparse
import copy
import json
import logging
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Optional

from benchmarks import ray_schedulers
from benchmarks.lower_bound import lower_bound
from benchmarks.workloads.folders import add_arguments, read, workload_folders

Tree = dict[str, Any]

# Ray is stopped after this many times our own time, which is past any ratio that we claim, but
# never sooner than the least cap.
CAP_FACTORS = {"v1": 150, "v2": 600}
LEAST_CAP_SECONDS = 10.0
TOO_LARGE_FOR_RAY = {"beyond-10k"}


class Capped(BaseException):
    """Not an Exception, so that Ray cannot catch it."""


def stop_ray(*_: object) -> None:
    raise Capped


def ours(program: Path, config: Path, state: Path) -> Tree:
    done = subprocess.run([program, config, state, "9"], capture_output=True, check=True)
    result: Tree = json.loads(done.stdout)
    return result


def theirs(call: ray_schedulers.Call, cap: float) -> tuple[float, Optional[dict[str, int]]]:
    """CPU milliseconds, which other load cannot inflate, and the launches unless capped."""
    signal.signal(signal.SIGPROF, stop_ray)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, cap)
    try:
        launches = call()
    except Capped:
        return 1000 * cap, None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return 1000 * (time.process_time() - start), launches


def ray_cells(folder: Path, version: str, our_ms: float) -> list[str]:
    config, snapshot = read(folder)
    call = getattr(ray_schedulers, version)(config, snapshot)
    ms, launches = theirs(call, max(LEAST_CAP_SECONDS, CAP_FACTORS[version] * our_ms / 1000))
    if launches is None:
        return [f">{ms:,.0f}", f">{ms / our_ms:,.0f}x", "-"]
    types = config["available_node_types"]
    price = sum(types[name]["price_per_hour"] * count for name, count in launches.items())
    return [f"{ms:,.0f}", f"{ms / our_ms:,.0f}x", f"{price:,.2f}"]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def compare(program: Path, folders: dict[str, Path], with_ray: bool) -> None:
    versions = list(CAP_FACTORS) if with_ray else []
    columns = [f"{version} {what}" for version in versions for what in ("ms", "ratio", "$/h")]
    print_heading("Workload", "ms", "First ms", "Peak MB", "$/h", "Lower bound $/h", *columns)
    for name, folder in folders.items():
        result = ours(program, folder / "cluster.yaml", folder / "state.json")
        if result["unplaced"]:
            raise SystemExit(f"{name} was not planned whole")
        cells = [f"{result['ms']:.3g}", f"{result['first_ms']:.3g}", f"{result['peak_mb']:.0f}"]
        bound = lower_bound(*read(folder))
        cells += [f"{result['price']:,.2f}", "-" if bound is None else f"{bound:,.2f}"]
        for version in versions:
            too_large = name in TOO_LARGE_FOR_RAY
            cells += ["-"] * 3 if too_large else ray_cells(folder, version, result["ms"])
        print_row(name, *cells)


def scaled(snapshot: Tree, nodes: int, counts: int) -> Tree:
    """With that many times the workers, and that many times each count of requests."""
    result = copy.deepcopy(snapshot)
    head, *workers = result["node_states"]
    result["node_states"] = [head] + [
        {**worker, "instance_id": f"{worker['instance_id']}-{number}"}
        for number in range(nodes)
        for worker in workers
    ]
    for entry in result.get("pending_resource_requests", []):
        entry["count"] = int(entry["count"]) * counts
    return result


def scale(program: Path, folders: dict[str, Path]) -> None:
    print_heading("Workload", "Nodes", "Counts", "ms", "Launches")
    for name, factors in {
        "steady-2k": [(1, 1), (10, 1), (50, 1)],
        "envelope-2k": [(1, 1), (10, 1), (1, 10), (10, 10), (50, 50)],
        "mix-5k": [(1, 1), (1, 10), (1, 100)],
    }.items():
        if name not in folders:
            continue
        _, snapshot = read(folders[name])
        for nodes, counts in factors:
            with tempfile.TemporaryDirectory() as scratch:
                state = Path(scratch) / "state.json"
                state.write_text(json.dumps(scaled(snapshot, nodes, counts)))
                result = ours(program, folders[name] / "cluster.yaml", state)
            cells = [f"{result['ms']:.3g}", f"{result['launches']:,}"]
            print_row(name, f"x{nodes}", f"x{counts}", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    add_arguments(parser)
    parser.add_argument("--no-ray", action="store_true")
    arguments = parser.parse_intermixed_args()
    logging.disable(logging.WARNING)
    with workload_folders(arguments.workloads, arguments.names) as folders:
        compare(arguments.program, folders, not arguments.no_ray)
        if not arguments.names:
            scale(arguments.program, folders)


if __name__ == "__main__":
    main()
