{
  "cluster_name": "test",
  "provider": {
    "type": "local",
    "head_ip": "10.99.0.2",
    "worker_ips": [
      "10.99.0.3",
      "10.99.0.4",
      "10.99.0.6",
      "10.99.0.7"
    ],
    "uploaded_files": "seoc8gkovge196nruj49irtp4gjqsgf4cidp6j54imchmu2in1ag"
  },
  "auth": {
    "ssh_user": "root",
    "ssh_private_key": "~/ray_bootstrap_key.pem"
  },
  "setup_commands": [
    "touch was-set-up"
  ],
  "idle_timeout_minutes": 600,
  "max_workers": 4,
  "head_node_type": "local.cluster.node",
  "available_node_types": {
    "local.cluster.node": {
      "node_config": {},
      "resources": {},
      "min_workers": 0,
      "max_workers": 4
    }
  },
  "head_start_ray_commands": [
    "ray stop",
    "ulimit -c unlimited; ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml"
  ],
  "worker_start_ray_commands": [
    "ray stop",
    "ray start --address=$RAY_HEAD_IP:6379"
  ],
  "upscaling_speed": 1.0,
  "docker": {},
  "file_mounts": {},
  "cluster_synced_files": [],
  "file_mounts_sync_continuously": false,
  "rsync_exclude": [],
  "rsync_filter": [],
  "initialization_commands": [],
  "head_setup_commands": [
    "touch was-set-up"
  ],
  "worker_setup_commands": [
    "touch was-set-up"
  ]
}
