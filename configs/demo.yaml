# The cluster of scripts/demo. Its machines are simulated, so it needs no Ray and costs nothing.
cluster_name: demo
provider:
  type: sandbox
  boot_seconds: 2

max_workers: 20
idle_timeout_minutes: 0.05

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}
    node_config: {}
    price_per_hour: 0
  small:
    resources: {CPU: 4}
    node_config: {}
    max_workers: 10
    price_per_hour: 0.19
  large:
    resources: {CPU: 16}
    node_config: {}
    max_workers: 10
    price_per_hour: 0.68
  gpu:
    resources: {CPU: 4, GPU: 1}
    node_config: {}
    max_workers: 2
    price_per_hour: 0.53
