"""Finds the definitions in the files and modules that the command line names."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from .definitions import Definition
from .errors import PremiseError


def _is_path(target: str) -> bool:
    return target.endswith(".py") or "/" in target or os.sep in target


def load(targets: Sequence[str]) -> list[Definition]:
    """Those that each module holds, alone or in lists. With `__all__`, only those that it names."""
    definitions: list[Definition] = []
    for target in targets:
        module = _import_file(Path(target).resolve()) if _is_path(target) else _import_module(target)
        values = [getattr(module, name) for name in getattr(module, "__all__", list(vars(module)))]
        items = [item for value in values for item in (value if isinstance(value, list | tuple) else [value])]
        found = [item for item in items if isinstance(item, Definition)]
        if not found:
            raise PremiseError("config_invalid", f"{target} has no @tool, @specialist or @planner")
        definitions += found
    return definitions


def folder_of(target: str) -> Path:
    """Where the code of a target is, found without running it."""
    if _is_path(target):
        return _root_of(_existing(Path(target).resolve()))[0]
    spec = importlib.util.find_spec(target.partition(".")[0])
    places = spec and (list(spec.submodule_search_locations or ()) or [os.path.dirname(spec.origin or "")])
    if not places:
        raise _no_module(target)
    return Path(places[0])


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise PremiseError("config_invalid", f"there is no file {path}")
    return path


def _no_module(target: str) -> PremiseError:
    return PremiseError("config_invalid", f"there is no module {target}; a file's name ends in .py")


def _root_of(path: Path) -> tuple[Path, str]:
    """The folder from which a file is imported, and its name from there. It may be in a package."""
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    return root, ".".join(parts)


def _import_module(target: str) -> ModuleType:
    try:
        return importlib.import_module(target)
    except ModuleNotFoundError as error:
        if error.name and f"{target}.".startswith(f"{error.name}."):
            raise _no_module(target) from None
        raise


def _import_file(path: Path) -> ModuleType:
    root, name = _root_of(_existing(path))
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    # By its own name if that leads to it, so that another file which imports it gets the same definitions.
    try:
        spec = None if "." in path.stem else importlib.util.find_spec(name)
    except (ModuleNotFoundError, ValueError):
        spec = None
    if spec and spec.origin and Path(spec.origin).resolve() == path:
        return importlib.import_module(name)
    loader = importlib.machinery.SourceFileLoader(f"premise_loaded_{len(sys.modules)}", str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader, origin=str(path)))
    module.__file__ = str(path)
    sys.modules[loader.name] = module
    loader.exec_module(module)
    return module
