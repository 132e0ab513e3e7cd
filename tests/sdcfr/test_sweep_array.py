"""`sdcfr slurm SWEEP.yaml`. tests/cluster runs it under real SLURM."""

import csv
import os
import subprocess
from pathlib import Path

import pytest

import sdcfr
from sdcfr.inputs.sweep_file import read_sweep
from sdcfr.jobs.scripts import _as_ranges
from sdcfr.sweeps.folder import SweepFolder
from sdcfr.sweeps.tasks import sweep_task

SWEEP = "config: kuhn\niterations: 2\nseeds: 3\neval: {share: 1, policies: [single]}\n"


def test_a_task_trains_its_run_and_the_next_script_leaves_that_out(run):
    name = '-it\'s $(touch x) `touch y`\n#SBATCH; "z"'
    Path(f"{name}.yaml").write_text(SWEEP)
    script = sdcfr.slurm(f"{name}.yaml", out=name, setup="touch set-up").script
    assert {"#SBATCH --array=0-2", "#SBATCH --cpus-per-task=1"} <= set(script.splitlines())

    def task(number):
        variables = os.environ | {"SLURM_ARRAY_TASK_ID": number}
        return subprocess.run(["bash", "-c", script], cwd="/", env=variables, capture_output=True)

    assert b"submit it with sbatch" in task("").stderr
    assert b"no run for this task" in task("3").stderr
    assert (result := task("1")).returncode == 0, result.stderr
    assert set(os.listdir()) == {name, f"{name}.yaml", "set-up"}
    with Path(name, "results.csv").open() as file:
        assert {(row["run"], row["seed"]) for row in csv.DictReader(file)} == {("seed1", "1")}
    assert "#SBATCH --array=0,2\n" in sdcfr.slurm(f"{name}.yaml", out=name).script

    Path(f"{name}.yaml").write_text(SWEEP + "sampler.traversals: 7")
    status, _, error = run("slurm-task", "--", f"{name}.yaml", name, "seed0")
    assert (status, "seed1 was trained with sampler.traversals" in error) == (2, True)
    assert "no longer has the run" in run("slurm-task", "--", f"{name}.yaml", name, "seed9")[2]


def test_the_last_task_to_end_writes_the_figures_and_a_run_has_one_task(tmp_path):
    (tmp_path / "sweep.yaml").write_text(SWEEP)
    trials, folder, said = read_sweep(tmp_path / "sweep.yaml"), SweepFolder(tmp_path / "out"), []

    def task(number):
        return sweep_task("title", trials, trials[number], folder, said.append)

    with task(0):
        with pytest.raises(sdcfr.UsageError, match="another task is training"), task(0):
            pass
        with pytest.raises(sdcfr.TrainingError), task(1):
            raise sdcfr.TrainingError
        assert not folder.table.exists()
    assert folder.table.exists()
    assert said[0].startswith("seed1 failed")


@pytest.mark.parametrize(
    ("line", "arguments", "message"),
    [
        ("", "", "needs --out"),
        ("", "minutes=5 --out out", "takes no overrides"),
        ("minuts: 5", "--out out", "Did you mean minutes"),
        ("", "--out out --nodes 2", "leave out --nodes"),
        ("address: auto", "--out out", "leave out address"),
        ("learners: 2", "--out out --cpus 1", "at least the 2 learners"),
        ("", "--out out --gpus 1", "device: cuda"),
        ("", "--out .", "is not a sweep"),
    ],
)
def test_a_mistake_shows_before_the_array_waits_in_the_queue(run, line, arguments, message):
    Path("sweep.yaml").write_text(SWEEP + line)
    status, output, error = run("slurm", "sweep.yaml", *arguments.split())
    assert (status, output, os.listdir()) == (2, "", ["sweep.yaml"])
    assert message in error


def test_the_users_own_array_replaces_ours(run):
    Path("sweep.yaml").write_text(SWEEP)
    script = run("slurm", "sweep.yaml", "--out", "out", "--sbatch=--array=0-2%1")[1]
    assert [line for line in script.splitlines() if "--array" in line] == ["#SBATCH --array=0-2%1"]


def test_tasks_are_listed_as_ranges():
    assert _as_ranges([0, 1, 2, 4, 6, 7]) == "0-2,4,6-7"
