"""The suite's own rules, on a scratch checkout that has no reference data beside it."""

import shutil
import subprocess
import sys

import pytest
from support.paths import SOURCE_DIR

SKIPS = {
    "call": "def test_it(): pytest.skip('why')",
    "mark": "@pytest.mark.skipif(True, reason='why')\ndef test_it(): pass",
    "fixture": "@pytest.fixture\ndef peer(): pytest.skip('why')\ndef test_it(peer): pass",
    "module": "pytest.importorskip('no_such_module')",
    "no_parameters": "@pytest.mark.parametrize('x', [])\ndef test_it(x): pass",
    "xfail": "@pytest.mark.xfail\ndef test_it(): assert False",
}

# Spelled apart because CMake looks for the marker in the text of a file.
MARKER = "reference"
OWN_AND_REFERENCE = f"""
from support.paths import shared
def test_own(): pass
@pytest.mark.{MARKER}
def test_public(): shared("decisions")
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "checkout"
    (root / "tests/support").mkdir(parents=True)
    for name in ("pyproject.toml", "tests/conftest.py", "tests/support/paths.py"):
        shutil.copy(SOURCE_DIR / name, root / name)
    return root


def run_pytest(checkout, body, *flags):
    (checkout / "tests/test_it.py").write_text(f"import pytest\n{body}\n")
    (checkout / "tests/test_other.py").write_text("def test_other(): pass\n")
    command = [sys.executable, "-m", "pytest", "--assert=plain", *flags]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("kind", SKIPS)
def test_a_skip_fails_the_run(checkout, kind):
    done = run_pytest(checkout, SKIPS[kind])
    assert done.returncode in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    assert "No test may be skipped" in done.stdout


def test_reference_tests_run_only_when_asked_for_and_then_need_their_data(checkout):
    done = run_pytest(checkout, OWN_AND_REFERENCE)
    assert done.returncode == pytest.ExitCode.OK
    assert "2 passed, 1 deselected" in done.stdout

    done = run_pytest(checkout, OWN_AND_REFERENCE, "-m", MARKER)
    assert done.returncode == pytest.ExitCode.TESTS_FAILED
    assert "needs ../shared/decisions" in done.stdout
