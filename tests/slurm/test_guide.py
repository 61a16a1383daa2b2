"""The guide "Run on Slurm", followed by an ordinary user on the login node."""

import shlex
import shutil

import pytest
from support.manual import DOCS, Reader
from support.program import wait_for
from support.ray_cluster import RAY_SETTINGS
from support.slurm import SHARED, USERS, load_ray


class Alice(Reader):
    """Has Ray in ~/venvs/ray, and the program where the compute nodes see it too."""

    def __init__(self, site):
        home = SHARED / "alice"
        super().__init__(home / "guide")
        shutil.chown(self.folder, USERS["alice"])
        self.env = {**site.env, **RAY_SETTINGS, "HOME": str(home)}
        self.env["PATH"] += f":{SHARED}"
        del self.env["RAY_TMPDIR"]
        # The guide shows a first `up`, but another test may have run one.
        (home / ".ray/auth_token").unlink(missing_ok=True)
        (home / "venvs/ray/bin").mkdir(parents=True)
        (home / "venvs/ray/bin/activate").write_text(load_ray())

    def shell(self, line):
        user = f"--reuid={USERS['alice']} --regid={USERS['alice']} --clear-groups"
        status, output = super().shell(f"setpriv {user} bash -c {shlex.quote(line)}")
        return status, output.replace(f"{SHARED}/alice", "/home/alice")


@pytest.fixture
def gpu_partition(site):
    site.admin("scontrol", "create", "PartitionName=gpu", "Nodes=host2")
    yield
    site.cancel_everything()
    site.admin("scontrol", "delete", "PartitionName=gpu")


def test_run_on_slurm(site, gpu_partition):
    Alice(site).follow((DOCS / "guides/run-on-slurm.md").read_text())
    wait_for("the jobs to end", lambda: not site.jobs())
