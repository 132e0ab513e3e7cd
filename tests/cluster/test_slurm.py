"""Jobs from `sdcfr slurm` under real Slurm."""

import re
import shutil
from pathlib import Path

import pytest

import sdcfr
from tests.support.files import TOY_GAMES
from tests.support.lab import SHARED, lab, wait_for
from tests.support.runs import QUICK, as_arguments, metric, train_inline


class Slurm:
    def __init__(self, machines, folder):
        self.machines, self.folder = machines, folder

    def run(self, command):
        return self.machines[0].run(f"cd {SHARED}; {command}")

    def submit(self, arguments):
        return re.search(r"job (\d+)", self.run(f"sdcfr slurm {arguments} --submit"))[1]

    def log(self, job):
        return (self.folder / f"slurm-{job}.out").read_text()

    def finish(self, job):
        def ended():
            facts = dict(re.findall(r"(\w+)=(\S*)", self.run(f"scontrol show job {job}")))
            return facts["JobState"] in ("COMPLETED", "FAILED", "TIMEOUT") and facts

        return wait_for(ended, lambda: self.log(job), seconds=900)


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    assert shutil.which("slurmd", path="/usr/sbin"), "install slurm-wlm and munge"
    folder = tmp_path_factory.mktemp("shared")
    shutil.copy(TOY_GAMES, folder / "mine.py")
    with lab(2, folder) as machines:
        for machine in machines:
            machine.run(str(Path(__file__).with_name("start_slurm.sh")))
        slurm = Slurm(machines, folder)
        wait_for(
            lambda: slurm.run("sinfo -ho '%D %t'") == "2 idle\n", lambda: slurm.run("sinfo"), 60
        )
        yield slurm


def test_a_job_on_two_nodes_meets_its_time_limit_and_finishes_after_the_requeue(slurm, tmp_path):
    settings = QUICK | {"iterations": 620, "checkpoint.every": 1000, "eval.share": 0}
    options = "--nodes 2 --cpus 1 --memory 4G --time 3 --margin 60 --out long"
    job = slurm.submit(f"mine.py:SlowWeather {' '.join(as_arguments(settings))} {options}")
    facts, log = slurm.finish(job), slurm.log(job)
    assert (facts["JobState"], facts["ExitCode"]) == ("COMPLETED", "0:0"), log
    assert int(facts["Restarts"]) >= 1
    assert "Using 2 Learners on 2 nodes" in log
    assert re.search(
        r"go on from iteration (\d+)\.\n.*Resuming after iteration \1,", log, re.DOTALL
    )
    whole = train_inline(tmp_path, f"{TOY_GAMES}:Weather", learners=2, **settings)
    stored = sdcfr.resume(slurm.folder / "long", game=f"{TOY_GAMES}:SlowWeather")
    assert stored.digest == whole.digest
    for machine in slurm.machines:
        assert machine.attempt("pgrep raylet || ls -d /tmp/sdcfr*")[0]


def test_two_jobs_share_a_node_and_one_that_fails_says_so(slurm):
    here = "eval.share=0 --sbatch=--nodelist=node2"
    short = " ".join(as_arguments(QUICK))
    good = slurm.submit(f"mine.py:SlowWeather minutes=0.5 {short} {here} --cpus 1 --out good")
    bad = slurm.submit(f"mine.py:Storm sampler.traversals=2001 {here} --cpus 2")
    wait_for(
        lambda: slurm.run("squeue -ho '%t %N'") == "R node2\n" * 2, lambda: "not side by side", 60
    )
    facts = slurm.finish(bad)
    assert (facts["JobState"], facts["ExitCode"], facts["Restarts"]) == ("FAILED", "1:0", "0")
    assert "a hailstone" in slurm.log(bad)
    assert slurm.finish(good)["JobState"] == "COMPLETED", slurm.log(good)
    assert "Using 1 Learner on 1 node" in slurm.log(good)
    assert metric(slurm.folder / "good", "seconds/fit_average")


RULES = """
import os, time

class Slow:
    def accumulate(self, regrets, new, iteration):
        time.sleep(float(os.environ["PAUSE"]))
        return regrets + new

class Fragile:
    def accumulate(self, regrets, new, iteration):
        assert os.path.exists("mended"), "a bug of mine"
        return regrets + new
"""
SWEEP = """
config: kuhn
iterations: 25
eval: {share: 1, policies: [single]}
grid: {regret: [rules.py:Slow, rules.py:Fragile, linear]}
"""


def test_a_sweeps_tasks_requeue_fail_and_go_on(slurm):
    def submit():
        job = slurm.submit("sweep.yaml --out sweep --setup 'export PAUSE=0.5'")
        return job, lambda: "".join(one.read_text() for one in slurm.folder.glob(f"slurm-{job}_*"))

    def runs_in_the_table(log):
        wait_for(lambda: not slurm.run("squeue -h"), log)
        rows = (slurm.folder / "sweep/results.csv").read_text().splitlines()
        return {row.partition(",")[0] for row in rows if ",25," in row}

    (slurm.folder / "rules.py").write_text(RULES)
    (slurm.folder / "sweep.yaml").write_text(SWEEP)
    job, log = submit()
    wait_for(lambda: any(slurm.folder.glob("sweep/runs/*Slow*/advantage/*")), log)
    slurm.run(f"scancel --batch --signal=USR1 {job}_0")  # as the time limit would
    wait_for(lambda: "Requeueing" in log(), log)
    wait_for(lambda: "PD" in slurm.run(f"squeue -ho %t -j {job}_0"), log)
    slurm.run(f"scontrol update job={job}_0 StartTime=now")
    assert runs_in_the_table(log) == {"rules.py:Slow", "linear"}, log()
    assert "a bug of mine" in log()
    assert "Resuming after" in next(slurm.folder.glob("sweep/logs/*Slow*")).read_text()

    (slurm.folder / "mended").touch()
    job, log = submit()
    assert len(runs_in_the_table(log)) == 3, log()
    assert [one.name for one in slurm.folder.glob(f"slurm-{job}_*")] == [f"slurm-{job}_1.out"]
