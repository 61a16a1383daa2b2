"""RayCluster manifests in `validate` and `plan`, and their node types beside Ray's own."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from kuberay.manifests import TPU_ACCELERATOR, TPU_TOPOLOGY, group, ray_cluster, tpu_group
from support.paths import SOURCE_DIR, env_bin, shared
from support.program import autoscaler

EXAMPLE = SOURCE_DIR / "scripts/packaging/kuberay/ray-cluster.yaml"


def with_container(name, resources, selector=None, **fields):
    made = group(name, selector=selector, **fields)
    made["template"]["spec"]["containers"][0]["resources"] = resources
    return made


def assert_same_as_ray(api, paths):
    """Ray reads a RayCluster only from the API server, which fills in the defaults."""
    create = "/apis/ray.io/v1/namespaces/default/rayclusters?dryRun=All"
    stored = [api.call("POST", create, path.read_bytes(), "application/yaml") for path in paths]
    command = [env_bin("ray-2.54.0") / "python", Path(__file__).with_name("derive_with_ray.py")]
    derived = subprocess.check_output(command, input=json.dumps(stored), text=True)
    for path, theirs in zip(paths, json.loads(derived.splitlines()[-1])):
        verdict = autoscaler("validate", "--json", "--show-secrets", path)
        ours = json.loads(verdict.stdout)["config"]
        for key in ("cluster_name", "head_node_type", "idle_timeout_minutes", "upscaling_speed"):
            assert ours[key] == theirs[key], (path, key)
        types = {name: in_rays_terms(each) for name, each in ours["available_node_types"].items()}
        assert types == theirs["available_node_types"], path


def in_rays_terms(node_type):
    """Ray counts hosts, not replicas, and gives every host what only the first one has."""
    hosts = node_type.get("hosts_per_replica", 1)
    return {
        **{k: v for k, v in node_type.items() if k in ("labels", "node_config", "idle_timeout_s")},
        "min_workers": node_type["min_workers"] * hosts,
        "max_workers": node_type["max_workers"] * hosts,
        "resources": {**node_type["resources"], **node_type.get("first_host_resources", {})},
    }


@pytest.mark.reference
@pytest.mark.parametrize("api", ["kuberays"], indirect=True)
def test_kuberays_samples_give_rays_node_types(api):
    samples = sorted(shared("kuberay").glob("ray-cluster*.yaml"))
    assert samples
    assert_same_as_ray(api, samples)


def test_every_source_of_resources_gives_rays_node_types(api, tmp_path):
    requests = {"cpu": "1500m", "memory": "1.1Gi", "amd.com/gpu": 2}
    v6e = {TPU_ACCELERATOR: "tpu-v6e-slice", TPU_TOPOLOGY: "4x4"}
    groups = [
        with_container("requests", {"requests": requests}, idleTimeoutSeconds=0),
        with_container("limits", {"limits": {"cpu": 4, "memory": "3e9"}, "requests": requests}),
        with_container("v6e", {"limits": {"cpu": 1, "google.com/tpu": 4}}, v6e, numOfHosts=4),
        group("params", rayStartParams={"num-cpus": "3", "num-gpus": "0", "memory": "1000"}),
        group("custom", custom={"A": 2, "accelerator_type:T4": 1}, labels={"ray.io/zone": "b"}),
        group("fields", gpus=1, custom={"A": 2}, resources={"GPU": "2", "B": "0.4", "TPU": "4"}),
        tpu_group("slice", "2x2x4", 4, minReplicas=1),
    ]
    del groups[0]["maxReplicas"]
    path = tmp_path / "cluster.yaml"
    options = {"upscalingMode": "Conservative", "idleTimeoutSeconds": 45}
    path.write_text(yaml.safe_dump(ray_cluster("all", groups, 6379, options)))
    assert_same_as_ray(api, [path, EXAMPLE])


def test_the_example_is_valid_without_warnings():
    assert autoscaler("validate", EXAMPLE).stderr == ""


def test_plan_takes_a_manifest(tmp_path):
    state = tmp_path / "state.json"
    demand = {"request": {"resources_bundle": {"CPU": 4}}, "count": 2}
    state.write_text(json.dumps({"pending_resource_requests": [demand]}))
    plan = json.loads(autoscaler("plan", EXAMPLE, "--state", state, "--json").stdout)
    assert plan["launch"] == {"spot": 2}


@pytest.mark.parametrize("form", ["documents", "list"])
def test_the_ray_cluster_is_found_among_other_objects(tmp_path, form):
    objects = [{"apiVersion": "v1", "kind": "ConfigMap"}, yaml.safe_load(EXAMPLE.read_text())]
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    path = tmp_path / "all.yaml"
    path.write_text(yaml.safe_dump_all(objects) if form == "documents" else listed)
    verdicts = autoscaler("validate", "--json", path, EXAMPLE).stdout.splitlines()
    assert verdicts[0] == verdicts[1]


def test_a_mistake_is_reported_with_its_line(tmp_path):
    text = EXAMPLE.read_text().replace("32Gi", "32GB")
    path = tmp_path / "cluster.yaml"
    path.write_text(text)
    line = text[: text.index("32GB")].count("\n") + 1
    error = autoscaler("validate", path, expect=2).stderr
    assert f"{path}:{line}:" in error
    assert 'limits.memory: "32GB" is not a quantity' in error


def test_up_leaves_a_ray_cluster_to_kubectl():
    assert "kubectl" in autoscaler("up", "-y", EXAMPLE, expect=2).stderr
