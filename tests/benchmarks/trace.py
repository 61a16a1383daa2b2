"""The CPU time and memory that `autoscaler simulate` takes for a workload."""

import argparse
import json
from pathlib import Path

from benchmarks import programs


def main():
    parser = argparse.ArgumentParser(prog="bench-trace", description=__doc__)
    parser.add_argument("folder", type=Path, help="with cluster.yaml and workload.yaml")
    programs.add_beside(parser)
    options = parser.parse_args()
    files = [options.folder / "cluster.yaml", "--workload", options.folder / "workload.yaml"]
    print("| Program | CPU s | Peak MB | Bill, $ |")
    for name, program in programs.programs(options).items():
        output, usage = programs.run_to_end(program, "simulate", *files, "--json")
        (result,) = json.loads(output)["results"]
        print(
            f"| {name} | {usage.cpu_seconds:.1f} | {usage.peak_megabytes:.0f} "
            f"| {result['cost']:,.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
