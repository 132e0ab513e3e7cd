# AWS: a head, and four spot workers. Fill in UBUNTU_AMI; docs/clusters.md has the commands.
cluster_name: sdcfr
auth_mode: token
max_workers: 4

provider:
  type: aws
  region: us-west-2
  availability_zone: us-west-2a # one zone, as Learners talk to each other in every fit
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head: # it holds the run folder, so it is not a spot instance
    resources: {}
    node_config:
      InstanceType: c7a.2xlarge
      ImageId: &ubuntu UBUNTU_AMI # the region's image of Ubuntu 24.04
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}
  worker:
    min_workers: 4 # sdcfr takes the nodes that are there, and asks for no more
    max_workers: 4
    resources: {}
    node_config:
      InstanceType: c7a.4xlarge
      ImageId: *ubuntu
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 50}}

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
  - ~/sdcfr-env/bin/python -m pip install boto3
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
