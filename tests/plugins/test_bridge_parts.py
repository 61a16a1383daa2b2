"""The bridge's launches, deadlines and error kinds, without Ray."""

import hashlib
import json
import threading
from types import SimpleNamespace

import pytest
from autoscaler_ray_bridge import launcher
from autoscaler_ray_bridge.adapter import REQUEST_TAG, Adapter, Host, NodeType
from autoscaler_ray_bridge.azure import AzureAdapter
from autoscaler_ray_bridge.calls import Calls
from autoscaler_ray_bridge.errors import Kind, ProviderError, classify
from autoscaler_ray_bridge.gcp import GcpAdapter
from autoscaler_ray_bridge.inventory import Inventory
from autoscaler_ray_bridge.launcher import Launcher, Request
from autoscaler_ray_bridge.memory import Memory

REQUEST = Request("r1", NodeType("cpu", {}, {}, {}), 2, {REQUEST_TAG: "r1"})


class LaggingCloud(Adapter):
    """A node is listed only from the third listing after its creation."""

    UNUSED_HOOKS = ()

    def __init__(self):
        super().__init__(LaggingCloud, {"cluster_name": "demo", "provider": {}}, None)
        self.nodes = {}
        self.listings = 0
        self.failure = None
        self.stuck = set()

    def construct(self):
        return self

    def non_terminated_nodes(self, _):
        self.listings += 1
        return [name for name, (born, _) in self.nodes.items() if self.listings > born + 2]

    def node_tags(self, node_id):
        return self.nodes[node_id][1]

    def hosts(self, node_id, is_head):
        return [Host("10.0.0.1", "")]

    def create(self, node_type, tags, count):
        created = {f"n{len(self.nodes) + i}": (self.listings, tags) for i in range(count)}
        self.nodes.update(created)
        if self.failure:
            raise self.failure
        return created

    def terminate(self, node_ids):
        for node_id in node_ids:
            if node_id in self.stuck:
                raise PermissionError("access denied")
            del self.nodes[node_id]


@pytest.fixture
def cloud(monkeypatch):
    monkeypatch.setattr(launcher, "_POLL_SECONDS", 0)
    return LaggingCloud()


def launch_in_new_process(cloud, marks):
    result = Launcher(cloud, Inventory(cloud), marks, lag=600).launch(REQUEST)
    return [instance.id for instance in result.instances]


def test_a_launch_waits_for_the_listing(cloud, tmp_path):
    assert launch_in_new_process(cloud, tmp_path) == ["n0", "n1"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failure", [TimeoutError("timed out"), Exception("Too many requests")])
def test_a_repeat_waits_out_the_lag_of_a_launch_that_was_cut_short(cloud, tmp_path, failure):
    cloud.failure = failure
    with pytest.raises(ProviderError) as raised:
        launch_in_new_process(cloud, tmp_path)
    assert raised.value.kind is Kind.OUTCOME_UNKNOWN

    cloud.failure = None
    assert launch_in_new_process(cloud, tmp_path) == list(cloud.nodes) == ["n0", "n1"]


def test_a_node_that_cannot_be_terminated_spares_no_other(cloud, tmp_path):
    launch_in_new_process(cloud, tmp_path)
    cloud.stuck = {"n0"}
    with pytest.raises(PermissionError):
        Inventory(cloud).terminate(["n0", "n1", "unknown"])
    assert list(cloud.nodes) == ["n0"]


def test_a_repeat_joins_the_change_that_outlasted_its_deadline():
    calls, finish, runs = Calls(), threading.Event(), []

    def work():
        runs.append(1)
        finish.wait()
        raise ProviderError(Kind.NO_CAPACITY, "sold out")

    for _ in range(2):
        with pytest.raises(ProviderError, match="still waiting"):
            calls.change(work, 0.05, key="r1")
    finish.set()
    with pytest.raises(ProviderError, match="sold out"):
        calls.change(work, 600, key="r1")
    assert runs == [1]


def test_what_bootstrap_changed_is_recalled_unless_the_file_says_otherwise(tmp_path):
    config = {"provider": {"region": "a"}, "auth": {"user": "me", "public": "p"}, "size": 1}
    prepared = {
        "provider": {"region": "a", "net": 7},
        "auth": {"user": "me", "key": "k"},
        "size": 1,
    }
    path = tmp_path / "memory"
    Memory(path, config).record(config, prepared)

    assert Memory(path, config).recall(config) == prepared
    edited = {**config, "auth": {"key": "mine"}, "size": 2}
    assert Memory(path, edited).recall(edited) == {**edited, "provider": prepared["provider"]}
    moved = {**config, "provider": {"region": "b"}}
    assert Memory(path, moved).recall(moved) == moved


def test_a_removed_key_is_recalled_and_stays_out_of_the_first_releases_way(tmp_path):
    config, path = {"provider": {}, "auth": {"key": "mine"}}, tmp_path / "memory"
    prepared = {"provider": {}, "auth": {}}
    Memory(path, config).record(config, prepared)
    assert Memory(path, config).recall(config) == prepared
    assert json.loads(path.read_text())["changes"] == []


@pytest.mark.parametrize(("status", "fails"), [("uninitialized", True), ("up-to-date", False)])
def test_only_a_new_azure_vm_has_failed_for_good(status, fails):
    node = {"provisioning_state": "Failed", "tags": {"ray-node-status": status}}
    adapter = SimpleNamespace(provider=SimpleNamespace(cached_nodes={"vm": node}))
    assert (AzureAdapter.failure(adapter, "vm") is not None) == fails


def test_a_memory_of_the_first_release_is_recalled(tmp_path):
    digest = hashlib.sha256(b"{}").hexdigest()
    stored = {"version": 1, "provider": digest, "changes": [[["provider", "net"], None, 7]]}
    (tmp_path / "memory").write_text(json.dumps(stored))
    config = {"provider": {}}
    assert Memory(tmp_path / "memory", config).recall(config) == {"provider": {"net": 7}}


def test_pods_are_still_listed_after_their_type_has_left_the_file(monkeypatch, tmp_path):
    monkeypatch.setattr("autoscaler_ray_bridge.gcp._amend_ray", lambda: None)
    cls = SimpleNamespace(bootstrap_config=lambda config: config)
    monkeypatch.setattr(GcpAdapter, "UNUSED_HOOKS", ())
    for types in ({"pod": {"node_config": {"acceleratorType": "v4-16"}}}, {}, {}):
        config = {"provider": {"project_id": "p"}, "available_node_types": types}
        memory = Memory(tmp_path / "memory", config)
        prepared = GcpAdapter(cls, memory.recall(config), tmp_path).bootstrap(config)
        memory.record(config, prepared)
        assert prepared["provider"]["_has_tpus"]


def sdk_error(name, text, **attributes):
    return type(name, (Exception,), attributes)(text)


def google_error(status, reason, content):
    reply = SimpleNamespace(status=status, reason=reason)
    return sdk_error("HttpError", "projects/quota", resp=reply, content=content)


def boto_error(code, status=400):
    response = {"ResponseMetadata": {"HTTPStatusCode": status}}
    return sdk_error("ClientError", f"An error occurred ({code}) when calling", response=response)


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (boto_error("InsufficientInstanceCapacity", 500), Kind.NO_CAPACITY),
        (boto_error("VcpuLimitExceeded"), Kind.QUOTA),
        (boto_error("RequestLimitExceeded", 503), Kind.TRANSIENT),
        (boto_error("UnauthorizedOperation", 403), Kind.DENIED),
        (boto_error("InvalidAMIID.NotFound"), Kind.INVALID_CONFIG),
        (boto_error("InternalError", 500), Kind.OUTCOME_UNKNOWN),
        (sdk_error("NoCredentialsError", "Unable to locate credentials"), Kind.DENIED),
        (sdk_error("HttpResponseError", "(SkuNotAvailable)", status_code=409), Kind.NO_CAPACITY),
        (sdk_error("ApiException", "(502) Invalid response", status=502), Kind.OUTCOME_UNKNOWN),
        (sdk_error("NodeLaunchException", "(Rack): all taken"), Kind.NO_CAPACITY),
        (google_error(404, "Not Found", b"<html>A proxy's page</html>"), Kind.INVALID_CONFIG),
        (ConnectionRefusedError(111, "Connection refused"), Kind.TRANSIENT),
        (TimeoutError(), Kind.OUTCOME_UNKNOWN),
        (KeyError("quota"), Kind.INVALID_CONFIG),
        (RuntimeError("something else"), Kind.OUTCOME_UNKNOWN),
    ],
)
def test_error_kinds(error, kind):
    assert classify(error).kind is kind


def test_an_error_is_judged_by_what_ray_wrapped():
    wrapper = sdk_error("ClickException", "Exiting due to cli_logger.abort()")
    wrapper.__context__ = boto_error("ExpiredToken")
    assert classify(wrapper).kind is Kind.DENIED
    assert "ExpiredToken" in str(classify(wrapper))
