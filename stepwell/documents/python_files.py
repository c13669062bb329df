"""Imports users' Python files, and shows what they raise."""

import importlib
import traceback
from pathlib import Path
from types import ModuleType

_CALLERS = ("stepwell", "stepwell_client", "importlib", "concurrent", "__main__")


def import_name(file: Path) -> tuple[Path, str]:
    """Return the folder that `sys.path` needs, and the module's name with those of its packages."""
    folder, names = file.parent, [] if file.stem == "__init__" else [file.stem]
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        folder, names = folder.parent, [folder.name, *names]
    return folder, ".".join(names)


def import_file(file: Path) -> ModuleType:
    """Import it by its usual name. The folder that `import_name` gives must be on `sys.path`."""
    if "." in file.stem:
        raise ImportError(f"Python cannot import {file.name}; take the dots out of its name")
    importlib.invalidate_caches()
    module = importlib.import_module(name := import_name(file)[1])
    if Path(getattr(module, "__file__", None) or "").resolve() != file.resolve():
        raise ImportError(f"another module is called {name}; give {file.name} another name")
    return module


def traceback_text(error: BaseException) -> str:
    """Return the traceback without the frames that only led to the user's code."""
    frame = error.__traceback__
    while frame and frame.tb_frame.f_globals.get("__name__", "").partition(".")[0] in _CALLERS:
        frame = frame.tb_next
    return "".join(traceback.format_exception(type(error), error, frame)).rstrip()
