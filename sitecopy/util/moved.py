"""Keeps the released paths of modules that have moved, which users' settings and code name."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "sitecopy.frontier.scheduler": "sitecopy.engine.scheduler",
    "sitecopy.options": "sitecopy.config.options",
    "sitecopy.wiring": "sitecopy.engine.wiring",
}


class MovedModules:
    """An import finder and loader: the old name gives the very module that has the new one."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The default one serves, since `exec_module` replaces it."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
