"""Our other packages have common names, which a user's own files can hide."""

import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("games", "cfr", "arena", "workers", "chief", "configs")


def require_own_packages() -> None:
    root = Path(__file__).resolve().parent.parent
    for name in PACKAGES:
        spec = (
            getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
        )
        if spec is None:
            continue
        place = spec.origin or next(iter(spec.submodule_search_locations or []), name)
        if Path(place).resolve() != root / name / "__init__.py":
            raise ImportError(f"{place} hides sdcfr's own `{name}` package: rename or move it.")
