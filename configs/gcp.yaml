# Google Compute Engine, through Ray's own provider.
cluster_name: gcp-example
provider:
  type: gcp
  project_id: my-project
  region: us-west1
  availability_zone: us-west1-a
max_workers: 4
head_node_type: head
available_node_types:
  head:
    resources: {CPU: 2}
    node_config: &machine
      machineType: n2-standard-2
      disks:
        - boot: true
          autoDelete: true
          initializeParams:
            diskSizeGb: 50
            sourceImage: projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64
  worker:
    resources: {CPU: 8}
    node_config:
      <<: *machine  # As the head, but larger.
      machineType: n2-standard-8
setup_commands:
  - cloud-init status --wait || true  # It runs apt at the first boot.
  - sudo apt-get update && sudo apt-get -o DPkg::Lock::Timeout=300 install -y python3-venv
  - python3 -m venv ~/ray-env
  - grep -q ray-env ~/.bashrc || echo 'source ~/ray-env/bin/activate' >> ~/.bashrc
  - pip install 'ray[default]==2.54.0'
head_setup_commands: [pip install google-api-python-client cryptography]
