"""A cluster file's commands are on no command line, and run as if they were."""

import subprocess

import pytest
from support.cluster import running_processes
from support.program import wait_for
from support.ssh_cluster import lines_of, recorded_calls

SECRET = "hunter2-of-this-test"
DOCKER = {"container_name": "ray", "image": "example/ray:1"}

with_and_without_docker = pytest.mark.parametrize(
    "keys", [{}, {"docker": DOCKER}], ids=["host", "container"]
)


def held_at(step):
    hold = f"until [ -e /tmp/{step}.go ]; do sleep 0.05; done"
    return f"TOKEN={SECRET}; echo $TOKEN >/tmp/{step}; {hold}"


def script_files(host):
    return host.run("find /dev/shm /tmp -path '*/autoscaler-*/script'").split()


@with_and_without_docker
def test_no_process_shows_a_command_or_its_variables(make_cluster, keys):
    cluster = make_cluster(
        workers=1,
        initialization_commands=[held_at("init")],
        setup_commands=[held_at("setup")],
        head_start_ray_commands=[held_at("start"), "ray start --head --port=6379"],
        worker_start_ray_commands=[held_at("start"), "ray start --address=$RAY_HEAD_IP:6379"],
        **keys,
    )
    with cluster.background("up", "-y", stdout=subprocess.DEVNULL) as up:
        for host in (cluster.head, *cluster.worker_hosts):
            for step in ("init", "setup", "start"):
                wait_for(step, lambda path=host.disk / step: lines_of(path) == [SECRET])
                # This process table has those of the hosts and their containers in it.
                shown = "\n".join(running_processes().values())
                assert "bash --login" in shown
                assert SECRET not in shown
                assert "export RAY_" not in shown
                assert script_files(host) == []
                (host.disk / f"{step}.go").touch()
            assert SECRET not in str(recorded_calls(host, "docker"))
        assert up.wait() == 0
    cluster.wait_for_workers(1)


@with_and_without_docker
def test_a_command_has_a_terminal_the_profile_and_its_own_status(make_cluster, keys):
    long_line = "x" * 200_000
    cluster = make_cluster(
        setup_commands=[
            "echo \"alias greet='echo hello' rm=false; set -o noclobber\" >>~/.bash_profile",
            "greet $0 $# ${_text-}${_folder-} 'a!b' >>/tmp/seen",
            "[[ $- == *i* && -t 0 && -t 1 ]] && shopt -q login_shell && echo login >>/tmp/seen",
            f"echo {long_line} 'é\t\\' >>/tmp/seen",
            "(exit 7) # and nothing after it",
        ],
        **keys,
    )
    said = cluster.run("up", "-y", "--redirect-command-output", expect=1).stderr
    assert "setup command exited with status 7" in said
    seen = lines_of(cluster.head.disk / "seen")
    assert seen == ["hello bash 0 a!b", "login", f"{long_line} é\t\\"]
    assert script_files(cluster.head) == []

    # A plain shell finds the stand-ins only if they are on the PATH of every shell.
    bashrc = cluster.head.home / ".bashrc"
    bashrc.write_text("PATH=~/bin:$PATH\n" + bashrc.read_text())
    cluster.change(setup_commands=["echo 'unclosed"])
    for flag in ("--use-login-shells", "--use-normal-shells"):
        assert "unexpected EOF" in cluster.run("up", "-y", flag, expect=1).stderr


def test_a_command_ends_with_an_interrupted_up(make_cluster):
    cluster = make_cluster(setup_commands=["sleep 12345"])
    with cluster.background("up", "-y"):
        wait_for("the command", lambda: cluster.head.pids("^sleep 12345"))
    wait_for("its end", lambda: not cluster.head.pids("^sleep 12345"))


def test_a_command_that_cannot_be_stored_fails_and_says_why(make_cluster):
    cluster = make_cluster(setup_commands=["touch reached"])
    cluster.head.run("mount -o remount,size=4k /dev/shm && head -c 4096 /dev/zero >/dev/shm/full")
    assert "No space left" in cluster.run("up", "-y", expect=1).stderr
    assert not (cluster.head.home / "reached").exists()
    assert cluster.head.run("ls /dev/shm") == "full\n"

    cluster.head.run("mount -o remount,ro /dev/shm")
    cluster.up()
    assert (cluster.head.home / "reached").exists()


def test_a_command_whose_file_has_gone_does_not_pass_for_done(make_cluster):
    cluster = make_cluster(setup_commands=["touch reached"])
    (cluster.head.home / ".bash_profile").write_text("rm -rf /dev/shm/autoscaler-*\n")
    assert "No such file" in cluster.run("up", "-y", expect=1).stderr
