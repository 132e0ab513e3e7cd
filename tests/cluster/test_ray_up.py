"""`ray up` with configs/cluster/local.yaml, over real sshd."""

import json
import shutil
import sys
import sysconfig

from tests.support.files import ROOT
from tests.support.lab import lab

# These machines reach no package index, so their environments borrow our dependencies.
PREPARE = f"""
set -e
{sys.executable} -m venv --without-pip sdcfr-env
echo {sysconfig.get_path("purelib")} > $(echo sdcfr-env/lib/*/site-packages)/borrowed.pth
sed '1s|.*|#!/tmp/home/sdcfr-env/bin/python|' $(which ray) > sdcfr-env/bin/ray
chmod +x sdcfr-env/bin/ray
echo 'export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 PIP_CONFIG_FILE=/dev/null' > .bashrc
mkdir -p .ssh /run/sshd
cp /tmp/shared/key.pub .ssh/authorized_keys
ssh-keygen -q -t ed25519 -N '' -f /run/host_key
/usr/sbin/sshd -f /dev/null -h /run/host_key -o StrictModes=no
"""


def test_ray_up_installs_this_checkout_and_trains_behind_a_token(tmp_path):
    assert shutil.which("sshd", path="/usr/sbin"), "install openssh-server and rsync"
    with lab(3, tmp_path) as (head, worker, laptop):
        laptop.run("mkdir .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519")
        laptop.run("cp .ssh/id_ed25519.pub /tmp/shared/key.pub")
        for machine in (head, worker):
            machine.run(PREPARE)
        text = (ROOT / "configs/cluster/local.yaml").read_text()
        words = {"HEAD_ADDRESS": head.host, "WORKER_ADDRESS": worker.host, "USER_NAME": "root"}
        for word, value in words.items():
            text = text.replace(word, value)
        (laptop.home / "cluster.yaml").write_text(text)

        ray = f"cd {ROOT}; unset RAY_AUTH_TOKEN; ray"
        laptop.run(f"{ray} up --yes --disable-usage-stats ~/cluster.yaml")
        train = "sdcfr train kuhn iterations=5 address=auto learners=auto cluster.nodes=2"
        laptop.attempt(
            f"{ray} exec ~/cluster.yaml '{train} cluster.wait=200 --json > result 2> log'"
        )
        assert "Learners on 2 nodes" in (head.home / "log").read_text()
        assert json.loads((head.home / "result").read_text())["iterations"] == 5

        for machine in (head, worker):
            installed = machine.run("sdcfr-env/bin/python -Pc 'import cfr; print(cfr.__file__)'")
            assert installed == "/tmp/home/sdcfr/cfr/__init__.py\n"
            assert not (machine.home / "sdcfr/.venv").exists()
        assert ":8265" not in head.run("ss -ltn")
        status, output = head.attempt("sdcfr train kuhn address=auto")  # with the lab's token
        assert status == 2
        assert "needs its own token" in output
        laptop.run(f"{ray} down --yes ~/cluster.yaml")
