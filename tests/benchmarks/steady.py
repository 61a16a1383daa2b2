"""What the live daemon uses while nothing changes, on large sandbox clusters."""

import argparse
import json
import re
import subprocess
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path

import grpc
from benchmarks import programs
from support.cluster import node_type
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config

CPUS = 16
SETTLING_SECONDS = 10


def small_shapes(count):
    return [
        {"actors": 1, "resources": {"CPU": 1 + number % 4, "memory": 2**30 + number * 2**15}}
        for number in range(count)
    ]


# The workers, all of which are kept full, and the work that waits besides.
CASES = {
    "rest": (1_000, []),
    "backlog": (10, small_shapes(10_000)),
    "round": (10_000, [{"actors": 1_000 * CPUS}]),
}


def submit_all(cluster, jobs):
    """By the sandbox's own protocol, since a command for each job would take minutes."""
    address = json.loads(next(cluster.state_dir.rglob("sandbox.json")).read_text())["address"]
    with grpc.insecure_channel(address) as channel:
        act = channel.unary_unary("/autoscaler.sandbox.wire.Control/Act")
        for job in jobs:
            text = json.dumps(job).encode()
            assert len(text) < 128, "its length must fit in one byte"
            act(b"\x0a\x06submit\x12" + bytes([len(text)]) + text)


@contextmanager
def steady_daemon(program, workers, waiting, port):
    """Gives the cluster and the process id of the program's daemon. The sandbox is this build's."""
    config = sandbox_config(
        settings={"max_workers": workers},
        worker=node_type({"CPU": CPUS, "memory": 2**36}, price_per_hour=0.77),
    )
    with tempfile.TemporaryDirectory() as folder, Sandbox(Path(folder), config) as cluster:
        cluster.run("stop-daemon")
        addresses = {
            "AUTOSCALER_METRICS_ADDRESS": f"127.0.0.1:{port}",
            "AUTOSCALER_PAGE_ADDRESS": "off",
        }
        for record in ("state.json", "status.json"):
            (cluster.state_dir / record).unlink(missing_ok=True)
        argv = [program, "daemon", cluster.path]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(argv, env=cluster.env | addresses, **quiet) as daemon:
            try:
                cluster.submit(actors=workers * CPUS)
                wait_for("the workers", lambda: cluster.counts()["live_nodes"] > workers, 900, 1)
                submit_all(cluster, waiting)
                yield cluster, daemon.pid
            finally:
                daemon.terminate()


def rounds_so_far(port):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        return float(
            re.search(
                r"^autoscaler_update_time_seconds_count\S* (\S+)", reply.read().decode(), re.M
            )[1]
        )


def measure(case, named_programs, seconds):
    """The daemons run side by side, each on a sandbox of its own."""
    ports = range(45000, 45000 + len(named_programs))
    with ExitStack() as stack:
        pids = [
            stack.enter_context(steady_daemon(program, *case, port))[1]
            for program, port in zip(named_programs.values(), ports)
        ]

        def readings():
            return [(programs.usage_so_far(p), rounds_so_far(port)) for p, port in zip(pids, ports)]

        time.sleep(SETTLING_SECONDS)
        first, start = readings(), time.monotonic()
        time.sleep(seconds)
        last, span = readings(), time.monotonic() - start
    for name, (before, rounds_before), (after, rounds) in zip(named_programs, first, last):
        cpu = after.cpu_seconds - before.cpu_seconds
        written = after.written_megabytes - before.written_megabytes
        yield (
            f"{name} | {cpu / span:.1%} | {cpu * 1000 / (rounds - rounds_before):.0f} "
            f"| {written * 3600 / span:,.0f} | {after.peak_megabytes:.0f}"
        )


def main():
    parser = argparse.ArgumentParser(prog="bench-steady", description=__doc__)
    programs.add_arguments(parser, CASES)
    parser.add_argument("--seconds", type=float, default=300, help="how long to measure each case")
    options = parser.parse_args()
    print("| Case | Program | Of a core | CPU ms a round | MB written an hour | Peak MB |")
    for name, case in programs.chosen_cases(parser, options, CASES).items():
        for row in measure(case, programs.programs(options), options.seconds):
            print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
