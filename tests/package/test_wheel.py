"""The wheel and `autoscaler.sdk`, in new environments away from the checkout."""

import json
import os
import shutil

import pytest
from support.cluster import cluster_config, node_type
from support.hosts import Hosts
from support.interpreter import Interpreter
from support.paths import SOURCE_DIR, env_bin, ray_bin
from support.program import autoscaler, run, wait_for
from support.ray_cluster import PROCESS, RAY_SETTINGS
from support.sandbox import sandbox_config
from support.ssh_cluster import SshCluster, install_stand_ins

SAME_SIGNATURES = """
import inspect, ray.autoscaler.sdk

def arguments(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]

for name in sdk.__all__:
    if name[0].islower() and name != "kill_node":
        assert arguments(getattr(sdk, name)) == arguments(getattr(ray.autoscaler.sdk, name)), name
"""

CHAOS = """
import os, threading, time, ray
from ray import tune
ray.init("auto")

def trial(config):
    open(f"{config['folder']}/started-{os.getpid()}", "w").close()
    while not os.path.exists(f"{config['folder']}/go"):
        time.sleep(0.1)
    return {"square": config["x"] ** 2}

killed = []
def kill_two_nodes():
    for starts, hard in enumerate([True, False, None]):
        while sum(name.startswith("started") for name in os.listdir()) <= starts:
            time.sleep(0.1)
        if hard is not None:
            killed.append(sdk.kill_node(config, True, hard, None))
    open("go", "w").close()

threading.Thread(target=kill_two_nodes, daemon=True).start()
retries = tune.RunConfig(failure_config=tune.FailureConfig(max_failures=5))
space = {"x": tune.grid_search([2, 3]), "folder": os.getcwd()}
grid = tune.Tuner(trial, param_space=space, run_config=retries).fit()
"""


def install(folder, base, requirement, *venv_flags, **options):
    run(base / "python", "-m", "venv", *venv_flags, folder)
    run(folder / "bin/pip", "install", "--no-index", requirement, **options)
    return folder / "bin"


@pytest.fixture(scope="module")
def bare(packages, tmp_path_factory):
    return install(tmp_path_factory.mktemp("bare"), env_bin("tools"), packages[2])


@pytest.fixture
def start_python(tmp_path):
    started = []

    def start(folder, **variables):
        env = {**os.environ, "AUTOSCALER_STATE_DIR": str(tmp_path / "state"), **variables}
        started.append(Interpreter(folder / "python", env, tmp_path / "python.log"))
        started[-1].run("from autoscaler import sdk")
        return started[-1]

    yield start
    for python in started:
        python.close()


def failure_of(python, call):
    python.run(f"try:\n  {call}\nexcept sdk.AutoscalerError as error:\n  caught = error")
    return python.value("[str(caught), caught.returncode, isinstance(caught, ValueError)]")


def test_the_command_and_the_package_have_one_version_and_types(bare, tmp_path):
    version = autoscaler("--version").stdout
    assert run(bare / "autoscaler", "--version") == version
    assert f"Version: {version.split()[1]}\n" in run(bare / "pip", "show", "autoscaler")
    (tmp_path / "user.py").write_text(
        "from autoscaler import sdk\nsdk.get_head_node_ip('a').strip()"
    )
    checker = [env_bin("tools") / "mypy", "--strict", "--python-executable", bare / "python"]
    run(*checker, "user.py", cwd=tmp_path)


def test_a_cluster_is_run_and_edited_as_a_dict(bare, start_python, tmp_path):
    python = start_python(bare)
    python.run(f"config = {sandbox_config(cpu=node_type({'CPU': 1}))}")
    assert "has no head" in failure_of(python, "sdk.get_head_node_ip(config)")[0]
    assert python.value("sdk.create_or_update_cluster(config)")["upscaling_speed"] == 1
    assert python.value("sdk.kill_node(config, True, True, None)") is None

    message, _, is_value_error = failure_of(
        python, "sdk.create_or_update_cluster({**config, 'max_worker': 1})"
    )
    assert "Did you mean 'max_workers'?" in message and is_value_error
    python.run("config['available_node_types']['cpu']['min_workers'] = 1")
    python.run("sdk.create_or_update_cluster(config)")
    (ip,) = wait_for("a worker", lambda: python.value("sdk.get_worker_node_ips('test')"))
    assert wait_for("a kill", lambda: python.value("sdk.kill_node(config, True, True, None)")) == ip
    env = {"AUTOSCALER_STATE_DIR": tmp_path / "state"}
    assert (
        json.loads(run(bare / "autoscaler", "status", "test", "--json", env=env))["config_error"]
        is None
    )

    python.run("sdk.teardown_cluster(config)")
    assert not list((tmp_path / "state/.sdk").iterdir())


def test_commands_and_files_reach_hosts_over_ssh(bare, start_python, tmp_path):
    with Hosts() as network:
        head, worker = (install_stand_ins(network.start()) for _ in range(2))
        cluster = SshCluster(tmp_path, network, [head, worker])
        python = start_python(bare, RAY_TMPDIR=str(tmp_path))
        python.run(f"config = {str(cluster.path)!r}; sdk.create_or_update_cluster(config)")
        assert python.value("sdk.get_head_node_ip(config)") == head.ip
        assert python.value("sdk.run_on_cluster(config, cmd='echo hi', with_output=True)") == "hi\n"
        failure = failure_of(python, "sdk.run_on_cluster(config, cmd='echo why >&2; exit 2')")
        assert failure == ["exited with status 2\nwhy", 2, False]

        cluster.wait_for_workers(1)
        (tmp_path / "sent").write_text("text")
        python.run(
            f"sdk.rsync(config, source='sent', target='~/x', down=False, ip_address='{worker.ip}')"
        )
        assert (worker.home / "x").exists() and not (head.home / "x").exists()
        python.run(
            f"sdk.rsync(config, source='~/x', target='back', down=True, ip_address='{worker.ip}')"
        )
        assert (tmp_path / "back").read_text() == "text"
        python.run("sdk.teardown_cluster(config)")


def test_a_tune_run_survives_the_nodes_that_it_kills(packages, start_python, tmp_path):
    ray = ray_bin("libraries")
    folder = install(tmp_path / "env", ray, packages[2], "--system-site-packages")
    python = start_python(folder, PATH=f"{ray}:{os.environ['PATH']}", **RAY_SETTINGS)
    python.run(SAME_SIGNATURES)
    python.run(f"config = {cluster_config(PROCESS, cpu=node_type({'CPU': 1}, max_workers=1))}")
    python.run("sdk.create_or_update_cluster(config)")
    python.run(CHAOS)
    assert python.value("sorted(each.metrics['square'] for each in grid)") == [4, 9]
    dead = python.value("[node['NodeManagerAddress'] for node in ray.nodes() if not node['Alive']]")
    assert sorted(python.value("killed")) == sorted(dead) and len(dead) == 2
    python.run("ray.shutdown(); sdk.teardown_cluster(config)")


def test_pip_builds_a_git_url_while_a_conda_environment_with_ray_is_active(tmp_path):
    checkout = tmp_path / "checkout"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=SOURCE_DIR).splitlines():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCE_DIR / name, checkout / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "test"]):
        run("git", *words, cwd=checkout)
    conda = env_bin("ray-libraries")
    assert (conda / "protoc").exists()
    env = {
        **os.environ,
        "PATH": f"{conda}:{os.environ['PATH']}",
        "CONDA_PREFIX": str(conda.parent),
        "CMAKE_PREFIX_PATH": str(conda.parent),
        "PKG_CONFIG_PATH": str(conda.parent / "lib/pkgconfig"),
        # As scripts/test builds, so that the compiler's cache has the objects.
        "CMAKE_ARGS": "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
    }
    installed = install(tmp_path / "env", conda, f"git+file://{checkout}", env=env)
    assert run(installed / "autoscaler", "--version") == autoscaler("--version").stdout
