#!/usr/bin/python3
"""Stands in for `ray start` and `ray stop` on a test host, and records its calls in ~/ray.calls.

Its processes have the names of Ray's. The GCS behind them is the sandbox's.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

PROGRAM = Path(__file__).with_name("sandbox-program")
PORT = 6379


def option(name, default=None):
    values = [word.partition("=")[2] for word in sys.argv if word.startswith(f"{name}=")]
    return values[-1] if values else default


def spawn(name, *words):
    """Starts this file under another name, and waits until it is ready."""
    child = subprocess.Popen(
        [name, __file__, *words],
        executable="/usr/bin/python3",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    if not child.stdout.readline():
        sys.exit(f"{name} did not start")


def start():
    cpus = option("--num-cpus", os.environ.get("HOST_CPUS", "1"))
    resources = {"CPU": int(cpus), **json.loads(os.environ.get("RAY_OVERRIDE_RESOURCES", "{}"))}
    resources |= json.loads(os.environ.get("HOST_RESOURCES", "{}"))
    node = ["--resources", json.dumps(resources)]
    if "--head" not in sys.argv:
        return spawn("raylet", "raylet", f"--gcs-address={option('--address')}", *node)
    spawn("gcs_server", "gcs")
    spawn("raylet", "raylet", f"--gcs-address=localhost:{PORT}", "--head", *node)
    if "--no-monitor" not in sys.argv:
        spawn("python3", "/ray/autoscaler/_private/monitor.py")


def stop():
    for role in ("raylet", "gcs", "/ray/autoscaler/_private/monitor.py"):
        pattern = ["-f", f"{__file__} {role}"]
        subprocess.run(["pkill", *pattern], check=False)
        while subprocess.run(["pgrep", *pattern], capture_output=True, check=False).stdout:
            pass


def relay(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)


def gcs():
    """The sandbox listens on loopback only, so this passes the other hosts' calls on."""
    listener = socket.create_server(("", PORT))
    serve = ["setpriv", "--pdeathsig=KILL", PROGRAM, "sandbox", "serve", tempfile.mkdtemp()]
    host, port = subprocess.Popen(serve, stdout=subprocess.PIPE).stdout.readline().split(b":")
    print("ready", flush=True)
    while True:
        ends = listener.accept()[0], socket.create_connection((host, int(port)))
        for pair in (ends, ends[::-1]):
            threading.Thread(target=relay, args=pair, daemon=True).start()


def raylet(_, *details):
    ip = socket.gethostbyname(socket.gethostname())
    instance_id = os.environ.get("RAY_CLOUD_INSTANCE_ID", "by-hand")
    node = ["--address", option("--gcs-address"), "--instance-id", instance_id]
    details = [*details, "--ip", ip, "--type", os.environ.get("RAY_NODE_TYPE_NAME", "by-hand")]
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    subprocess.run([PROGRAM, "sandbox", "add-node", *node, *details], check=True)
    print("ready", flush=True)
    signal.sigwait([signal.SIGTERM])
    subprocess.run([PROGRAM, "sandbox", "remove-node", *node], check=False, timeout=5)


def main(command, *words):
    if command in ("start", "stop"):
        variables = {name: value for name, value in os.environ.items() if name.startswith("RAY_")}
        with open(Path(__file__).parents[1] / "ray.calls", "a") as calls:
            print(json.dumps({"words": sys.argv[1:], "env": variables}), file=calls)
        start() if command == "start" else stop()
    elif command == "gcs":
        gcs()
    elif command == "raylet":
        raylet(*words)
    else:
        print("ready", flush=True)
        signal.pause()


main(*sys.argv[1:])
