"""Imports the handlers that a test file names, as `handler: FILE.py:FUNCTION`."""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn
from unittest import mock

from stepwell.documents.python_files import import_file, import_name, traceback_text
from stepwell.testing.handlers import as_work
from stepwell_client.worker import Worker
from stepwell_engine.offline.outcomes import Job, Work
from stepwell_schema.fields import hint
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.values import Json, dumps


def with_handlers(outcomes: Json, folder: Path, problems: Problems, *, imports: bool) -> Any:
    """Return a test's outcomes, with each handler's name replaced by the handler.

    Without `imports` the names are only checked, and the outcomes are not fit to run.
    """

    def replace(outcome: Json, *path: str | int) -> object:
        if not isinstance(outcome, dict) or "handler" not in outcome:
            return outcome
        place = problems.at(*path, "handler")
        named = _read_name(outcome["handler"], folder, place)
        work = _load(*named, folder, place) if named and imports else None
        return {**outcome, "handler": work or _not_imported}

    if not isinstance(outcomes, dict):
        return outcomes
    return {
        task: [replace(one, task, index) for index, one in enumerate(given)]
        if isinstance(given, list)
        else replace(given, task)
        for task, given in outcomes.items()
    }


def _not_imported(job: Job) -> NoReturn:
    raise AssertionError(f"the handler of {job.instance.task} was not imported")


def _read_name(value: Json, folder: Path, problems: Problems) -> tuple[Path, str] | None:
    written, _, function = value.rpartition(":") if isinstance(value, str) else ("", "", "")
    file = folder / written
    if file.suffix != ".py" or not function.isidentifier():
        problems.add("must name a Python file and a function in it, such as handlers.py:price")
    # Unlike Path.is_file, this answers no for a name that is too long or out of reach.
    elif not os.path.isfile(file):  # noqa: PTH113
        beside = [one.name for one in folder.glob("*.py")]
        problems.add(f"there is no file {dumps(str(file))}{did_you_mean(written, beside)}")
    else:
        return file.resolve(), function
    return None


def _load(file: Path, name: str, folder: Path, problems: Problems) -> Work | None:
    project = _project(import_name(file)[0], folder.resolve())
    try:
        with project.active(), mock.patch.multiple(Worker, run=_refuse, run_async=_refuse):
            module = import_file(file)
    except _RunsOnImport:
        advice = 'put that under `if __name__ == "__main__":`'
        problems.add(f"{file.name} runs its worker when it is imported; {advice}")
        return None
    except (Exception, SystemExit) as error:
        problems.add(f"{file.name} cannot be imported:\n{traceback_text(error)}")
        return None
    if callable(handler := getattr(module, name, None)):
        return as_work(handler, project.active)
    functions = [key for key, one in vars(module).items() if inspect.isfunction(one)]
    problems.add(f"{file.name} has no function {dumps(name)}{hint(name, functions)}")
    return None


class _RunsOnImport(BaseException):
    """Not an `Exception`, so that a loop that restarts the worker does not catch it."""


def _refuse(worker: Worker) -> NoReturn:
    raise _RunsOnImport


class _Project:
    """The modules of some folders, kept apart, since two projects may each have a `handlers.py`."""

    def __init__(self, *folders: Path) -> None:
        self._folders = folders
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let `import` find the project's modules. One that the tests have imported is shared."""
        before, paths = dict(sys.modules), [*map(str, self._folders)]
        sys.modules.update(self._modules)
        sys.path[:0] = paths
        try:
            yield
        finally:
            for path in filter(sys.path.__contains__, paths):
                sys.path.remove(path)
            for name in sys.modules.keys() - before.keys():
                if self._holds(name, sys.modules[name]):
                    self._modules[name] = sys.modules.pop(name)
            sys.modules.update({name: before[name] for name in self._modules if name in before})

    def _holds(self, name: str, module: ModuleType) -> bool:
        # By name too, since a virtual environment may lie inside a folder.
        places = [folder / name.partition(".")[0] for folder in self._folders]
        sources = [getattr(module, "__file__", None), *getattr(module, "__path__", ()), ""]
        file = Path(next(one for one in sources if one is not None))
        return any(file.is_relative_to(one) or file == one.with_suffix(".py") for one in places)


_project = cache(_Project)
