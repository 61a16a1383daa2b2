"""Ray's Azure, Aliyun and vSphere classes, through the bridge, on stand-ins for their SDKs."""

import json
import re

import pytest
from support.cluster import Cluster, cluster_config, node_type
from support.paths import SOURCE_DIR, env_bin
from support.plugins import bridge_env, broken_rules, external


class CloudCluster(Cluster):
    """`state` is that of the stand-in's cloud at the start."""

    def __init__(self, folder, provider, node_config, state=None, **settings):
        self.cloud = folder / "cloud.json"
        self.cloud.write_text(json.dumps({"machines": {}, **(state or {})}))
        machine = node_type({"CPU": 1}, node_config=node_config)
        settings = {"auth": {"ssh_user": "ray"}, **settings}
        config = cluster_config(provider, settings=settings, head=machine, worker=machine)
        super().__init__(folder, config, bridge_env(STAND_IN_CLOUD=self.cloud, HOME=folder))

    def state(self):
        return json.loads(self.cloud.read_text())

    def change_state(self, **state):
        self.cloud.write_text(json.dumps({**self.state(), **state}))

    def bootstrap(self):
        """`down -y` of an external type calls bootstrap_config as `up` does, and needs no SSH."""
        self.run("down", "-y")
        return self.state()


def on_aliyun(folder, **state):
    keys = {"region": "r", "access_key": "a", "access_key_secret": "b"}
    provider = external("on_aliyun.Provider", cache_stopped_nodes=False, **keys)
    (folder / ".ssh").mkdir()
    (folder / ".ssh/ray").write_text("never used")
    return CloudCluster(folder, provider, {"InstanceType": "t", "ImageId": "i"}, state)


def on_azure(folder, size, **state):
    keys = {"location": "l", "resource_group": "g"}
    provider = external("on_azure.Provider", cache_stopped_nodes=False, **keys)
    return CloudCluster(folder, provider, {"azure_arm_parameters": {"vmSize": size}}, state)


def on_vsphere(folder, **state):
    provider = external("on_vsphere.Provider", vsphere_config={"namespace": "n"})
    docker = {"image": "ray", "container_name": "ray"}
    return CloudCluster(folder, provider, {}, state, cluster_name="overhead", docker=docker)


def test_aliyun_conforms_with_paged_listings_and_nodes_that_are_starting(tmp_path):
    cluster = on_aliyun(tmp_path)
    assert broken_rules(cluster) == {}
    assert cluster.state()["machines"] == {}


def test_aliyun_says_why_it_launched_nothing(tmp_path):
    cluster = on_aliyun(tmp_path, refusals={"RunInstances": "OperationDenied.NoStock"})
    reason = broken_rules(cluster)["launch-gives-instances"]
    assert reason.startswith("Launch failed (no capacity)")
    assert "NoStock" in reason


def test_down_waits_for_a_node_that_aliyun_will_not_delete_yet(tmp_path):
    tags = {"ray-cluster-name": "test", "ray-node-type": "worker"}
    cluster = on_aliyun(tmp_path, machines={"starting": {"tags": tags, "listings": 0}})
    cluster.run("down", "-y")
    assert cluster.state()["machines"] == {}


def test_azure_conforms_beside_a_strangers_vm(tmp_path):
    strangers = {"database": {"tags": None}}
    cluster = on_azure(tmp_path, "small", machines=strangers)
    assert broken_rules(cluster) == {}
    assert cluster.state()["machines"] == strangers


def test_azure_is_asked_for_one_list_whatever_the_number_of_nodes(tmp_path):
    tags = {"ray-cluster-name": "test", "ray-node-type": "worker"}
    cluster = on_azure(tmp_path, "small", machines={f"ray-{n}": {"tags": tags} for n in range(5)})
    assert len(cluster.workers()) == 5
    assert cluster.state()["listings"] == 1


def test_a_vm_that_azure_had_no_room_for_is_not_waited_for(tmp_path):
    cluster = on_azure(tmp_path, "sold-out")
    assert "could not provision" in broken_rules(cluster)["instances-come-up"]
    assert cluster.state()["machines"] == {}


def test_azures_setup_leaves_a_heads_rights_in_place(tmp_path):
    cluster = on_azure(tmp_path, "small")
    first = cluster.bootstrap()
    assert list(first["assignments"].values()) == list(first["identities"].values()) != []
    for unreadable in ([], ["identities"], ["assignments"]):
        # As on another machine, which has no record of the first run.
        (cluster.state_dir / "bootstrapped.json").unlink()
        cluster.change_state(unreadable=unreadable)
        state = cluster.bootstrap()
        assert (state["assignments"], state.get("revoked")) == (first["assignments"], None)


def test_azures_setup_replaces_a_role_assignment_that_is_in_its_way(tmp_path):
    cluster = on_azure(tmp_path, "small")
    ((name, deleted),) = cluster.bootstrap()["assignments"].items()
    cluster.change_state(identities={})
    state = cluster.bootstrap()
    (principal,) = state["identities"].values()
    assert (state["assignments"], state["revoked"]) == ({name: principal}, [deleted])

    cluster.change_state(assignments={"another-name": principal})
    assert cluster.bootstrap()["assignments"] == {name: principal}


def test_an_azure_sdk_that_is_too_new_gets_the_versions_that_ray_pins(tmp_path):
    cluster = on_azure(tmp_path, "small", **{"azure-mgmt-resource": 25})
    said = cluster.run("get-head-ip", expect=2).stderr
    assert "cannot import name 'DeploymentMode'" in said
    packages = re.search(r"pip install (.*)`", said)[1]
    library = env_bin("ray-clouds").parent / "lib"
    (defaults,) = library.glob("python3.??/site-packages/ray/autoscaler/azure/defaults.yaml")
    pins = re.findall(r"azure-mgmt-\w+==\S+", defaults.read_text())
    assert [name for name in packages.split() if name.startswith("azure-mgmt-")] == pins
    assert f"`{packages}`" in (SOURCE_DIR / "docs/providers/ray-bridge.md").read_text()


def test_vsphere_conforms(tmp_path):
    cluster = on_vsphere(tmp_path)
    assert broken_rules(cluster) == {}
    assert cluster.state()["machines"] == {}


@pytest.mark.parametrize("status", [401, 503])
def test_a_refusal_by_vsphere_is_not_a_cluster_without_nodes(tmp_path, status):
    assert f"({status})" in on_vsphere(tmp_path, refusal=status).run("down", "-y", expect=1).stderr
