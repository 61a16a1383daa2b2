{
 "cluster_name": "test",
 "provider": {
  "type": "aws",
  "region": "us-west-2",
  "cache_stopped_nodes": false,
  "use_internal_ips": true
 },
 "max_workers": 50,
 "head_node_type": "head",
 "available_node_types": {
  "head": {
   "resources": {
    "CPU": 0
   },
   "node_config": {
    "InstanceType": "m5.large",
    "ImageId": "ami-0000000a",
    "KeyName": "upgrade",
    "SubnetIds": [
     "subnet-0000000000000000a",
     "subnet-0000000000000000b"
    ],
    "SecurityGroupIds": [
     "sg-0000000000000000a"
    ],
    "IamInstanceProfile": {
     "Name": "head"
    }
   }
  },
  "steady": {
   "resources": {},
   "node_config": {
    "InstanceType": "m5.large",
    "ImageId": "ami-0000000a",
    "KeyName": "upgrade",
    "SubnetIds": [
     "subnet-0000000000000000a",
     "subnet-0000000000000000b"
    ],
    "SecurityGroupIds": [
     "sg-0000000000000000a"
    ]
   },
   "min_workers": 2,
   "max_workers": 2
  },
  "retiring": {
   "resources": {
    "licence": 1
   },
   "node_config": {
    "InstanceType": "c5.large",
    "ImageId": "ami-0000000a",
    "KeyName": "upgrade",
    "SubnetIds": [
     "subnet-0000000000000000a",
     "subnet-0000000000000000b"
    ],
    "SecurityGroupIds": [
     "sg-0000000000000000a"
    ]
   },
   "min_workers": 0,
   "max_workers": 0
  },
  "ssd": {
   "resources": {},
   "node_config": {
    "InstanceType": "i3.large",
    "ImageId": "ami-0000000a",
    "KeyName": "upgrade",
    "SubnetIds": [
     "subnet-0000000000000000a",
     "subnet-0000000000000000b"
    ],
    "SecurityGroupIds": [
     "sg-0000000000000000a"
    ]
   },
   "min_workers": 0,
   "idle_timeout_s": 1,
   "price_per_hour": 3600
  },
  "spot": {
   "resources": {},
   "node_config": {
    "InstanceType": "m5.4xlarge",
    "ImageId": "ami-0000000a",
    "KeyName": "upgrade",
    "SubnetIds": [
     "subnet-0000000000000000a",
     "subnet-0000000000000000b"
    ],
    "SecurityGroupIds": [
     "sg-0000000000000000a"
    ],
    "InstanceMarketOptions": {
     "MarketType": "spot"
    }
   },
   "min_workers": 1
  },
  "late": {
   "resources": {},
   "node_config": {
    "InstanceType": "r5.large",
    "ImageId": "ami-0000000a",
    "KeyName": "upgrade",
    "SubnetIds": [
     "subnet-0000000000000000a",
     "subnet-0000000000000000b"
    ],
    "SecurityGroupIds": [
     "sg-0000000000000000a"
    ]
   },
   "max_workers": 1,
   "min_workers": 1
  }
 },
 "auth": {
  "ssh_user": "root",
  "ssh_private_key": "~/.ssh/upgrade.pem"
 },
 "idle_timeout_minutes": 600,
 "setup_commands": [
  "touch was-set-up"
 ],
 "head_setup_commands": [],
 "head_start_ray_commands": [
  "ray stop",
  "ray start --head --port=6379"
 ],
 "worker_start_ray_commands": [
  "ray stop",
  "ray start --address=$RAY_HEAD_IP:6379"
 ]
}
