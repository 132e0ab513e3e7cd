"""Giving Outlaw its Gymnasium id, without making every import of sdcfr wait for Gymnasium."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

OUTLAW_ID = "sdcfr/Outlaw-v0"


def register_outlaw() -> None:
    """Now if Gymnasium is loaded, and otherwise as soon as it is. It has no plug-in mechanism."""
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


def _register(gymnasium: ModuleType) -> None:
    if OUTLAW_ID not in gymnasium.registry:
        gymnasium.register(OUTLAW_ID, entry_point="games.outlaw.environment:OutlawEnvironment")


class _AfterGymnasium:
    _searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "gymnasium" or self._searching:
            return None
        self._searching = True  # so that the other finders answer
        try:
            spec = find_spec(name)
        finally:
            self._searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register(module)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
