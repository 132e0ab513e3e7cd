"""Commands for the user to type next, written so that they work when pasted into this shell."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from cfr.evaluators.evaluator import evaluator_named
from cfr.evaluators.match import opponent_of
from cfr.policies.bots import bot_named
from chief.settings import Plan
from games.common.code_file import CodeFile
from sdcfr.inputs.brackets import with_brackets
from sdcfr.inputs.own_code import as_override


def measure_command(plan: Plan, run: str, policy: str | None = None) -> str:
    """By the method that the run itself uses. What is no player can only be exported."""
    if plan.algorithm.method.judge:
        return export_command(plan, run)
    player = _as_argument(run) + (f":{policy}" if policy else "")
    evaluation = plan.run.eval
    if isinstance(method := evaluation.method, CodeFile):
        words = ["eval", player, "--method", with_brackets(str(method), method.parameters)]
    elif evaluator_named(method).measure == "winnings":
        words = ["match", player, opponent_of(plan.env.build(), evaluation)]
    else:
        words = ["eval", player] + ["--method", method] * (method != "exact")
    return _sdcfr(plan, *words)


def export_command(plan: Plan, run: str) -> str:
    return use_command("export", plan, run, "--out", "my.values")


def resume_command(plan: Plan, run: str) -> str:
    parts = plan.own_code().items()
    overrides = [as_override(key, file) for key, file in parts if file.role != "network"]
    return use_command("resume", plan, run, *overrides)


def tensorboard_command(run: str) -> str:
    return command_line([_program("tensorboard"), "--logdir", _as_argument(run)])


def use_command(command: str, plan: Plan, run: str, *arguments: str) -> str:
    return _sdcfr(plan, command, _as_argument(run), *arguments)


def command_line(words: Sequence[str]) -> str:
    if not sys.platform.startswith("win"):
        return shlex.join(words)
    # cmd takes no single quotes, and would act on these outside double ones.
    return " ".join(
        f'"{quoted}"' if quoted == word and set(word) & set("&|<>()^,;") else quoted
        for word, quoted in ((word, subprocess.list2cmdline([word])) for word in words)
    )


def _sdcfr(plan: Plan, *words: str) -> str:
    game = [f"--game={plan.env.name}"] if plan.env.is_users_code else []
    networks = [f"--network={file}" for file in plan.algorithm.own_networks]
    return command_line([_program("sdcfr"), *words, *game, *networks])


def _as_argument(run: str) -> str:
    mistakable = run.startswith("-") or bot_named(run)
    return os.path.join(".", run) if mistakable else run


def _program(name: str) -> str:
    """With its folder if our environment is not on PATH, as after `make train`."""
    python = Path(sys.executable)
    ours = python.with_stem(name) if os.name == "nt" else python.with_name(name)
    if not ours.exists() or shutil.which(name) == str(ours):
        return name
    return (
        os.path.join(".", ours.relative_to(Path.cwd())) if Path.cwd() in ours.parents else str(ours)
    )
