#!/usr/bin/python3
"""Stands in for Docker's client on a test host, and records its calls in ~/docker.calls.

A container has its own processes, its own /run with the home folder in it, and its bind mounts,
which must be under /run. Everything else is the host's.
"""

import argparse
import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

HOST_HOME = Path(__file__).parents[1]
RECORDS = Path("/run/containers")
IMAGE_ENV = {"HOME": "/run/home", "RAY_TMPDIR": "/run"}

BOOT = """
set -e
mount -t tmpfs container /run
mkdir /run/home
cp "$1/.bashrc" /run/home
shift
while [ $# -gt 0 ]; do
  if [ -d "$1" ]; then mkdir -p "$2"; else mkdir -p "${2%/*}"; touch "$2"; fi
  mount --bind "$1" "$2"
  shift 2
done
echo booted
while :; do sleep 1000; done
"""


def record_of(name):
    path = RECORDS / name
    if not path.exists():
        sys.exit(f"Error: No such container: {name}")
    return json.loads(path.read_text())


def mounted_paths(options):
    """The source and the target of each mount."""
    for volume in options.v:
        if volume.count(":") != 1:
            sys.exit(f"invalid volume specification: '{volume}'")
        yield from volume.split(":")
    for row in csv.reader(options.mount, strict=True):
        fields = dict(field.split("=", 1) for field in row)
        if fields["type"] != "bind" or not Path(fields["source"]).exists():
            sys.exit("invalid mount config: bind source path does not exist")
        yield from (fields["source"], fields["target"])


def run(words):
    parser = argparse.ArgumentParser()
    for flag in ("--rm", "-d", "-it"):
        parser.add_argument(flag, action="store_true")
    for option in ("--name", "--label", "-e", "-v", "--mount", "--net", "--shm-size", "--ulimit"):
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("image")
    parser.add_argument("command")
    options = parser.parse_args(words)
    record = RECORDS / options.name[0]
    if record.exists():
        sys.exit("Conflict. The container name is already in use")
    mounts = list(mounted_paths(options))
    namespaces = ["unshare", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child"]
    holder = subprocess.Popen(
        [
            *namespaces,
            "bash",
            "-c",
            BOOT,
            "-",
            HOST_HOME,
            *mounts,
        ],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    if (said := holder.stdout.readline()) != b"booted\n":
        sys.exit(said.decode())
    config = {
        "Image": options.image,
        "Labels": dict(label.split("=", 1) for label in options.label),
        "Env": [f"{name}={value}" for name, value in IMAGE_ENV.items()] + options.e,
    }
    RECORDS.mkdir(exist_ok=True)
    record.write_text(json.dumps({"State": {"Running": True, "Pid": holder.pid}, "Config": config}))


def execute(flags, name, *command):
    if "t" in flags and not sys.stdin.isatty():
        sys.exit("the input device is not a TTY")
    record = record_of(name)
    pid = record["State"]["Pid"]
    enter = ["nsenter", "-t", str(pid), "-m", f"--pid=/proc/{pid}/ns/pid_for_children"]
    os.execvp("nsenter", [*enter, "env", "-C", "/", *record["Config"]["Env"], *command])


def kill(name):
    pid = record_of(name)["State"]["Pid"]
    first = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
    os.kill(first, signal.SIGKILL)
    while Path(f"/proc/{first}").exists():
        time.sleep(0.01)
    (RECORDS / name).unlink()


def main(command, *words):
    with open(HOST_HOME / "docker.calls", "a") as calls:
        print(json.dumps([command, *words]), file=calls)
    if command == "run":
        run(words)
    elif command == "exec":
        execute(*words)
    elif command in ("kill", "rm"):
        kill(words[-1])
    elif command == "inspect":
        record = record_of(words[-1])
        print("true" if "{{.State.Running}}" in words else json.dumps([record]))
    elif command == "image":
        print(json.dumps([f"{name}={value}" for name, value in IMAGE_ENV.items()]))
    elif command == "info":
        print("map[runc:{runc []}]")
    elif command == "pull":
        sys.exit("manifest unknown" if words[0].endswith(":missing") else 0)
    else:
        sys.exit(f"unknown command {command}")


main(*sys.argv[1:])
