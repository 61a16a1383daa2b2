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
  ]
 },
 "auth": {
  "ssh_user": "root",
  "ssh_private_key": "~/.ssh/upgrade.pem"
 },
 "setup_commands": [
  "touch was-set-up"
 ],
 "min_workers": 0,
 "idle_timeout_minutes": 600
}
