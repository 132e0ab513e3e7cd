"""The commands that make a player."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import sdcfr
from sdcfr.commands.options import (
    AsJson,
    NetworkOption,
    Overwrite,
    argument,
    option,
    print_result,
)
from sdcfr.results import TrainResult
from sdcfr.terminal.result_text import device_text, solution_text, sweep_text

OutOption = Annotated[str | None, option("RUN", "A new folder. Default: one under runs/.")]


def train(
    arguments: Annotated[
        list[str] | None,
        argument(
            "CONFIG KEY=VALUE",
            "A game, a preset such as leduc_paper, or a YAML file, then overrides"
            " such as minutes=5 or game='kuhn(players=3)'.",
        ),
    ] = None,
    out: OutOption = None,
    as_json: AsJson = False,
) -> None:
    """Train a strategy, and store every iteration's networks."""
    from sdcfr.inputs.config import load_plan
    from sdcfr.inputs.yaml_source import read_arguments

    plan = load_plan(*read_arguments(arguments or []))
    from sdcfr.api.runs import start_run

    _show_run(*start_run(plan, out, quiet=False), as_json)


def resume(
    run: Annotated[str, argument("RUN", "The run's folder.")],
    arguments: Annotated[
        list[str] | None,
        argument(
            "KEY=VALUE",
            "Overrides such as learners=4. minutes and iterations are totals for the run.",
        ),
    ] = None,
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="Needed for a game in a file.")
    ] = None,
    network: NetworkOption = None,
    as_json: AsJson = False,
) -> None:
    """Go on training a run from its last checkpoint."""
    from sdcfr.api.runs import resume_run
    from sdcfr.inputs.yaml_source import read_overrides

    given = [*(arguments or []), *([] if game is None else [f"game={game}"])]
    _show_run(*resume_run(run, read_overrides(given), quiet=False, network=network), as_json)


def sweep(
    file: Annotated[str, argument("FILE", "A config with a grid and seeds.")],
    out: Annotated[str, option("FOLDER", "For the runs, the CSV and the plots.")],
    plots: Annotated[str | None, option("pdf|svg", "Also draw each plot as such a file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a grid of settings and seeds side by side, and plot them. It goes on after a stop."""
    result = sdcfr.sweep(file, out=out, plots=plots)
    print_result(result, sweep_text(result), as_json)
    if any(run.error for run in result.runs):
        raise typer.Exit(1)


def sweep_run() -> None:
    """What `sweep` starts for each of its runs."""
    from sdcfr.sweeps.running import train_as_told

    _show_run(*train_as_told(), as_json=False)


def slurm(
    arguments: Annotated[
        list[str] | None,
        argument(
            "CONFIG KEY=VALUE",
            "As for train. A run as CONFIG is resumed, and a sweep's file becomes a job array.",
        ),
    ] = None,
    out: Annotated[
        str | None, option("FOLDER", "Of the sweep or the run. A run's default is under runs/.")
    ] = None,
    nodes: Annotated[str, option("N", "Nodes to ask for.")] = "1",
    cpus: Annotated[
        str | None, option("N", "For each node. Default: 4, or a sweep's learners.")
    ] = None,
    gpus: Annotated[
        str | None, option("[TYPE:]N", "For each node. A run gets device=cuda.")
    ] = None,
    memory: Annotated[str | None, option("SIZE", "For each node, such as 16G.")] = None,
    time: Annotated[str, option("LIMIT", "Of one job. The run may take many.")] = "4:00:00",
    margin: Annotated[
        str | None, option("SECONDS", "Checkpoint so long before the limit. Default: up to 300.")
    ] = None,
    partition: Annotated[str | None, option("NAME", "As for sbatch.")] = None,
    account: Annotated[str | None, option("NAME", "As for sbatch.")] = None,
    sbatch: Annotated[
        list[str] | None, option("OPTION", "Any other, as in --sbatch=--qos=long. Repeatable.")
    ] = None,
    setup: Annotated[
        list[str] | None, option("LINE", "Shell to run first, as 'module load cuda'. Repeatable.")
    ] = None,
    submit: Annotated[bool, typer.Option("--submit", help="Hand the script to sbatch.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print or submit a SLURM batch script that trains, and requeues until it is done."""
    result = sdcfr.slurm(
        *arguments or [],
        out=out,
        nodes=nodes,
        cpus=cpus,
        gpus=gpus,
        memory=memory,
        time=time,
        margin=margin,
        partition=partition,
        account=account,
        sbatch=sbatch or [],
        setup=setup or [],
        submit=submit,
    )
    submitted = f"Submitted job {result.job}, which trains into {result.folder}"
    print_result(result, submitted if submit else result.script.removesuffix("\n"), as_json)


def slurm_job(run: str, arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """What the scripts of `slurm` run."""
    from sdcfr.jobs.training import run_job

    if outcome := run_job(run, arguments or []):
        _show_run(*outcome, as_json=False)


def slurm_task(file: Path, out: Path, name: str) -> None:
    """What the script of a sweep runs for each task."""
    from sdcfr.jobs.training import run_sweep_task

    run_sweep_task(file, out, name)


def check_device(
    arguments: Annotated[
        list[str] | None, argument("CONFIG KEY=VALUE", "As for train. Default: holdem on cuda.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check that the GPU learns what the CPU does, and time both."""
    from sdcfr.api import device_check
    from sdcfr.inputs.yaml_source import read_arguments

    result = device_check.check_device(*read_arguments(arguments or []))
    print_result(result, device_text(result), as_json)
    if not result.agrees:
        raise typer.Exit(1)


def solve(
    game: Annotated[str, argument("SPOT.yaml|GAME", "A hold'em spot, or a small enough game.")],
    arguments: Annotated[
        list[str] | None,
        argument("KEY=VALUE", "Overrides of a spot's keys, such as stack=500 bets.river=[e]."),
    ] = None,
    out: Annotated[
        str | None,
        option("FILE", "For the strategy, which is then a PLAYER. With --boards, a folder."),
    ] = None,
    accuracy: Annotated[
        str | None, option("PERCENT", "Stop at this share of the pot. Default: 0.1 for a spot.")
    ] = None,
    algorithm: Annotated[
        str | None, option("cfr|cfr+|linear|discounted", "Default: cfr+, or discounted by ranges.")
    ] = None,
    iterations: Annotated[str | None, option("N", "Default: 1000 for a game.")] = None,
    minutes: Annotated[str | None, option("N", "Stop after so long.")] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Solve one round, down to the value networks.")
    ] = False,
    values: Annotated[
        str | None, option("FILE", "With --fast: your own networks, from holdem_values.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show the tree's lines and its memory.")
    ] = False,
    boards: Annotated[
        str | None,
        option("FILE|all|N", "Solve each of these flops, all 1,755, or a weighted subset of N."),
    ] = None,
    address: Annotated[
        str | None, option("auto|HOST:PORT", "With --boards: a Ray cluster. Default: this machine.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Solve a flop, turn or river between two ranges, or a small game, with CFR."""
    from sdcfr.inputs.yaml_source import read_overrides

    result = sdcfr.solve(
        game,
        out=out,
        overrides={one.key: one.value for one in read_overrides(arguments or [])},
        algorithm=algorithm,
        iterations=iterations,
        minutes=minutes,
        accuracy=accuracy,
        fast=fast,
        values=values,
        dry_run=dry_run,
        boards=boards,
        address=address,
        overwrite=overwrite,
    )
    print_result(result, solution_text(result), as_json)


def _show_run(result: TrainResult, summary: Sequence[str], as_json: bool) -> None:
    if as_json:
        print("\n".join(summary), file=sys.stderr)
    print_result(result, "\n".join(summary), as_json)
