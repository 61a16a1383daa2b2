"""How soon the live daemon reacts and answers while its plans take seconds."""

import argparse
import statistics
import time
import urllib.request

from benchmarks import programs
from benchmarks.steady import small_shapes, steady_daemon
from support.program import wait_for

PORT = 45000
WORKERS = 10
TRIES = 5


def seconds_of(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def time_to_heed_preemption(cluster, worker):
    cluster.run("sandbox preempt", "--instance-id", worker, "--notice", "600")
    line = f"Draining {worker}"
    return seconds_of(lambda: wait_for(line, lambda: line in cluster.log(), 600, 0.05))


def measure(program, shapes):
    with steady_daemon(program, WORKERS, small_shapes(shapes), PORT) as (cluster, _):
        wait_for("a plan", lambda: len(cluster.status()["unplaced"]) > shapes * 0.9, 900, 5)
        health = f"http://127.0.0.1:{PORT}/healthz"
        for number in range(TRIES):
            # Out of step with the rounds.
            time.sleep(1.3 * number)
            yield (
                time_to_heed_preemption(cluster, f"sim-{number + 2:06}"),
                seconds_of(lambda: urllib.request.urlopen(health).close()),
                seconds_of(lambda: cluster.run("status")),
                seconds_of(lambda: cluster.run("why")),
            )


def main():
    parser = argparse.ArgumentParser(prog="bench-long-plan", description=__doc__)
    programs.add_beside(parser)
    parser.add_argument("--shapes", type=int, default=100_000, help="how many wait")
    options = parser.parse_args()
    print("| Program | A preemption is heeded | /healthz | status | why | (median, longest s)")
    for name, program in programs.programs(options).items():
        columns = zip(*measure(program, options.shapes))
        cells = [f"{statistics.median(times):.2f}, {max(times):.2f}" for times in columns]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
