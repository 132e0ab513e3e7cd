import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from collections import Counter

from tests.support.files import ROOT


def test_the_wheel_trains_away_from_the_checkout(tmp_path):
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = wheel.namelist()
    assert {f"configs/{file.name}" for file in ROOT.glob("configs/*.yaml")} <= set(names)
    packages = ("arena", "cfr", "chief", "configs/any_game", "games", "sdcfr", "workers")
    files = (file for package in packages for file in (source / package).rglob("*.*"))
    assert {str(file.relative_to(source)) for file in files} <= set(names)
    assert not [name for name in names if name.startswith(("tests", "experiments"))]

    # numba knows a source by its content, so the kernels that other tests compiled serve here too.
    for package in ("cfr", "games"):
        for compiled in (ROOT / package).rglob("*.nb[ic]"):
            target = tmp_path / "site" / compiled.relative_to(ROOT)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(compiled, target)

    # Without `site`, the editable install of this checkout is out of sight.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    train = [
        sys.executable,
        "-S",
        "-m",
        "sdcfr",
        "train",
        "leduc",
        "iterations=1",
        "backend=inline",
    ]
    result = subprocess.run(
        train, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
    )
    assert "Trained 1 iteration" in result.stdout, result.stderr


def test_no_two_classes_of_the_source_share_a_name():
    packages = ("games", "cfr", "arena", "workers", "chief", "sdcfr")
    texts = (file.read_text("utf-8") for name in packages for file in (ROOT / name).rglob("*.py"))
    names = Counter(name for text in texts for name in re.findall(r"(?m)^ *class (\w+)[(:]", text))
    assert len(names) > 200
    assert [name for name, count in names.items() if count > 1] == []
