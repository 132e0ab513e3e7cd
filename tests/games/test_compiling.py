import os
import re
import subprocess
import sys

from numba import njit

from games.common.compiling import kernel
from tests.support.files import ROOT

CALLEE = """
from games.common.compiling import kernel

@kernel
def answer():
    return {}
"""
CALLER = """
from games.common.compiling import kernel
from {} import answer as inner

@kernel
def answer():
    return inner()
"""


def test_a_cached_kernel_notices_an_edit_two_files_away(tmp_path):
    (tmp_path / "middle.py").write_text(CALLER.format("callee"))
    (tmp_path / "caller.py").write_text(CALLER.format("middle"))
    program = "from caller import answer; print(answer(), len(answer.stats.cache_hits))"

    def ask():
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)

    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert (ask(), ask()) == ("1 0\n", "1 1\n")
    (tmp_path / "callee.py").write_text(CALLEE.format(22))
    assert ask() == "22 0\n"


def test_a_kernel_runs_where_no_cache_folder_is_writable(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(7))
    (blocked := tmp_path / "__pycache__").touch()  # a file stops even root
    folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    command = [sys.executable, "-c", "from callee import answer; print(answer())"]
    assert subprocess.check_output(command, cwd=tmp_path, env=os.environ | folders).strip() == b"7"


def test_no_kernel_goes_to_numba_directly():
    files = (file for name in ("games", "cfr") for file in (ROOT / name).rglob("*.py"))
    direct = re.compile(r"from numba import .*\bnjit|numba\.njit")
    assert [file.name for file in files if direct.search(file.read_text("utf-8"))] == [
        "compiling.py"
    ]


def test_a_kernel_is_compiled_once_for_all_the_constants_that_it_gets():
    @kernel
    def doubled(number):
        return 2 * number

    assert njit(lambda number: doubled(1) + doubled(20) + doubled(number))(300) == 642
    assert len(doubled.signatures) == 1
