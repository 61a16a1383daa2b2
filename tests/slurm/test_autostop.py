"""A head that is a job cancels itself."""

from support.program import wait_for
from support.slurm import SlurmCluster, job_type

SHORTEN_AND_STAY = """
sed -i 's/"autostop_minutes": 60/"autostop_minutes": 0.1/' stop.yaml
sleep 15
"""


def test_a_session_keeps_the_cluster_and_then_it_goes(site):
    with SlurmCluster(site, "stop", settings={"autostop_minutes": 60}, cpu=job_type()) as cluster:
        cluster.run("exec", SHORTEN_AND_STAY)
        assert "Autostop" not in cluster.log()
        wait_for("autostop", lambda: not site.jobs(), interval=1)
        assert "Autostop: the head is being removed" in cluster.log()
