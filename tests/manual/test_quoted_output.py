"""The output that the manual quotes against the output of the program."""

import os

import pytest
from support.manual import DOCS, Command, Reader, blocks_in, difference
from support.paths import SOURCE_DIR, ray_bin

# These pages need servers that another suite sets up.
RUN_ELSEWHERE = {
    "guides/run-on-kubernetes.md": "tests/kuberay/test_guide.py",
    "guides/run-on-slurm.md": "tests/slurm/test_guide.py",
    "guides/switch-a-cluster.md": "tests/ssh/test_guide.py",
}
PAGES = {
    os.path.relpath(page, DOCS): page.read_text(encoding="utf-8")
    for page in [SOURCE_DIR / "README.md", *sorted(DOCS.rglob("*.md"))]
}
SESSIONS = [name for name, text in PAGES.items() if "console" in dict(blocks_in(text))]


@pytest.mark.parametrize("page", [name for name in SESSIONS if name not in RUN_ELSEWHERE])
def test_the_program_prints_what_the_page_quotes(page, tmp_path):
    env = {"PATH": f"{ray_bin()}:{os.environ['PATH']}", "PYTHONPATH": str(SOURCE_DIR / "python")}
    Reader(tmp_path, env).follow(PAGES[page])


@pytest.mark.parametrize("page", RUN_ELSEWHERE)
def test_another_suite_runs_the_page(page):
    assert page in SESSIONS
    assert page.removeprefix("guides/") in (SOURCE_DIR / RUN_ELSEWHERE[page]).read_text()


@pytest.mark.parametrize("page", PAGES)
def test_every_block_names_its_language(page):
    """Output in an unlabelled block would escape the comparison."""
    assert [code for language, code in blocks_in(PAGES[page]) if not language] == []


PRINTED = """\
Cluster demo on sandbox: $1.93 an hour, $0.02 spent so far

Nodes
  2 idle, but not for long enough
    - sim-000003 (m5.large): idle for 1m20s of 5m
    - sim-000004 (gpu): idle for 7s of 5m
"""


def agrees(quoted, line="autoscaler why demo.yaml", status=0):
    return difference(Command(line, quoted), status, PRINTED) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("$0.02", "$0.00"),
        ("1m20s", "3s"),
        ("sim-000003", "sim-000009"),
        ("idle for 7s", "idle\n      for 7s"),
        ("$1.93 an hour", "..."),
        ("Nodes\n  2 idle, but not for long enough\n", "...\n"),
        ("Nodes\n", "...\nNodes\n...\n"),
    ],
)
def test_a_quote_may_differ_in_what_changes_from_run_to_run(old, new):
    assert old in PRINTED
    assert agrees(PRINTED.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("$1.93", "$1.94"),
        ("2 idle", "3 idle"),
        ("of 5m", "of 6m"),
        ("m5.large", "m6.large"),
        ("Nodes\n", ""),
        ("Nodes\n", "Nodes\n  1 head\n"),
        ("    - sim-000004 (gpu): idle for 7s of 5m\n", ""),
        ("Nodes\n  2 idle, but", "...\n"),
    ],
)
def test_a_quote_may_differ_in_nothing_else(old, new):
    assert old in PRINTED
    assert not agrees(PRINTED.replace(old, new))


def test_the_durations_of_a_simulation_are_compared():
    line = "autoscaler simulate demo.yaml --workload day.yaml"
    assert agrees(PRINTED, line)
    assert not agrees(PRINTED.replace("7s", "8s"), line)


def test_a_failure_cannot_hide_behind_dots():
    assert agrees("...\n")
    assert not agrees("...\n", status=1)


def test_a_page_with_a_wrong_price_fails(tmp_path):
    page = "```console\n$ autoscaler validate configs/demo.yaml\n...\n{}\n```\n"
    reader = Reader(tmp_path)
    reader.follow(page.format("Highest possible price: $9.38 an hour"))
    with pytest.raises(AssertionError, match=r"\+Highest possible price: \$9\.38"):
        reader.follow(page.format("Highest possible price: $9.39 an hour"))
