"""`idleTerminationOptions` on real Ray, and with a GCS that cannot be believed."""

import os
import subprocess
import time
from contextlib import closing

import pytest
from kuberay.api_server import JSON_PATCH
from kuberay.cluster import Cluster
from kuberay.manifests import group
from kuberay.nodes import RayNodes
from support.interpreter import Interpreter
from support.paths import AUTOSCALER, ray_bin
from support.ray_cluster import RAY_SETTINGS

TIMEOUT = 1
BUSY = "Ray has a job"


@pytest.fixture
def real_cluster(api, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("real")
    nodes = RayNodes(folder, ray_bin(), dashboard=getattr(request, "param", False))
    namespace = request.function.__name__.replace("_", "-")[:50].strip("-")
    with closing(Cluster(api, namespace, folder, nodes)) as made:
        made.create(group("cpu"))
        nodes.wait_for_head()
        yield made


def assert_it_stays(cluster, why):
    cluster.wait_for_log(why)
    # Several timeouts, in which nothing must happen.
    time.sleep(4 * TIMEOUT)
    assert not cluster.get()["spec"].get("idleSuspend")
    assert cluster.pods("headgroup")


def test_it_is_suspended_once_the_driver_has_gone(real_cluster):
    cluster, address = real_cluster, real_cluster.nodes.address
    environment = {**os.environ, **RAY_SETTINGS}
    log = cluster.folder / "driver.txt"
    with closing(Interpreter(ray_bin() / "python", environment, log)) as driver:
        driver.run(f"""
            import ray
            ray.init({address!r}, _node_ip_address={address.partition(":")[0]!r})

            @ray.remote(num_cpus=0)
            class Detached:
                pass

            ray.get(Detached.options(lifetime="detached", name="a").remote().__ray_ready__.remote())
        """)
        cluster.edit_spec(idleTerminationOptions={"timeoutSeconds": TIMEOUT})
        assert_it_stays(cluster, BUSY)
        assert "stays up because a job is running" in cluster.ask_sidecar("why").stdout
        cluster.ask_sidecar("pause")
    assert_it_stays(cluster, "idleTerminationOptions: the operator has paused")
    cluster.ask_sidecar("resume")
    cluster.wait("the Pods' end", lambda: not cluster.all_pods() and not cluster.sidecars)
    assert cluster.get()["spec"]["idleSuspend"] is True


@pytest.mark.parametrize("real_cluster", [True], ids=["dashboard"], indirect=True)
def test_it_is_deleted_once_a_submitted_job_has_ended(real_cluster):
    cluster, began, done = real_cluster, real_cluster.folder / "began", real_cluster.folder / "done"
    script = f"touch {began}; until [ -e {done} ]; do sleep 0.2; done"
    submit = [ray_bin() / "ray", "job", "submit", "--address=http://127.0.0.1:8265", "--no-wait"]
    cluster.wait(
        "the job server",
        lambda: subprocess.run([*submit, "--", "sh", "-c", script], check=False).returncode == 0,
    )
    cluster.wait("the job's command", began.exists)
    cluster.edit({"op": "add", "path": "/metadata/finalizers", "value": ["example.com/theirs"]})
    cluster.edit_spec(idleTerminationOptions={"timeoutSeconds": TIMEOUT, "policy": "Delete"})
    assert_it_stays(cluster, BUSY)

    def allow(*verbs):
        role = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{cluster.namespace}/roles/demo"
        edit = [{"op": "add", "path": "/rules/1/verbs", "value": verbs}]
        cluster.api.call("PATCH", role, edit, JSON_PATCH)

    # The Role of an older operator, which would not remove our finalizer.
    allow("get", "patch")
    done.touch()
    cluster.wait_for_log("cannot delete the RayCluster")
    assert cluster.get()["metadata"]["finalizers"] == ["example.com/theirs"]

    allow("get", "patch", "delete")
    cluster.wait("the deletion", lambda: cluster.stand_in.operator.saw_idle_deletion)
    cluster.wait_for_passes(1)
    assert cluster.get()["metadata"]["finalizers"] == ["example.com/theirs"]
    cluster.edit({"op": "remove", "path": "/metadata/finalizers"})
    cluster.wait("the Pods' end", lambda: not cluster.all_pods() and not cluster.sidecars)


def run_outside(cluster, gcs_address, *flags):
    command = [AUTOSCALER, "kuberay-autoscaler", *flags, "--cluster-name", cluster.name]
    command += ["--cluster-namespace", cluster.namespace, "--address", gcs_address]
    environment = cluster.write_kubeconfig({"token": cluster.token})
    cluster.sidecars["outside"] = cluster.spawn(command, environment)


def test_another_clusters_idle_gcs_does_not_count(real_cluster, cluster):
    cluster.has_sidecar = False
    cluster.create(group("cpu"))
    cluster.edit_spec(idleTerminationOptions={"timeoutSeconds": TIMEOUT})
    run_outside(cluster, real_cluster.nodes.address, "--dry-run")
    assert_it_stays(cluster, "has no live node in Pod")
    assert "would be suspended" not in cluster.log()


def test_it_stays_and_scales_while_the_gcs_does_not_list_jobs(cluster):
    cluster.has_sidecar = False
    cluster.create(group("cpu"))
    cluster.edit_spec(idleTerminationOptions={"timeoutSeconds": TIMEOUT})
    log = cluster.folder / "proxy.txt"
    with closing(Interpreter(ray_bin() / "python", os.environ, log)) as python:
        python.run("from support.gcs_proxy import WithoutJobs")
        python.run(f"proxy = WithoutJobs({cluster.nodes.address!r})")
        run_outside(cluster, python.value("proxy.address"))
        assert_it_stays(cluster, "despite idleTerminationOptions")
        cluster.submit(actors=1)
        cluster.wait_until_running(1)
