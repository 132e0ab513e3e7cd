"""Systems that are not at hand, by the behaviour that their documents give."""

import errno
import fcntl
import io
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import Timeout

import sdcfr
from chief.run_folder import RunFolder
from games.common import files
from sdcfr.cli import main
from sdcfr.inputs.players import split_player
from sdcfr.terminal.next_steps import command_line
from tests.support.runs import QUICK, train_inline


@pytest.fixture
def windows(monkeypatch):
    """A folder cannot be opened, and only a file that is open for writing can be flushed."""
    real_open, real_fsync = os.open, os.fsync

    def opened(path, flags, *more, **named):
        if sys._getframe(1).f_globals["__name__"] == "games.common.files" and os.path.isdir(path):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, flags, *more, **named)

    def fsync(descriptor):
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        real_fsync(descriptor)

    monkeypatch.setattr(os, "open", opened)
    monkeypatch.setattr(os, "fsync", fsync)
    for module in ("games.common.files", "chief.plan_check", "sdcfr.terminal.next_steps"):
        monkeypatch.setattr(f"{module}.sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))


@pytest.fixture
def without_flock(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(files, "_LEASE_SECONDS", 0.6)


def test_on_windows_a_preset_trains_in_this_process_and_resumes(windows, run):
    status, _, said = run("train", "leduc", "iterations=2", "--out", "my run")
    assert status == 0, said
    assert "Using backend=inline and learners=1" in said
    assert (
        run("resume", "my run", "iterations=3")[0] == run("export", "my run", "--out", "x")[0] == 0
    )
    assert "needs Ray on Linux" in run("train", "kuhn", "address=auto")[2]
    assert command_line(["eval", "my run", "kuhn(a=1)", "x"]) == 'eval "my run" "kuhn(a=1)" x'


def test_a_drive_letter_is_no_policy():
    with pytest.raises(sdcfr.UsageError, match=r"no run folder C:\\runs\\a, and"):
        split_player(r"C:\runs\a")


def test_a_narrow_encoding_loses_no_result(monkeypatch):
    monkeypatch.setattr(sys, "stdout", narrow := io.TextIOWrapper(io.BytesIO(), "ascii"))
    with pytest.raises(SystemExit, match="0"):
        main(["match", "uniform", "always-call", "--game", "kuhn", "--hands", "100"])
    narrow.seek(0)
    assert narrow.read().count(r"\xb1") == 2


def test_without_flock_a_living_holder_keeps_its_lock_and_a_dead_one_does_not(
    without_flock, tmp_path
):
    trained = train_inline(tmp_path / "run", iterations=1, **QUICK)
    lease = tmp_path / "run" / "lock.lease"
    with RunFolder.open(tmp_path / "run").locked():
        left = lease.read_bytes()
        with pytest.raises(Timeout), files.locked(tmp_path / "run" / "lock", wait=False):
            pass
    lease.write_bytes(left.replace(os.uname().nodename.encode(), b"another-node"))
    assert sdcfr.resume(trained, iterations=2, quiet=True).iterations == 2


def test_a_kill_at_any_point_of_making_a_run_leaves_a_folder_that_can_be_used(
    tmp_path, monkeypatch
):
    class Killed(BaseException):
        pass

    def counted(work):
        def step(*arguments, **named):
            nonlocal steps
            if (steps := steps - 1) < 0:
                raise Killed
            return work(*arguments, **named)

        return step

    config = Path(
        train_inline(tmp_path / "whole", iterations=1, **QUICK), "config.yaml"
    ).read_text()
    for moment in range(100):
        path, steps = tmp_path / str(moment), moment
        with monkeypatch.context() as patch:
            for name in ("mkdir", "touch", "replace", "rename", "unlink", "write_bytes"):
                patch.setattr(Path, name, counted(getattr(Path, name)))
            try:
                RunFolder.create(path, config, {0: b"opponent"})
                break
            except Killed:
                pass
        folder = RunFolder(path) if (path / "run.json").exists() else RunFolder.create(path, config)
        assert folder.checkpoints.newest(pytest.fail).iteration == 0
    assert moment > 12


def test_a_folder_of_the_users_is_never_taken_for_an_unfinished_run(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(sdcfr.UsageError, match="already exists"):
        RunFolder.create(tmp_path, "ours")
    assert [file.name for file in tmp_path.iterdir()] == ["config.yaml"]


def test_nothing_lands_in_a_ray_jobs_temporary_folder(run, leduc_run, tmp_path, monkeypatch):
    (copy := tmp_path / "runtime_resources" / "working_dir_files" / "_ray_pkg_1").mkdir(
        parents=True
    )
    monkeypatch.chdir(copy)
    monkeypatch.setenv("HOME", str(tmp_path))
    quick = ["train", "kuhn", "backend=inline", "iterations=1"]
    assert f"into {tmp_path}/runs/kuhn-" in run(*quick)[2]
    Path("league.yaml").write_text("game: kuhn\nplayers: [uniform, always-call]")
    assert "which Ray deletes" in run("league", "league.yaml")[2]
    Path("league.yaml").unlink()
    Path("sweep.yaml").write_text("config: kuhn\nseeds: 2")
    for command in (quick, ["export", leduc_run], ["sweep", "sweep.yaml"], ["solve", "kuhn"]):
        status, _, error = run(*command, "--out", "here")
        assert (status, "which Ray deletes" in error, os.listdir()) == (2, True, ["sweep.yaml"])
    shutil.copytree(leduc_run, "uploaded")
    assert "which Ray deletes" in run("resume", "uploaded", "iterations=13")[2]
    assert run("export", "uploaded", "--out", tmp_path / "file")[0] == 0
