import subprocess
import sys

from numba import njit

from games.common.compiling import kernel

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


def test_a_kernel_is_compiled_once_for_all_the_constants_that_it_gets():
    @kernel
    def doubled(number):
        return 2 * number

    assert njit(lambda number: doubled(1) + doubled(20) + doubled(number))(300) == 642
    assert len(doubled.signatures) == 1
