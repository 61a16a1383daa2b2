"""`status` and `why` read what the daemon of a release wrote, as they do until `up` replaces it."""

import pytest
from support.cluster import Cluster
from upgrade.sample import Sample


@pytest.fixture(params=["aws", "bridge", "local"])
def sample(request, tmp_path):
    return Sample(request.param, tmp_path)


@pytest.fixture
def cluster(sample, tmp_path):
    """As on the head, so that no login is needed."""
    made = Cluster(tmp_path, {"cluster_name": "test"})
    if (sample.folder / "ray_bootstrap_config.yaml").exists():
        sample.restore("ray_bootstrap_config.yaml", made.path)
    sample.restore("state/status.json", made.state_dir / "status.json")
    return made


def cut_to(value, model):
    """`value` without the keys that `model` lacks: later releases may add some."""
    if isinstance(value, dict) and isinstance(model, dict):
        return {key: cut_to(value[key], model[key]) for key in value.keys() & model.keys()}
    if isinstance(value, list) and isinstance(model, list) and len(value) == len(model):
        return list(map(cut_to, value, model))
    return value


def words(text):
    return " ".join(text.split())


def test_status_shows_all_of_it(cluster, sample):
    stored = sample.read("state/status.json")
    stored["daemon"] |= {"running": False, "pid": None}
    assert cut_to(cluster.status(), stored) == stored
    text = words(cluster.run("status").stdout)
    for node_type in stored["node_types"]:
        assert node_type["name"] in text
    for failure in stored["failures"]:
        assert failure["message"][:30] in text


def test_why_gives_the_stored_reasons(cluster, sample):
    def reasons(why):
        given = [*why["nodes"], *(reason for each in why["demand"] for reason in each["why"])]
        return [(each["cause"], each["reason"], each["advice"] is None) for each in given]

    why, then = cluster.json("why"), sample.read("why.json")
    assert reasons(why) == reasons(then)
    text = words(cluster.run("why").stdout)
    for _, reason, _ in reasons(then):
        assert reason in text
