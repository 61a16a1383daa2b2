"""Running the program that the wheel carries."""

from __future__ import annotations

import codecs
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).with_name("_package") / "bin" / "autoscaler"
_KEPT_CHARACTERS = 64_000
_BAD_INPUT = 2


class AutoscalerError(RuntimeError):
    """A command failed. `returncode` is its exit status."""

    def __init__(self, message: str, returncode: int = 1) -> None:
        super().__init__(message)
        self.returncode = returncode


class ConfigError(AutoscalerError, ValueError):
    """The cluster config or an argument is wrong, and nothing was changed."""


def _relay(descriptor: int) -> str:
    """Copies progress to sys.stderr as it comes, where a notebook shows it. Returns its end."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    kept = ""
    while chunk := os.read(descriptor, 65536):
        text = decoder.decode(chunk)
        print(text, end="", file=sys.stderr, flush=True)
        kept = (kept + text)[-_KEPT_CHARACTERS:]
    return kept


def _failure(progress: str, returncode: int) -> AutoscalerError:
    _, marker, message = ("\n" + progress).partition("\nerror: ")
    if not marker:
        last_lines = "".join(progress.splitlines(keepends=True)[-10:])
        return AutoscalerError(f"exited with status {returncode}\n{last_lines}".strip(), returncode)
    kind = ConfigError if returncode == _BAD_INPUT else AutoscalerError
    return kind(message.strip(), returncode)


def run(*words: str, capture: bool = True, asks: bool = False) -> str:
    """Runs a command to its end. Returns its output, or with no `capture` prints it."""
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            [PROGRAM, *words],
            stdin=None if asks else subprocess.DEVNULL,
            stdout=output if capture else None,
            stderr=subprocess.PIPE,
        ) as process:
            assert process.stderr is not None
            progress = _relay(process.stderr.fileno())
        if process.returncode != 0:
            raise _failure(progress, process.returncode)
        output.seek(0)
        return output.read().decode(errors="replace")
