#!/usr/bin/env bash
# Starts real Slurm on one machine of tests/support/lab.py: node1 is the controller, and node1 and node2
# compute. It needs Debian's slurm-wlm and munge.
set -euo pipefail
[ "$HOME" = /tmp/home ] || { echo "this is for the machines of tests/support/lab.py alone" >&2; exit 2; }

mount -t tmpfs none /etc/slurm
mkdir -p /run/munge /run/slurm/state /run/slurm/spool
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=lab
SlurmctldHost=node1
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=/run/slurm/controller.log
SlurmdLogFile=/run/slurm/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
ReturnToService=2
# A requeued job waits this long.
AuthInfo=cred_expire=10
NodeName=node[1-2] CPUs=4 RealMemory=16000
PartitionName=lab Nodes=ALL Default=YES DefMemPerCPU=3000
CONF
# The other plugin wants systemd.
echo CgroupPlugin=cgroup/v1 > /etc/slurm/cgroup.conf

[ -e /tmp/shared/munge.key ] || head -c 128 /dev/urandom > /tmp/shared/munge.key
install -m 600 /tmp/shared/munge.key /run/munge/key
munged --force --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
[ "$(hostname)" != node1 ] || slurmctld
slurmd
