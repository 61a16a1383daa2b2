"""What goes wrong around the sidecar, on simulated nodes."""

import json
import time

import pytest
from kuberay.api_server import MERGE_PATCH
from kuberay.manifests import group
from kuberay.stand_in import NOWHERE
from support.paths import AUTOSCALER
from support.program import autoscaler


def test_demand_moves_on_from_an_unschedulable_pod(cluster):
    wait = {"unschedulable-wait-seconds": "1"}
    cluster.create(group("spot", priority=1, selector=NOWHERE, annotations=wait), group("other"))
    cluster.submit(actors=2)
    cluster.wait_until_running(2)
    cluster.wait_for_replicas(spot=0, other=2)
    assert "0/3 nodes are available" in cluster.log()


def test_demand_moves_on_from_a_group_over_quota(cluster):
    quotas = f"{cluster.core_path}/resourcequotas"
    hard = {"limits.cpu": "3"}
    cluster.api.call("POST", quotas, {"metadata": {"name": "cpus"}, "spec": {"hard": hard}})
    # A controller would fill this in.
    status = {"status": {"hard": hard, "used": {"limits.cpu": "0"}}}
    cluster.api.call("PATCH", f"{quotas}/cpus/status", status, MERGE_PATCH)
    wait = {"quota-wait-seconds": "1"}
    cluster.create(group("large", cpus=8, priority=1, annotations=wait), group("small"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.wait_for_replicas(large=0, small=1)
    assert "exceeded quota: cpus" in cluster.log()


def test_demand_moves_on_from_pods_that_keep_ending(cluster):
    cluster.stand_in.broken_groups = {"broken"}
    cluster.create(group("broken", priority=1), group("other"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.wait_for_replicas(broken=0, other=1)


def make_the_only_worker_stick(cluster):
    cluster.wait_until_running(1)
    cluster.wait_until_joined("cpu")
    [stuck] = cluster.pods("cpu")
    # As on a lost node. A Pod that stays and is reported as ended stops the operator itself.
    cluster.stand_in.silent_pods.add(stuck)
    finalizer = {"metadata": {"finalizers": ["example.com/stuck"]}}
    cluster.api.call("PATCH", f"{cluster.pods_path}/{stuck}", finalizer, MERGE_PATCH)
    return stuck


def test_a_pod_that_will_not_go_blocks_nothing(cluster):
    cluster.create(group("cpu"))
    job = cluster.submit(actors=1)
    stuck = make_the_only_worker_stick(cluster)
    cluster.cancel(job)
    cluster.wait_for_replicas(cpu=0)
    job = cluster.submit(actors=2)
    cluster.wait_until_running(2)
    cluster.cancel(job)
    cluster.wait_for_replicas(cpu=0)
    cluster.wait(
        "only the stuck Pod on the list",
        lambda: cluster.group("cpu")["scaleStrategy"]["workersToDelete"] == [stuck],
    )


def test_a_deleted_pod_that_will_not_go_is_replaced(cluster):
    cluster.create(group("cpu"))
    cluster.submit(actors=1)
    stuck = make_the_only_worker_stick(cluster)
    cluster.delete_pod(stuck)
    cluster.wait("the raylet's death", lambda: stuck in cluster.nodes.ended())
    cluster.wait_until_running(1)
    cluster.wait_for_replicas(cpu=1)


def test_groups_that_keep_changing_places_get_their_own_patches(cluster):
    cluster.create(group("a", custom={"A": 1}), group("b", custom={"B": 1}))
    swap = {"op": "move", "from": "/spec/workerGroupSpecs/1", "path": "/spec/workerGroupSpecs/0"}

    def shuffle_until(condition):
        def swapped_and_done():
            for _ in range(9):
                cluster.edit(swap)
            return condition()

        cluster.wait("scaling between edits", swapped_and_done)

    job = cluster.submit(actors=3, resources={"A": 1})
    cluster.submit(actors=1, resources={"B": 1})
    shuffle_until(lambda: cluster.work()["running"] == 4)
    cluster.cancel(job)
    shuffle_until(lambda: cluster.group("a")["replicas"] == 0)
    cluster.wait_for_replicas(a=0, b=1)
    assert sum("-b-" in name for name in cluster.stand_in.created) == 1


def test_a_new_head_takes_over_the_workers_without_any_state(cluster):
    cluster.create(group("cpu"))
    job = cluster.submit(actors=2)
    cluster.wait_until_running(2)
    [head] = cluster.pods("headgroup")
    cluster.delete_pod(head)
    cluster.wait("the old sidecar's end", lambda: head not in cluster.sidecars)
    cluster.submit(actors=1)
    cluster.wait_until_running(3)
    cluster.cancel(job)
    cluster.wait_for_replicas(cpu=1)
    assert cluster.work()["interrupted"] == 0


def test_nothing_is_removed_during_an_outage(cluster):
    cluster.create(group("cpu"))
    job = cluster.submit(actors=2)
    cluster.wait_until_running(2)
    cluster.wait_until_joined("cpu")
    cluster.api.stop()
    try:
        cluster.wait_for_log("No node is removed until the provider answers")
        cluster.cancel(job)
        # Several idle timeouts, in which nothing must happen.
        time.sleep(4)
        assert cluster.nodes.ended() == set()
    finally:
        cluster.api.start()
    cluster.wait_for_replicas(cpu=0)


def test_it_outlasts_a_bad_token_and_a_bad_cluster_at_its_start(cluster):
    (cluster.folder / "account/token").write_text("expired")
    cluster.create(group("cpu", annotations={"price-per-hour": "cheap"}))
    cluster.submit(actors=1)
    cluster.wait_for_log("401")
    cluster.rotate_token()
    cluster.wait_for_log("autoscaler/price-per-hour")
    cluster.edit_group(0, template=group("cpu")["template"])
    cluster.wait_until_running(1)


def test_a_bad_edit_leaves_the_last_good_config_at_work(cluster):
    cluster.create(group("cpu"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    cluster.edit_group(0, rayStartParams={"resources": "{"})
    cluster.wait_for_log("must be quoted JSON")
    cluster.stand_in.held_groups = {"cpu"}
    cluster.submit(actors=1)
    cluster.wait_for_replicas(cpu=2)


def test_every_page_of_pods_is_read(cluster):
    # These sort before the head and fill the first page.
    for number in range(260):
        metadata = {"name": f"a-{number}", "labels": {"ray.io/cluster": cluster.name}}
        pod = {"metadata": metadata, "spec": group("cpu")["template"]["spec"]}
        cluster.api.call("POST", cluster.pods_path, pod)
    cluster.create(group("cpu"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)


def run_outside(cluster, login, *flags):
    """Runs the autoscaler with a kubeconfig in place of the sidecar; returns its environment."""
    credential = json.dumps({"status": {"token": cluster.token}})
    users = {"token": cluster.token, "exec": {"command": "echo", "args": [credential]}}
    environment = cluster.write_kubeconfig({login: users[login]})
    cluster.has_sidecar = False
    command = [AUTOSCALER, "kuberay-autoscaler", "--cluster-name", cluster.name, *flags]
    command += ["--cluster-namespace", cluster.namespace, "--address", cluster.nodes.address]
    cluster.sidecars["outside"] = cluster.spawn(command, environment)
    return environment


@pytest.mark.parametrize("login", ["token", "exec"])
def test_a_kubeconfig_serves_outside_the_cluster(cluster, login):
    environment = run_outside(cluster, login)
    cluster.create(group("cpu"))
    cluster.submit(actors=1)
    cluster.wait_until_running(1)
    ips = autoscaler("get-worker-ips", cluster.folder / "manifest.json", env=environment).stdout
    assert len(ips.split()) == 1
    assert cluster.token not in cluster.log()


def test_a_dry_run_leaves_the_ray_cluster_as_it_is(cluster):
    run_outside(cluster, "token", "--dry-run")
    cluster.create(group("cpu", scaleStrategy={"workersToDelete": ["long-gone"]}))
    cluster.submit(actors=1)
    cluster.wait_for_log("Would launch 1 cpu")
    assert cluster.get()["metadata"]["generation"] == 1
