"""Files of one cluster name on a user's own provider class, and `down` on a damaged disk."""

import subprocess

import pytest
from support.cluster import Cluster
from support.plugins import FolderCluster, bridge_env, external
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config


@pytest.fixture
def cluster(tmp_path):
    """It is up, with a head whose GCS is a sandbox's."""
    with Sandbox(tmp_path / "gcs", sandbox_config()) as ray:
        ray.run("stop-daemon")
        provider = external(
            "folder_nodes.Plain",
            address="127.0.0.2",
            disable_node_updaters=True,
            gcs_address=ray.counts()["address"],
        )
        with FolderCluster(tmp_path, provider, bridge_env()) as cluster:
            wait_for("the head", lambda: "head" in (cluster.state_dir / "status.json").read_text())
            yield cluster


def copy_of(cluster, place, **keys):
    config = cluster.config | {"provider": cluster.config["provider"] | keys}
    return Cluster(place, config, cluster.env)


def test_files_that_list_one_head_are_one_cluster(cluster, tmp_path):
    copy = copy_of(cluster, tmp_path / "copy", api_timeout=60)
    assert copy.daemon_pid() == cluster.daemon_pid()
    copy.run("down", "-y")
    assert cluster.machines() == []
    assert "no daemon" in cluster.run("status", expect=1).stderr


def test_a_file_that_lists_another_cloud_leaves_the_daemon_alone(cluster, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    copy_of(cluster, tmp_path / "copy", folder=str(tmp_path / "elsewhere")).run("down", "-y")
    assert cluster.status()["daemon"]["running"]
    assert len(cluster.machines()) == 1


def test_down_needs_neither_the_state_folder_nor_the_temporary_one(cluster, tmp_path):
    folders = [cluster.state_dir, tmp_path / "temporary"]
    for folder in folders:
        folder.mkdir(exist_ok=True)
        subprocess.run(["mount", "--bind", "-o", "ro", folder, folder], check=True)
    try:
        cluster.run("down", "-y", env=cluster.env | {"TMPDIR": str(folders[1])})
    finally:
        subprocess.run(["umount", "--lazy", *folders], check=True)
    assert cluster.machines() == []
