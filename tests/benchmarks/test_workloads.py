"""The generated workloads, and the lower bound that their prices are compared with."""

import os
import subprocess
import sys

import pytest
from benchmarks.lower_bound import lower_bound
from benchmarks.workloads.demand import request
from benchmarks.workloads.folders import read, workload_folders
from benchmarks.workloads.generate import DEFAULT_SEED, WORKLOADS, generate
from support.paths import SOURCE_DIR
from support.plans import placed_requests, plan, plan_while_booting


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workloads")
    generate(folder)
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def test_the_seed_alone_decides_the_files(generated, tmp_path):
    command = [sys.executable, "-m", "benchmarks.workloads.generate", tmp_path / "again"]
    environment = {**os.environ, "PYTHONHASHSEED": "random"}
    subprocess.run(command, cwd=SOURCE_DIR / "tests", env=environment, check=True)
    generate(tmp_path / "other", DEFAULT_SEED + 1)
    assert contents(tmp_path / "again") == contents(generated) != contents(tmp_path / "other")


@pytest.mark.parametrize("name", WORKLOADS)
def test_each_is_planned_whole(generated, name):
    result = plan(generated / name)
    assert (result["unplaced"], result["terminate"]) == ([], [])
    assert placed_requests(result) == WORKLOADS[name].requests


@pytest.mark.parametrize("name", ["mix-5k", "busy-200", "gangs-300", "envelope-2k"])
def test_nothing_changes_while_the_launches_boot(generated, name):
    again = plan_while_booting(generated / name, plan(generated / name)["launch"])
    assert (again["launch"], again["terminate"]) == ({}, [])


@pytest.mark.parametrize("name", ["many-tasks-12-types", "mix-2k", "mix-5k"])
def test_large_bursts_cost_little_more_than_the_lower_bound(generated, name):
    bound = lower_bound(*read(generated / name))
    assert bound - 1e-6 <= plan(generated / name)["price_per_hour"] <= 1.05 * bound


@pytest.mark.parametrize(
    ("requests", "price"),
    [
        ([request({"CPU": 1}, 6)], 1.5),
        ([request({"CPU": 8}, 1)], 4),
        ([request({"CPU": 1, "GPU": 1}, 2), request({"CPU": 1}, 34)], 17),
    ],
    ids=["nodes come in fractions", "a request must fit", "spare CPUs are free"],
)
def test_the_lower_bound(requests, price):
    types = {
        "cpu": {"resources": {"CPU": 4}, "price_per_hour": 1, "max_workers": 9},
        "gpu": {"resources": {"CPU": 16, "GPU": 1}, "price_per_hour": 8, "max_workers": 9},
    }
    snapshot = {"node_states": [], "pending_resource_requests": requests}
    assert lower_bound({"available_node_types": types}, snapshot) == pytest.approx(price, 1e-5)


def test_a_missing_folder_or_workload_is_an_error(generated, tmp_path):
    for parent, complaint in ((tmp_path / "absent", "has no folder"), (generated, "no workload x")):
        with pytest.raises(SystemExit, match=complaint), workload_folders(parent, ["x"]):
            pass
