"""Commands and the daemon on a machine whose disk, folders or processes are damaged."""

import os
import shutil
import signal
import subprocess

import pytest
from support.cluster import Cluster, cluster_config, node_type, running_processes
from support.program import wait_for
from support.replay import history_of, replay, wait_until_recorded
from support.sandbox import Sandbox, sandbox_config


def one_cpu_workers(**options):
    return sandbox_config(cpu=node_type({"CPU": 1}), **options)


def pids_of(command):
    return [pid for pid, words in running_processes().items() if f"autoscaler {command} " in words]


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "state"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with pytest.raises(OSError, match="No space"), (disk / "filler").open("ab") as filler:
        filler.write(bytes(2 << 20))


def test_a_full_disk_leaves_only_a_gap_in_the_history(tmp_path, disk):
    output = tmp_path / "daemon.txt"
    config = sandbox_config(cpu=node_type({"CPU": 1000}))
    with Sandbox(tmp_path, config) as cluster, output.open("w") as stderr:
        cluster.submit("--wait", actors=1)
        cluster.run("stop-daemon")
        with cluster.background("daemon", stderr=stderr):
            wait_until_recorded(cluster, '"t":', times=history_of(cluster).count('"t":') + 2)
            fill(disk)
            # Its line is longer than what is left of the file's last block.
            cluster.submit("--wait", groups=1, bundles=[{"CPU": 1}] * 900)
            wait_for("a warning", lambda: fill(disk) or "will have a gap" in output.read_text())
            (disk / "filler").unlink()
            wait_for("both", lambda: replay(cluster)["recorded"]["work"]["running"] == 2)


def test_why_is_of_the_present_on_a_full_disk_and_down_works(tmp_path, disk):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.submit("--wait", actors=1)
        wait_for("a full disk", lambda: fill(disk) or shutil.disk_usage(disk).free == 0)
        cluster.submit(actors=2)

        def names_the_disk():
            fill(disk)
            return "No space left" in " ".join(cluster.json("why")["problems"])

        wait_for("`why` to name the disk", names_the_disk)
        assert "age_s" not in cluster.json("why")
        assert cluster.json("cost")["hours"]["busy"] > 0
        assert "the head and" in cluster.run("down", "-y").stdout
        assert pids_of("daemon") == []


def test_down_works_on_a_read_only_disk(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.submit("--wait", actors=2)
        folder = cluster.state_dir
        subprocess.run(["mount", "--bind", "-o", "ro", folder, folder], check=True)
        try:
            assert "Read-only" in cluster.run("up", "-y", expect=1).stderr
            assert "the head and 2 workers" in cluster.run("down", "-y").stdout
            assert pids_of("daemon") == []
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def delete_all_but_the_sandbox(cluster):
    for file in list(cluster.state_dir.iterdir()):
        if not file.name.startswith("sandbox."):
            file.unlink(missing_ok=True)


def test_a_daemon_whose_files_are_deleted_goes_on_and_stays_the_only_one(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.submit("--wait", actors=1)
        daemon = cluster.daemon_pid()
        # It cannot have made its lock file again before the second one starts.
        os.kill(daemon, signal.SIGSTOP)
        delete_all_but_the_sandbox(cluster)
        assert str(daemon) in cluster.run("daemon", expect=1).stderr
        os.kill(daemon, signal.SIGCONT)
        assert cluster.up()["steps"] == []
        cluster.submit("--wait", actors=2)
        assert pids_of("daemon") == [cluster.daemon_pid()] == [daemon]
        for name in ("state.json", "owner.json", "last-good-config.json", "supervisor.json"):
            wait_for(name, (cluster.state_dir / name).exists)
        assert "was deleted" in cluster.log()
        assert cluster.counts()["machines_launched"] == 4
    assert pids_of("daemon") == pids_of("supervise") == []


def test_a_deleted_state_folder_comes_back_private(tmp_path):
    with Sandbox(tmp_path / "cloud", one_cpu_workers()) as cloud:
        provider = {"type": "readonly", "gcs_address": cloud.counts()["address"]}
        cluster = Cluster(tmp_path / "user", {"cluster_name": "test", "provider": provider})
        with cluster.background("daemon") as daemon:
            wait_for("the daemon", (cluster.state_dir / "status.json").exists)
            cluster.state_dir.rename(tmp_path / "deleted")
            assert cluster.daemon_pid() == daemon.pid
            assert cluster.state_dir.stat().st_mode & 0o777 == 0o700


def test_up_replaces_a_daemon_that_has_lost_its_supervisor(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        (supervisor,) = pids_of("supervise")
        os.kill(supervisor, signal.SIGKILL)
        wait_for("the supervisor's end", lambda: not pids_of("supervise"))
        assert cluster.run("start-daemon", "--check", expect=1)
        assert cluster.up()["steps"] == ["restart the daemon: its supervisor has ended"]
        os.kill(cluster.daemon_pid(), signal.SIGKILL)
        cluster.submit("--wait", actors=1)
        assert cluster.up()["steps"] == []


def test_up_leaves_a_daemon_that_the_user_runs(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.run("stop-daemon")
        with cluster.background("daemon") as daemon:
            cluster.submit("--wait", actors=1)
            assert cluster.up()["steps"] == []
            assert cluster.daemon_pid() == daemon.pid


def test_a_frozen_daemon_is_named_with_its_reports_age_and_replaced(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        frozen = cluster.daemon_pid()
        os.kill(frozen, signal.SIGSTOP)
        why = cluster.json("why")
        assert why["age_s"] > 0
        assert why["problems"][0].startswith("The daemon is silent; this is its last report, from")
        assert cluster.up()["steps"] == ["restart the daemon: it is frozen"]
        assert frozen not in pids_of("daemon")
        cluster.submit("--wait", actors=1)


class Namesake(Sandbox):
    """Another file with the same cluster name, on the same machine."""

    def __init__(self, first, folder, config):
        super().__init__(folder, config, {"AUTOSCALER_STATE_DIR": str(first.state_dir.parent)})


@pytest.mark.parametrize("names_its_owner", [True, False], ids=["today", "format-1"])
def test_a_cluster_of_the_same_name_on_another_provider_is_left_alone(tmp_path, names_its_owner):
    with Sandbox(tmp_path / "cloud", one_cpu_workers()) as cloud:
        provider = {"type": "readonly", "gcs_address": cloud.counts()["address"]}
        real = Cluster(tmp_path / "real", {"cluster_name": "test", "provider": provider})
        copy = Namesake(real, tmp_path / "copy", one_cpu_workers())
        with real.background("daemon") as daemon:
            wait_for("the daemon", (real.state_dir / "status.json").exists)
            if not names_its_owner:
                daemon.terminate()
                daemon.wait()
                (real.state_dir / "owner.json").unlink()
            assert "no daemon" in copy.run("status", expect=1).stderr
            copy.run("down", "-y")
            with copy:
                copy.submit("--wait", actors=2)
                assert copy.status()["provider"] == "sandbox"
                assert (real.state_dir.parent / "test@2" / "state.json").exists()
            status = real.status()
            assert status["provider"] == "readonly"
            assert status["daemon"]["running"] == names_its_owner


def test_a_cluster_in_another_place_is_another_and_a_copy_of_the_file_is_the_same(tmp_path):
    def watcher(folder, address, first=None, **keys):
        provider = {"type": "readonly", "gcs_address": address, **keys}
        config = cluster_config(provider)
        return Namesake(first, tmp_path / folder, config) if first else Cluster(tmp_path, config)

    one = watcher("one", "127.0.0.1:1")
    other = watcher("other", "127.0.0.1:2", one)
    copy = watcher("copy", "127.0.0.1:1", one, use_internal_ips=True)
    with one.background("daemon") as first:
        wait_for("the first daemon", (one.state_dir / "status.json").exists)
        with other.background("daemon") as second:
            wait_for("the second", (one.state_dir.parent / "test@2" / "status.json").exists)
            assert [each.daemon_pid() for each in (one, copy, other)] == [
                first.pid,
                first.pid,
                second.pid,
            ]
            copy.path.write_text("{broken")
            refused = copy.run("stop-daemon", "--here", "--cluster-name", "test", expect=1)
            assert f"was started from {one.path}" in refused.stderr
            one.state_dir.parent.rename(tmp_path / "deleted")
            assert str(second.pid) in other.run("daemon", expect=1).stderr
            other.run("stop-daemon", "--here", "--cluster-name", "test")
            assert second.wait() == 0
            assert first.poll() is None
