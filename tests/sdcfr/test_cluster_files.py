"""The files for `ray up`, and the scripts for SLURM. tests/cluster runs them for real."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml

from chief.backends.slurm import requeue, resource_options
from sdcfr.cli import main
from sdcfr.inputs.config import resumed_plan
from sdcfr.jobs.allocation import time_limit_seconds
from sdcfr.jobs.training import run_job
from tests.support.files import ROOT
from tests.support.runs import train_inline


@pytest.mark.parametrize("provider", ["aws", "gcp", "local"])
def test_a_ray_up_file_is_valid_and_keeps_none_of_rays_unsafe_defaults(provider):
    from ray.autoscaler._private.util import prepare_config, validate_config

    written = yaml.safe_load((ROOT / f"configs/cluster/{provider}.yaml").read_text())
    schema = files("ray.autoscaler").joinpath("ray-schema.json").read_text()
    jsonschema.validate(written, json.loads(schema))
    validate_config(config := prepare_config(written))
    assert (config["provider"]["type"], config["auth_mode"]) == (provider, "token")
    assert "--include-dashboard=false" in config["head_start_ray_commands"][-1]
    for role in ("head", "worker"):
        commands = " ".join(config[f"{role}_setup_commands"] + config[f"{role}_start_ray_commands"])
        assert "--editable ~/sdcfr" in commands
        assert "http" not in commands
        assert "0.0.0.0" not in commands


@pytest.fixture
def slurm(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as exited:
            main(["slurm", *map(str, arguments)])
        return exited.value.code, *capsys.readouterr()

    return command


def test_the_script_asks_for_what_was_typed_and_writes_nothing(slurm, tmp_path):
    options = "--nodes 3 --cpus 16 --gpus a100:2 --memory 64GiB --time 1-0 --sbatch=--qos=long"
    status, script, _ = slurm("fhp", "minutes=6000", *options.split())
    assert status == 0
    asked = {line.split()[1] for line in script.splitlines() if line.startswith("#SBATCH")}
    assert asked >= {
        *("--nodes=3", "--cpus-per-task=16", "--gres=gpu:a100:2", "--mem=64G", "--time=1-0"),
        *("--qos=long", "--signal=B:USR1@300", "--requeue"),
    }
    assert script.endswith(" fhp minutes=6000 learners=auto device=cuda\n")
    assert not list(tmp_path.iterdir())
    assert script != slurm("fhp", "minutes=6000", *options.split())[1]  # each has its own folder


def test_names_stay_text_in_the_script(slurm, tmp_path, monkeypatch):
    name = '-it\'s $(touch x) `touch y`\n#SBATCH --exclusive; "z"'
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / name)
    Path(f"{name}.yaml").write_text("game: kuhn")
    echo = tmp_path / "echo"
    echo.write_text(f"#!{sys.executable}\nimport json, os, sys\nprint(json.dumps(sys.argv))")
    echo.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(echo))
    script = slurm(f"./{name}.yaml", f"--out={name}")[1]
    assert "exclusive" not in script.partition("\nset -")[0]  # sbatch reads no further
    words = json.loads(subprocess.check_output(["bash", "-c", script], cwd="/"))
    assert words[-3:] == [str(tmp_path / name / name), f"./{name}.yaml", "learners=auto"]
    assert os.listdir() == [f"{name}.yaml"]


def test_setup_lines_are_shell_and_one_that_fails_ends_the_job(slurm):
    setup = ["--setup", 'export A="$UNSET$((1 + 1))"', "--setup", "echo $A; false"]
    script = json.loads(slurm("kuhn", *setup, "--json")[1])["script"]
    result = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (1, "2\n", "")


def test_a_run_as_config_is_resumed(slurm, leduc_run):
    assert slurm(leduc_run.run, "minutes=9")[1].endswith(
        f"-- {leduc_run.run} minutes=9 learners=auto\n"
    )
    assert "seed cannot change" in slurm(leduc_run.run, "seed=9")[2]
    assert "an array cannot resume" in slurm(leduc_run.run, "--sbatch=--array=0-4")[2]
    assert "never overwritten" in slurm("leduc", "--out", leduc_run.run)[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["minuts=5"], "Did you mean minutes"),
        (["address=local"], "sets address itself"),
        (["--nodes", "0"], "--nodes must be"),
        (["--time", "4h"], "--time must be"),
        (["--time", "1:30"], "leaves no time to train"),
        (["--memory", "1.5G"], "--memory must be"),
        (["--partition", "a\ntouch x"], "--partition must be"),
        (["--sbatch=--comment=a b"], "--sbatch must be"),
        (["--submit"], "no sbatch"),
    ],
)
def test_a_mistake_shows_before_the_job_waits_in_the_queue(slurm, monkeypatch, arguments, message):
    monkeypatch.setenv("PATH", "")
    status, out, err = slurm("kuhn", *arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_each_task_of_an_array_has_its_own_seed_and_folder(tmp_path, monkeypatch):
    seeds, asked = [], []

    def start(plan, path, quiet):
        seeds.append((path.name, plan.run.seed))
        train_inline(path, seed=plan.run.seed, iterations=1)

    def resume(path, given, quiet):
        seeds.append((path.name, resumed_plan(path / "config.yaml", given).run.seed))

    monkeypatch.setattr("sdcfr.jobs.training.ray_on_allocation", lambda: nullcontext("auto"))
    monkeypatch.setattr("sdcfr.jobs.training.allocated_nodes", lambda: 1)
    monkeypatch.setattr("sdcfr.jobs.training.start_run", start)
    monkeypatch.setattr("sdcfr.jobs.training.resume_run", resume)
    monkeypatch.setattr("chief.backends.slurm._scontrol", lambda *words: asked.append(words))
    monkeypatch.setenv("SLURM_ARRAY_JOB_ID", "70")
    for task in "033":
        monkeypatch.setenv("SLURM_ARRAY_TASK_ID", task)
        run_job(str(tmp_path), ["kuhn", "seed=10"])
    assert seeds == [("task-0", 10), ("task-3", 13), ("task-3", 13)]
    requeue()
    assert asked == [("requeue", "70_3")]


def test_time_limits_read_as_in_sbatch():
    limits = ["5", "5:30", "2:00:01", "1-2", "1-2:03", "1-2:03:04"]
    assert list(map(time_limit_seconds, limits)) == [300, 330, 7201, 93600, 93780, 93784]


@pytest.mark.parametrize(
    ("variables", "cpus", "gpus", "mebibytes"),
    [
        ({"CPUS_PER_TASK": "3", "MEM_PER_NODE": "4096", "GPUS_ON_NODE": "2"}, 3, 2, 4096),
        ({"MEM_PER_CPU": "500"}, 4, 0, 2000),
    ],
)
def test_a_node_takes_its_allocation_and_no_more(variables, cpus, gpus, mebibytes):
    slurm = {f"SLURM_{name}": value for name, value in (variables | {"CPUS_ON_NODE": "4"}).items()}
    taken = [int(option.partition("=")[2]) for option in resource_options(slurm)]
    assert (*taken[:2], sum(taken[2:])) == (cpus, gpus, mebibytes * 2**20)
