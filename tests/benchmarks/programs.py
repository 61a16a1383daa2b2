"""The programs that one run of a benchmark compares, and what a process of theirs used."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from support.paths import AUTOSCALER


class Usage(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float
    written_megabytes: float = 0


def add_beside(parser):
    parser.add_argument(
        "--beside", type=Path, action="append", default=[], help="another build of the program"
    )


def add_arguments(parser, cases):
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(cases)}")
    add_beside(parser)


def chosen_cases(parser, options, cases):
    """No names stand for all."""
    if unknown := [name for name in options.cases if name not in cases]:
        parser.error(f"no case {', '.join(unknown)}")
    return {name: cases[name] for name in options.cases or cases}


def programs(options):
    """By the name to print, this build first."""
    return {"this build": AUTOSCALER} | {str(path): path.resolve() for path in options.beside}


def run_to_end(*argv):
    """Gives the output and the usage. GNU time forks it, so the peak leaves out our own memory."""
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", figures.name, *argv]
        output = subprocess.run(timed, stdout=subprocess.PIPE, check=True).stdout
        user, system, kibibytes = map(float, figures.read().split())
    return output, Usage(user + system, kibibytes * 1024 / 1e6)


def usage_so_far(pid):
    """Of all threads. What is written counts files and pipes, but not gRPC's sockets."""
    folder = Path(f"/proc/{pid}")
    user, system = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
    peak = re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1]
    written = re.search(r"wchar:\s*(\d+)", (folder / "io").read_text())[1]
    cpu_seconds = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return Usage(cpu_seconds, int(peak) * 1024 / 1e6, int(written) / 1e6)
