"""Following a page of the manual as its reader would, and comparing the output that it quotes.

A fenced block whose first line is a comment such as `# cluster.yaml` is a file to save. A `console`
block holds `$ command` lines, each followed by its output. In that output, a line `...` stands for
any lines, and `...` within a line for any text.
"""

import difflib
import os
import re
import shutil
import subprocess
import time
from typing import NamedTuple

from support.paths import AUTOSCALER, SOURCE_DIR

DOCS = SOURCE_DIR / "docs"
CODE_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# These change nothing, so they are repeated until the cluster has reached the quoted state.
ONLY_LOOKS = re.compile(
    r"autoscaler (status|why|cost|plan|list|monitor|get-\S+|sandbox inspect)\b"
    r"|(kubectl get|ray status|squeue)\b"
)
# These print the same durations and ids on every run, so their output is not masked.
REPEATABLE = re.compile(
    r"autoscaler (validate|migrate|offerings)\b|autoscaler simulate.* --workload"
)
MASKS = {
    "<time>": r"\b(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d(:\d\d(\.\d+)?)?Z?|\b\d{4}-\d\d-\d\d\b",
    # The timeouts in "idle for 3s of 5m" and "the timeout is 5m" come from the cluster file.
    "<duration>": r"(?<![\w.-])(?<!s of )(?<!timeout is )(\d+(\.\d+)?( ?ms|[smhd]))+(?![\w.]?\w)",
    "<id>": r"\b(sim-\d{6}|[ip]-[0-9a-f]{12,17})\b",
    "<port>": r"(?<=\.\d:)\d{4,5}\b",
    "<folder>/": r"(?<![\w.])/(home|tmp)/\S*/",
    "<spend>": r"\$[\d.]+(?= spent so far)",
}


class File(NamedTuple):
    name: str
    text: str


class Command(NamedTuple):
    line: str
    output: str


def blocks_in(text):
    """The language and the text of each fenced block, also of those indented in a list."""
    return [
        (language, re.sub(f"(?m)^{indent}", "", code))
        for indent, language, code in CODE_BLOCK.findall(text)
    ]


def steps_in(text):
    for language, code in blocks_in(text):
        if language == "console":
            before, *commands = re.split(r"(?m)^\$ ", code)
            assert not before, f"output without a command:\n{before}"
            for command in commands:
                # A backslash continues the command on the next line.
                yield Command(*re.split(r"(?<!\\)\n", command, maxsplit=1))
        elif named := re.match(r"# ([\w./-]+\.\w+)\n", code):
            yield File(named[1], code)


def masked(text):
    for mask, pattern in MASKS.items():
        text = re.sub(pattern, mask, text)
    return text


def matches(quoted, actual):
    """Any white space equals any other, since masked values move columns and line breaks."""
    pattern = ""
    for line in filter(None, map(str.strip, quoted.splitlines())):
        if line == "...":
            pattern += r"(?:^.*\n)*?"
        else:
            words = (".*".join(map(re.escape, word.split("..."))) for word in line.split())
            pattern += r"\s".join(words) + r"\s"
    lines = "".join(" ".join(line.split()) + "\n" for line in actual.splitlines() if line.strip())
    return re.fullmatch(pattern, lines, re.MULTILINE) is not None


def difference(command, status, actual):
    """What is wrong with a command's result, or None."""
    if status != 0 and not re.search(r"(?mi)^error", command.output):
        return f"exited with {status}, but the page quotes no error:\n{actual}"
    mask = str if REPEATABLE.match(command.line) else masked
    quoted, printed = mask(command.output), mask(actual)
    if matches(quoted, printed):
        return None
    lines = difflib.unified_diff(
        quoted.splitlines(), printed.splitlines(), "quoted", "printed", lineterm=""
    )
    return "\n".join([*lines, "", "The whole output:", actual])


class Reader:
    """Someone with a shell in `folder`, which starts empty but for the example `configs`.

    `env` adds to the environment. `patience` is how many seconds a command is repeated for; set
    AUTOSCALER_MANUAL_PATIENCE to see a difference sooner while you write a page.
    """

    def __init__(self, folder, env=None, patience=None):
        self.folder = folder
        self.patience = float(patience or os.environ.get("AUTOSCALER_MANUAL_PATIENCE", 180))
        self.env = {**os.environ, "AUTOSCALER_STATE_DIR": str(folder / ".state"), **(env or {})}
        self.env["PATH"] = f"{AUTOSCALER.parent}:{self.env['PATH']}"
        self.exports = []
        shutil.copytree(SOURCE_DIR / "configs", folder / "configs")

    def follow(self, text):
        """Takes every step of a page. To act between two steps, call `take` for each instead."""
        steps = list(steps_in(text))
        try:
            for step in steps:
                self.take(step)
        except BaseException:
            # A cluster that is left running could hold a port that the next page needs.
            for step in steps:
                if isinstance(step, Command) and step.line.startswith("autoscaler down"):
                    self.shell(step.line)
            raise

    def take(self, step):
        if isinstance(step, File):
            self.save(step)
        elif step.line.startswith("export "):
            self.exports.append(step.line)
        else:
            deadline = time.monotonic() + (self.patience if ONLY_LOOKS.match(step.line) else 0)
            while problem := difference(step, *self.shell(step.line)):
                assert time.monotonic() < deadline, f"$ {step.line}\n{problem}"
                time.sleep(0.2)

    def save(self, file):
        """In one step, since a daemon may be watching the file."""
        path = self.folder / file.name
        assert self.folder.resolve() in path.resolve().parents, f"{file.name} is not in the folder"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(file.text, encoding="utf-8")
        draft.replace(path)

    def shell(self, line):
        """The exit status, and both output streams as a terminal would show them."""
        done = subprocess.run(
            ["bash", "-c", "\n".join([*self.exports, line])],
            cwd=self.folder,
            env=self.env,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        return done.returncode, done.stdout
