import os

import pytest
import torch
from hypothesis import settings

import sdcfr
from sdcfr.cli import main
from tests.support.mock_server import MockServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """A command in an empty folder. It returns the exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as exited:
            main([os.fspath(argument) for argument in arguments])
        return exited.value.code, *capsys.readouterr()

    return command


@pytest.fixture(scope="session")
def leduc_run(tmp_path_factory):
    """Twelve iterations, with average networks after 5, 10 and 12."""
    out = tmp_path_factory.mktemp("runs") / "leduc"
    return sdcfr.train(
        "leduc",
        out=out,
        quiet=True,
        iterations=12,
        backend="inline",
        learners=1,
        average={"every": 5},
        eval={"share": 1},
    )


@pytest.fixture
def serve(monkeypatch):
    """Starts mock language-model servers, which never see a real key."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(answer):
        servers.append(MockServer(answer if callable(answer) else lambda _request: answer))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
