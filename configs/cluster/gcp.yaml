# GCP: a head, and four pre-emptible workers. Fill in PROJECT; docs/clusters.md has the commands.
cluster_name: sdcfr
auth_mode: token
max_workers: 4

provider:
  type: gcp
  region: us-central1
  availability_zone: us-central1-a
  project_id: PROJECT
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head: # it holds the run folder, so it is not pre-emptible
    resources: {CPU: 8}
    node_config:
      machineType: t2d-standard-8
      disks:
        - boot: true
          autoDelete: true
          type: PERSISTENT
          initializeParams:
            diskSizeGb: 200
            sourceImage: &ubuntu projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64
  worker:
    min_workers: 4 # sdcfr takes the nodes that are there, and asks for no more
    max_workers: 4
    resources: {CPU: 16}
    node_config:
      machineType: t2d-standard-16
      scheduling:
        - preemptible: true
      disks:
        - boot: true
          autoDelete: true
          type: PERSISTENT
          initializeParams: {diskSizeGb: 50, sourceImage: *ubuntu}

# "." is where `ray up` is typed: the root of the checkout.
file_mounts:
  ~/sdcfr: .
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

# In place of Ray's own, which install a nightly Ray.
setup_commands:
  - cloud-init status --wait; sudo apt-get update && sudo apt-get install -y python3-venv tmux
  - test -d ~/sdcfr-env || python3 -m venv ~/sdcfr-env
  - grep -q sdcfr-env ~/.bashrc || echo 'export PATH=~/sdcfr-env/bin:$PATH' >> ~/.bashrc
  # For extras, end the next line with ~/sdcfr'[openspiel,pettingzoo]', and add any other packages.
  - ~/sdcfr-env/bin/python -m pip install --constraint ~/sdcfr/constraints.txt --editable ~/sdcfr
head_setup_commands:
  - ~/sdcfr-env/bin/python -m pip install google-api-python-client cryptography
worker_setup_commands: []

# No dashboard, and no usage reports: without the address `off`, Ray still sends one.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n hard; RAY_USAGE_STATS_REPORT_URL=off
    ray start --head --port=6379 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n hard; ray start --address=$RAY_HEAD_IP:6379
