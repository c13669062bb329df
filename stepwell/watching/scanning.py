"""Finds a folder's own files, and among them the handlers, without importing anything."""

import ast
import os
import re
import stat
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from stepwell.documents.files import MAX_FILE_MIB, SUFFIXES, is_own_folder
from stepwell_client.errors import SetupError

MAX_ENTRIES = 5000
"""Folders, and files that count, together."""

Stamps: TypeAlias = dict[Path, tuple[int, int, int]]
"""For each file, something that changes when it is saved."""

_GENERATED = ("__pycache__", "build", "dist")
_PYTHON_TEST = re.compile(r"test_.*|.*_test|conftest")
_PACKAGES = ("stepwell", "stepwell_client")


@dataclass(slots=True)
class Listing:
    folders: list[Path] = field(default_factory=list)
    documents: Stamps = field(default_factory=dict)
    code: Stamps = field(default_factory=dict)


def counts(name: str) -> bool:
    """Whether a file of this name is read. Editors' temporary files are hidden or end otherwise."""
    is_code = name.endswith(".py") and not _PYTHON_TEST.fullmatch(name.removesuffix(".py"))
    return not name.startswith(".") and (is_code or name.lower().endswith(SUFFIXES))


def scan(root: Path, data_dir: Path) -> Listing:
    """List what is below the folder. Raises `SetupError` if that is too much."""
    found, data = Listing(), os.path.realpath(data_dir)
    for place, subfolders, names in os.walk(root):
        folder = Path(place)
        below = (folder / name for name in sorted(subfolders) if name not in _GENERATED)
        subfolders[:] = [
            one.name for one in below if is_own_folder(one) and os.path.realpath(one) != data
        ]
        found.folders.append(folder)
        for file in (folder / name for name in sorted(filter(counts, names))):
            # An editor may be replacing it at this moment.
            with suppress(OSError):
                if stat.S_ISREG((facts := file.stat()).st_mode):
                    stamps = found.code if file.suffix == ".py" else found.documents
                    stamps[file] = facts.st_ino, facts.st_ctime_ns, facts.st_size
        if len(found.folders) + len(found.documents) + len(found.code) > MAX_ENTRIES:
            raise SetupError(
                f"{root} has more than the limit of {MAX_ENTRIES:,} folders and files to watch. "
                "Name the folder that holds your definitions and handlers."
            )
    return found


@dataclass(slots=True)
class HandlerFiles:
    workers: dict[Path, list[Path]] = field(default_factory=dict)
    """Each file that makes a `Worker` at its top level, and the files that add handlers to it."""
    nested: list[Path] = field(default_factory=list)
    """Those that make one only in a function or a block, which importing may not run."""
    broken: dict[Path, str] = field(default_factory=dict)
    """Those that may have handlers but are not valid Python, each with its mistake."""


def find_handlers(files: Iterable[Path]) -> HandlerFiles:
    found, additions = HandlerFiles(), dict[Path, set[str]]()
    for file in files:
        source = _source(file)
        if b"Worker" not in source and b".task(" not in source:
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source, file)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            # Not imported to show the mistake: it may be half saved, and be any script when whole.
            if b"stepwell" in source or b"@worker.task(" in source:
                found.broken[file] = "".join(traceback.format_exception_only(error)).rstrip()
            continue
        assigned = [one.value for one in tree.body if isinstance(one, ast.Assign | ast.AnnAssign)]
        calls = list(_worker_calls(tree))
        if any(call in assigned for call in calls):
            found.workers[file] = []
        elif calls:
            found.nested.append(file)
        elif any(map(_is_handler, tree.body)):
            additions[file] = {name for full in _imports(tree).values() for name in full.split(".")}
    for other, imported in additions.items():
        named = [file for file in found.workers if _module_name(file) in imported]
        # Two projects in one folder may each have an `app.py`.
        shared = {file: len({*file.parents} & {*other.parents}) for file in named}
        for file in named:
            if shared[file] == max(shared.values()):
                found.workers[file].append(other)
    return found


def _module_name(file: Path) -> str:
    return file.parent.name if file.stem == "__init__" else file.stem


def _source(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(MAX_FILE_MIB * 2**20)
    except OSError:
        return b""


def _imports(tree: ast.Module) -> dict[str, str]:
    """Return the full name of what is imported, by the name that the file uses for it."""
    names: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
            names |= {one.asname or one.name: prefix + one.name for one in node.names}
    return names


def _worker_calls(tree: ast.Module) -> Iterator[ast.Call]:
    imports = _imports(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
            first, *rest = _dotted(node.func)
            full = [*imports.get(first, "").split("."), *rest]
            if full[0] in _PACKAGES and full[-1] == "Worker":
                yield node


def _dotted(node: ast.expr) -> list[str]:
    names: list[str] = []
    while isinstance(node, ast.Attribute):
        names.insert(0, node.attr)
        node = node.value
    return [node.id if isinstance(node, ast.Name) else "", *names]


def _is_handler(node: ast.stmt) -> bool:
    """Whether it has a decorator like `@worker.task(process, task)`. Celery's takes no two."""
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and any(
        isinstance(one, ast.Call)
        and _dotted(one.func)[-1] == "task"
        and len(one.args) + sum(word.arg in ("process", "task") for word in one.keywords) == 2
        for one in node.decorator_list
    )
