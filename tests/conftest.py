import gc
import os
import signal

import pytest
from hypothesis import settings

import sdcfr
from sdcfr.cli import main
from tests.support.files import ROOT
from tests.support.mock_server import MockServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # each full collection walks all of torch, numba and Ray
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores Ctrl-C

# `make test` hands files to its two workers in this order. One compiles the poker engine and builds
# its tables, while the other has files that need neither. The other long files follow, so that
# both workers end on short ones.
FIRST_FILES = [
    "games/poker/test_encoders.py",
    "cfr/samplers/test_samplers.py",
    "arena/test_matchmakers.py",
    "games/adapters/test_plain_games.py",
    "chief/test_ray_stopped_twice.py",
    "chief/test_training.py",
    "chief/test_resume.py",
]


def pytest_collection_modifyitems(items):
    places = {ROOT / "tests" / file: place for place, file in enumerate(FIRST_FILES)}
    items.sort(key=lambda item: places.get(item.path, len(places)))


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    import torch  # not at the top, where the workers would wait for their controller to import it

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
