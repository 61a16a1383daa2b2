"""Running the program, and waiting for what it does."""

import subprocess
import time

from support.paths import AUTOSCALER


def autoscaler(*args, expect=0, timeout=600, stdin="", program=AUTOSCALER, **options):
    """Runs a command to its end and checks the exit status, unless `expect` is None."""
    done = subprocess.run(
        [program, *map(str, args)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
        **options,
    )
    assert expect in (None, done.returncode), (
        f"autoscaler {args} exited with {done.returncode}\n{done.stdout}\n{done.stderr}"
    )
    return done


def run(*command, **options):
    """Runs any other program, which must succeed. Gives its output."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def wait_for(what, condition, timeout=180, interval=0.1):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up after {timeout} s waiting for {what}"
        time.sleep(interval)
    return result
