# Run `autoscaler up` with this file on a login node. See docs/providers/slurm.md.
cluster_name: lab
provider:
  type: slurm
max_workers: 20
head_node_type: head
available_node_types:
  head:
    node_config: {cpus-per-task: 4, mem: 16G, time: "24:00:00"}
    resources: {CPU: 0}
  cpu:
    node_config: {cpus-per-task: 16, mem: 64G, time: "4:00:00"}
  gpu:
    node_config: {partition: gpu, gres: "gpu:1", cpus-per-task: 8, mem: 64G, time: "4:00:00"}
    max_workers: 4
