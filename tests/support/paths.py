"""Where the tests find the program, its peers and the reference data."""

import os
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("AUTOSCALER_BUILD_DIR", SOURCE_DIR / "build")).resolve()
AUTOSCALER = BUILD_DIR / "autoscaler"
SHARED_DIR = SOURCE_DIR.parent / "shared"
RAY_VERSION = "2.54.0"


def env_bin(name):
    """The programs of the environment that tests/envs/NAME.txt describes."""
    folder = Path(os.environ["AUTOSCALER_CACHE_DIR"]) / "envs" / name / "bin"
    assert folder.is_dir(), f"{folder} is missing: run scripts/conda-env {name}"
    return folder


def ray_bin(version=RAY_VERSION):
    """The folder that holds `ray` and its `python`. AUTOSCALER_TEST_RAY names another `ray`."""
    chosen = os.environ.get("AUTOSCALER_TEST_RAY")
    if chosen and version == RAY_VERSION:
        return Path(chosen).absolute().parent
    return env_bin(f"ray-{version}")


def shared(name):
    """A folder of reference data beside the checkout, for tests that are marked `reference`."""
    folder = SHARED_DIR / name
    assert folder.is_dir(), f"this test needs ../shared/{name}, which is not part of the project"
    return folder
