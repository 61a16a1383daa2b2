"""A task on a preempted node is retried free of charge, if the node is ended in the right way."""

import subprocess

# The task may be retried once, and uses that up by exiting after its first node has ended.
JOB = """
import os, time, ray
from ray.core.generated.autoscaler_pb2 import DrainNodeReason
ray.init("auto", log_to_driver=False)

@ray.remote(num_cpus=0, resources={"node:__internal_head__": 0.01})
class Attempts:
    def __init__(self):
        self.nodes = []

    def add(self, node):
        self.nodes.append(node)
        return len(self.nodes)

    def all(self):
        return self.nodes

@ray.remote(max_retries=1)
def work(attempts):
    attempt = ray.get(attempts.add.remote(ray.get_runtime_context().get_node_id()))
    if attempt == 1:
        time.sleep(3600)
    if attempt == 2:
        os._exit(1)
    return attempt

attempts = Attempts.remote()
result = work.remote(attempts)
while not (nodes := ray.get(attempts.all.remote())):
    time.sleep(0.1)
gcs = ray._raylet.GcsClient(ray.get_runtime_context().gcs_address)
reason = DrainNodeReason.DRAIN_NODE_REASON_PREEMPTION
accepted, _ = gcs.drain_node(nodes[0], reason, "test", int(time.time() * 1000) - 1000)
print("preempted", accepted, flush=True)
print("finished in attempt", ray.get(result, timeout=180))
"""


def check_that_ending_a_preempted_node_is_free(cluster, run_python):
    """`run_python` is the command that runs a script on the head."""
    script = cluster.path.with_name("job.py")
    script.write_text(JOB)
    command = [*run_python, script]
    with subprocess.Popen(command, env=cluster.env, stdout=subprocess.PIPE, text=True) as job:
        assert any("preempted True" in line for line in job.stdout)
        cluster.run("down", "-y", "--workers-only")
        assert "finished in attempt 3" in job.stdout.read()
