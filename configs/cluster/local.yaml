# Your own machines. Fill in the words in capitals; docs/clusters.md has the commands.
# Each needs ssh, rsync and a python3 of the same version, 3.11 or newer, with venv.
cluster_name: sdcfr
auth_mode: token

provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_ADDRESS]
auth:
  ssh_user: USER_NAME
  ssh_private_key: ~/.ssh/id_ed25519 # it is copied to the head, which logs in to the workers

# "." is where `ray up` is typed: the root of the checkout.
file_mounts:
  ~/sdcfr: .
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

# In place of Ray's own, which install a nightly Ray.
setup_commands:
  - test -d ~/sdcfr-env || python3 -m venv ~/sdcfr-env
  - grep -q sdcfr-env ~/.bashrc || echo 'export PATH=~/sdcfr-env/bin:$PATH' >> ~/.bashrc
  # For extras, end the next line with ~/sdcfr'[openspiel,pettingzoo]', and add any other packages.
  - ~/sdcfr-env/bin/python -m pip install --constraint ~/sdcfr/constraints.txt --editable ~/sdcfr
head_setup_commands: []
worker_setup_commands: []

# No dashboard, and no usage reports: without the address `off`, Ray still sends one.
# With this provider, Ray 2.61's newer autoscaler never starts the workers.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n hard; RAY_USAGE_STATS_REPORT_URL=off RAY_enable_autoscaler_v2=0
    ray start --head --port=6379 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n hard; ray start --address=$RAY_HEAD_IP:6379
