"""ReportClusterConfig, as Ray Train and Ray Data read it."""

import pytest
from support.cluster import cluster_config, node_type
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster

TRAIN = """
from ray._private.state import state
from ray.train.v2._internal.execution.worker_group.worker_group import WorkerGroup
def refusal(resources, workers):
    try:
        WorkerGroup._check_cluster_resources_and_raise_if_insufficient(resources, workers)
    except Exception as error:
        return str(error)
"""
DATA = """
import threading
done = threading.Event()
def slow(batch):
    time.sleep(1)
    return batch
def read():
    for _ in ray.data.range(1000, override_num_blocks=1000).map_batches(slow).iter_rows():
        if done.is_set():
            return
threading.Thread(target=read, daemon=True).start()
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    config = cluster_config(
        PROCESS,
        head_cpus=1,
        cpu=node_type({"CPU": 2}, max_workers=1, price_per_hour=1),
        gpu=node_type({"CPU": 4, "GPU": 2}, max_workers=2, price_per_hour=30),
    )
    with RayCluster(tmp_path_factory.mktemp("ray"), config, version="libraries") as running:
        yield running


@pytest.fixture(scope="module")
def driver(cluster):
    driver = cluster.driver()
    driver.run(TRAIN)
    wait_for("the config", lambda: driver.value("state.get_max_resources_from_cluster_config()"))
    return driver


def test_train_refuses_at_once_only_what_could_never_run(driver):
    assert 'maximum of {"GPU": 4}' in driver.value("refusal({'GPU': 1}, 5)")
    possible = {"GPU": 1, "CPU": 2, "memory": 2**32, "accelerator_type:A100": 0.001}
    assert driver.value(f"refusal({possible}, 4)") is None


def test_data_starts_a_type_of_which_none_runs_but_buys_no_gpu(cluster, driver):
    driver.run(DATA)
    wait_for("a node for Data's request", lambda: "request_resources" in cluster.log())
    wait_for("the worker", cluster.joined_workers)
    driver.run("done.set()")
    assert "gpu" not in cluster.log()


def test_a_stopped_daemon_leaves_no_config_behind(cluster, driver):
    cluster.run("stop-daemon")
    assert driver.value("state.get_max_resources_from_cluster_config()") is None
