"""Finding and reading the workloads that a benchmark is to measure."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import yaml
from benchmarks.workloads.generate import WORKLOADS, generate


def add_arguments(parser):
    parser.add_argument("names", nargs="*", metavar="NAME", help="measure only these workloads")
    parser.add_argument(
        "--workloads", type=Path, metavar="FOLDER", help="instead of the generated ones"
    )


@contextmanager
def workload_folders(parent, names):
    """The folders by name: those in `parent`, or generated ones. No names stand for all."""
    with tempfile.TemporaryDirectory() as scratch:
        if parent is None:
            parent = Path(scratch)
            generate(parent)
        found = {path.parent.name: path.parent for path in sorted(parent.glob("*/state.json"))}
        if not found:
            raise SystemExit(f"{parent} has no folder with a state.json")
        if missing := [name for name in names if name not in found]:
            raise SystemExit(f"no workload {', '.join(missing)}; there are {', '.join(found)}")
        yield {name: found[name] for name in names or [*WORKLOADS, *found] if name in found}


def read(folder):
    """The cluster file and the snapshot."""
    config = yaml.safe_load((folder / "cluster.yaml").read_text())
    return config, json.loads((folder / "state.json").read_text())
