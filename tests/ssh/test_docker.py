"""The `docker` section, against a stand-in that records calls and keeps containers apart."""

from support.program import wait_for
from support.ssh_cluster import daemons, lines_of, ray_starts, raylets, recorded_calls


def calls(host, command):
    return [call for call in recorded_calls(host, "docker") if call[0] == command]


def test_a_cluster_runs_in_containers(make_cluster, tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "main.py").write_text("print('from the mount')")
    (tmp_path / "token").write_text("one")
    docker = {
        "container_name": "ray_container",
        "image": "example/ray:1",
        "worker_image": "example/ray:1-gpu",
        "run_options": ["--ulimit nofile=65536:65536"],
        "worker_run_options": ["--shm-size=1g"],
    }
    cluster = make_cluster(
        workers=1,
        docker=docker,
        file_mounts={"~/my $code": str(tmp_path / "code"), "/run/token": str(tmp_path / "token")},
        cluster_synced_files=["~/shared"],
        initialization_commands=["echo init $HOME >>/tmp/order"],
        setup_commands=[
            "echo setup --dir=~/x >>/tmp/order",
            "docker info; echo $HOME >>/tmp/order",
        ],
        head_setup_commands=["echo from the head >~/shared"],
        worker_setup_commands=["cat ~/shared /run/token >>/tmp/order"],
    )
    head, (worker,) = cluster.head, cluster.worker_hosts
    cluster.up()
    cluster.wait_for_workers(1)
    common = ["init /tmp/home", "setup --dir=/run/home/x", "/tmp/home"]
    assert lines_of(head.disk / "order") == common
    assert lines_of(worker.disk / "order") == [*common, "from the head", "one"]
    (run,) = calls(worker, "run")
    assert "/tmp/ray_tmp_mount/test/~/my $code:/run/home/my $code" in run
    assert run[-6:] == [
        *["--ulimit", "nofile=65536:65536", "--shm-size=1g"],
        *["--net=host", "example/ray:1-gpu", "bash"],
    ]
    assert calls(head, "pull") == [["pull", "example/ray:1"]]
    assert any(word.startswith("--shm-size=") for word in calls(head, "run")[0])
    assert not (head.home / "ray_bootstrap_key.pem").exists()

    assert (
        cluster.run("exec", "python ~/my*/main.py; exit 6", expect=6).stdout == "from the mount\n"
    )
    assert cluster.run("exec", "echo $HOME", "--run-env=host").stdout == "/tmp/home\n"
    assert cluster.run("submit", tmp_path / "code" / "main.py").stdout == "from the mount\n"
    cluster.run("rsync-down", "~/shared", tmp_path / "fetched")
    assert lines_of(tmp_path / "fetched") == ["from the head"]
    (tmp_path / "token").write_text("second")
    cluster.run("rsync-up")
    assert cluster.run("exec", "cat /run/token").stdout == "second"
    (tmp_path / "token").write_text("one")
    assert cluster.up()["steps"] == []

    cluster.change(docker={**docker, "image": "example/ray:2"})
    assert "its container has changed" in "".join(cluster.up()["steps"])
    wait_for("the worker to rejoin", lambda: len(ray_starts(worker)) == 2)
    cluster.wait_for_workers(1)
    assert (len(calls(head, "run")), len(calls(worker, "run"))) == (2, 1)
    assert lines_of(head.disk / "order") == common * 2
    assert len(daemons(head)) == 1

    cluster.run("down", "-y")
    for host in (head, worker):
        assert host.run("ls /run/containers") == ""
        assert not raylets(host) + daemons(host)
    assert "has no head" in cluster.run("exec", "true", expect=1).stderr


def test_a_colon_in_the_name_or_a_path_is_mounted(make_cluster, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "file").write_text("mounted\n")
    cluster = make_cluster(
        workers=1,
        cluster_name="team:a",
        docker={"container_name": "ray", "image": "example/ray:1"},
        file_mounts={
            "/run/plain": str(tmp_path / "data" / "file"),
            '~/12:30,"readonly"': str(tmp_path / "data"),
        },
        setup_commands=["cat /run/plain ~/12*/file >/tmp/seen"],
    )
    cluster.up()
    cluster.wait_for_workers(1)
    for host in (cluster.head, *cluster.worker_hosts):
        assert lines_of(host.disk / "seen") == ["mounted"] * 2
    assert cluster.up()["steps"] == []


def test_down_finds_its_containers_without_the_host_table_or_ray(make_cluster):
    docker = {"container_name": "ray", "image": "example/ray:1"}
    cluster = make_cluster(workers=1, docker=docker)
    (worker,) = cluster.worker_hosts
    cluster.up()
    cluster.wait_for_workers(1)
    cluster.run("stop-daemon")
    # As after a restart of the head: its container and table are gone, and the raylets have left.
    cluster.head.run("bin/docker kill ray")
    worker.run(f"kill -KILL {raylets(worker)[0]}")
    wait_for("the raylet to end", lambda: not raylets(worker))
    (cluster.path.parent / "ray" / "cluster-test.state").unlink()

    cluster.change(docker={**docker, "image": "example/ray:2"})
    assert f"left the container ray on {worker.ip}" in cluster.run("down", "-y").stderr
    cluster.change(docker=docker)
    cluster.run("down", "-y")
    assert worker.run("ls /run/containers") == ""


def test_a_missing_image_or_engine_is_named(make_cluster):
    cluster = make_cluster(docker={"container_name": "ray", "image": "example/ray:missing"})
    said = cluster.run("up", "-y", expect=1).stderr
    assert "docker pull example/ray:missing\n  | manifest unknown" in said

    cluster.head.run("mkdir tools; ln -s /usr/bin/{bash,cat,uname} tools")
    cluster.head.export(PATH="/tmp/home/tools")
    assert "docker is not installed" in cluster.run("up", "-y", expect=1).stderr
