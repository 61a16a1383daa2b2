"""What Ray's own tools see of the daemon and of the provider's nodes."""

import fcntl

import pytest
from support.cluster import cluster_config, node_type, running_processes
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster, ray_workers


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    config = cluster_config(
        PROCESS,
        slice=node_type(
            {"CPU": 0, "TPU": 4},
            hosts_per_replica=2,
            first_host_resources={"TPU-v4-16-head": 1},
            labels={"zone": "west"},
            max_workers=1,
        ),
        # `ray start` refuses so small an object store.
        broken=node_type({"CPU": 0, "rare": 1, "object_store_memory": 1000}, max_workers=1),
    )
    with RayCluster(tmp_path_factory.mktemp("ray"), config) as running:
        yield running


@pytest.fixture(scope="module")
def driver(cluster):
    return cluster.driver()


def section(text, title, next_title):
    return text.partition(title)[2].partition(next_title)[0]


def test_the_stock_monitor_is_off_and_the_v2_protocol_on(driver):
    assert not [line for line in running_processes().values() if "/monitor.py" in line]
    driver.run("from ray.autoscaler.v2.utils import is_autoscaler_v2")
    assert driver.value("is_autoscaler_v2()")


def test_a_slice_shows_as_pending_and_then_joins_whole(cluster, driver):
    (turn,) = (cluster.state_dir / "nodes").glob("*.turn")
    with open(turn) as lock:
        # Hosts wait for this lock before they start Ray.
        fcntl.flock(lock, fcntl.LOCK_EX)
        driver.run("""
            task = ray.remote(num_cpus=0, resources={"TPU-v4-16-head": 1})(lambda: 7).remote()
        """)
        wait_for(
            "a pending node", lambda: "slice" in section(cluster.ray_status(), "Pending:", "Recent")
        )
    assert driver.value("ray.get(task)") == 7
    cluster.wait_for_workers(1)

    hosts = sorted(ray_workers(driver), key=lambda node: node["NodeManagerAddress"])
    assert [host["NodeManagerAddress"] for host in hosts] == cluster.workers()[0]["ips"]
    assert [host["Resources"].get("TPU-v4-16-head") for host in hosts] == [1, None]
    for host in hosts:
        assert (host["Resources"]["TPU"], host["Labels"]["zone"]) == (4, "west")
        assert "CPU" not in host["Resources"]


def test_a_node_that_cannot_start_shows_as_failed(cluster):
    cluster.run("request", '--bundles={"rare": 1}')
    wait_for(
        "a failure", lambda: "broken" in section(cluster.ray_status(), "failures:", "Resources")
    )
    assert "`ray start` failed" in cluster.status()["failures"][0]["message"]
    cluster.run("request", "--clear")


def test_a_task_that_fits_no_type_is_reported_as_infeasible(cluster, driver):
    driver.run(f"""
        from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply
        gcs = ray._raylet.GcsClient({cluster.gcs_address()!r})
        huge = ray.remote(num_cpus=999)(lambda: None).remote()

        def infeasible():
            state = GetClusterStatusReply.FromString(gcs.get_cluster_status()).autoscaling_state
            return [dict(one.resources_bundle) for one in state.infeasible_resource_requests]
    """)
    assert wait_for("the report", lambda: driver.value("infeasible()")) == [{"CPU": 999}]
    assert "{'CPU': 999.0}: 1+" in cluster.ray_status()
