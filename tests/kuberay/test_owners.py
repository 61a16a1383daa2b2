"""The RayCluster inside a RayJob, RayService or RayCronJob."""

import json

import pytest
import yaml
from kuberay.api_server import ApiError
from kuberay.manifests import group, owner_of, ray_cluster
from support.program import autoscaler, wait_for

KINDS = ["RayJob", "RayService", "RayCronJob"]


def plain(name="demo", **fields):
    return ray_cluster(name, [group("cpu", cpus=4, **fields)], 6379, {})


def write(folder, *objects):
    path = folder / "objects.yaml"
    path.write_text(yaml.safe_dump_all(objects))
    return path


def verdict(path, *flags):
    return json.loads(autoscaler("validate", "--json", path, *flags, expect=None).stdout)


@pytest.mark.parametrize("kind", ["RayCluster", *KINDS])
def test_validate_plan_and_simulate_read_it(tmp_path, kind):
    manifest = plain() if kind == "RayCluster" else owner_of(kind, plain())
    path = write(tmp_path, {"apiVersion": "v1", "kind": "Namespace"}, manifest)
    assert autoscaler("validate", path).stderr == ""
    plan = json.loads(autoscaler("plan", path, "--demand", "8 x {CPU: 1}", "--json").stdout)
    assert plan["launch"] == {"cpu": 2}
    work = tmp_path / "work.yaml"
    work.write_text("work: [{tasks: 8, seconds: 60}]")
    report = json.loads(autoscaler("simulate", path, path, "--workload", work, "--json").stdout)
    assert [result["work"]["finished"] for result in report["results"]] == [8, 8]


@pytest.mark.parametrize(
    ("kind", "where"),
    list(zip(KINDS, ["rayClusterSpec", "rayClusterConfig", "jobTemplate.rayClusterSpec"])),
)
def test_a_mistake_is_reported_where_it_was_written(tmp_path, kind, where):
    manifest = plain(maxReplicas="many")
    manifest["spec"]["idleTerminationOptions"] = {"timeoutSeconds": 60}
    path = write(tmp_path, owner_of(kind, manifest))
    line = path.read_text().partition("many")[0].count("\n") + 1
    error = autoscaler("validate", path, expect=2).stderr
    assert f"{path}:{line}:" in error
    assert f"spec.{where}.workerGroupSpecs[0].maxReplicas: must be" in error
    assert f"spec.{where}.idleTerminationOptions: the operator refuses this in a {kind}" in error


@pytest.mark.parametrize("kind", KINDS)
def test_annotations_count_only_if_the_operator_passes_them_on(tmp_path, kind):
    manifest = plain()
    manifest["metadata"]["annotations"] = {"autoscaler/max-price-per-hour": "5"}
    said = verdict(write(tmp_path, owner_of(kind, manifest)))
    is_lost = kind == "RayCronJob"
    assert said["config"].get("max_price_per_hour") == (None if is_lost else 5)
    assert any("do not reach" in warning["message"] for warning in said["warnings"]) == is_lost


def test_a_generated_name_will_do(tmp_path):
    job = {**owner_of("RayJob", plain()), "metadata": {"generateName": "train-"}}
    assert verdict(write(tmp_path, job))["config"]["cluster_name"] == "train"


def test_a_job_on_another_cluster_is_not_a_cluster(tmp_path):
    job = {**owner_of("RayJob", plain("job")), "spec": {"clusterSelector": {"ray.io/cluster": "a"}}}
    error = autoscaler("validate", write(tmp_path, job), expect=2).stderr
    assert "spec.rayClusterSpec: is missing, so this RayJob has no cluster of its own" in error
    assert verdict(write(tmp_path, job, plain("a")))["config"]["cluster_name"] == "a"


def test_a_name_chooses_among_several(tmp_path):
    job, service = owner_of("RayJob", plain("a")), owner_of("RayService", plain("b"))
    path = write(tmp_path, job, service)
    assert "RayJob a, RayService b" in autoscaler("validate", path, expect=2).stderr
    assert verdict(path, "-n", "b")["config"]["provider"]["kind"] == "RayService"
    assert verdict(write(tmp_path, job, plain("c")))["config"]["cluster_name"] == "c"


def store(cluster, manifest):
    """With a CRD that takes any content."""
    kind = manifest["kind"]
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "ray.io",
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    crd = {"metadata": {"name": f"{plural}.ray.io"}, "spec": spec}
    cluster.api.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)

    def is_stored():
        try:
            path = f"/apis/ray.io/v1/namespaces/{cluster.namespace}/{plural}"
            return cluster.api.call("POST", path, manifest)
        except ApiError as error:
            assert error.status == 404, error
            return None

    wait_for(f"the {kind}", is_stored)


def test_live_commands_find_the_ray_cluster_in_use(cluster):
    cluster.create(group("cpu", replicas=2, minReplicas=2))
    cluster.wait_for_replicas(cpu=2)
    cluster.wait_until_joined("cpu")
    environment = cluster.write_kubeconfig({"token": cluster.api.token})

    def worker_ips(manifest, *flags, **options):
        path = write(cluster.folder, manifest)
        return autoscaler("get-worker-ips", path, *flags, env=environment, **options)

    ips = worker_ips(plain()).stdout
    assert len(ips.split()) == 2
    in_use = {"rayClusterName": cluster.name}
    for kind, status in [("RayJob", in_use), ("RayService", {"activeServiceStatus": in_use})]:
        manifest = owner_of(kind, plain("owner"))
        store(cluster, {**manifest, "status": status})
        assert worker_ips(manifest).stdout == ips
    cron_job = owner_of("RayCronJob", plain("owner"))
    assert "give --cluster-name" in worker_ips(cron_job, expect=None).stderr
    assert worker_ips(cron_job, "-n", cluster.name).stdout == ips
