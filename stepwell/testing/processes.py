"""Definitions that are loaded once, and run from Python."""

import inspect
from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from stepwell.documents import DocumentError
from stepwell.testing.errors import InvalidTest
from stepwell.testing.handlers import as_work
from stepwell.testing.library import read_library
from stepwell_client.errors import Invalid
from stepwell_client.payloads import to_json
from stepwell_engine.offline.handlers import HandlerSimulation
from stepwell_engine.offline.outcomes import BadOutcome
from stepwell_engine.offline.results import Request, Result
from stepwell_engine.offline.scenario import read_scenario
from stepwell_schema.problems import Problems

_Path = str | PathLike[str]
_FOR_A_HANDLER = 'If the function is a worker\'s handler, give it as {"handler": function}.'


class Processes:
    """Takes files or folders. Raises `InvalidTest` for whatever registration would refuse."""

    def __init__(self, *definitions: _Path, rulesets: _Path | Sequence[_Path] = ()) -> None:
        if isinstance(rulesets, (str, PathLike)):
            rulesets = [rulesets]
        try:
            self._library = read_library([*map(Path, definitions)], [*map(Path, rulesets)])
        except DocumentError as error:
            raise InvalidTest(str(error)) from None

    def run(
        self,
        process: str,
        input: object = None,
        *,
        config: Mapping[str, object] | None = None,
        outcomes: Mapping[str, object] | None = None,
        commands: Sequence[Mapping[str, object]] | None = None,
        now: datetime | str | None = None,
        scheduled_at: datetime | str | None = None,
        jitter: float | None = None,
        instances: Mapping[str, Sequence[Mapping[str, object]]] | None = None,
    ) -> Result:
        """Run one instance to its end. The arguments are those of a test in a file.

        An outcome may also be a function, which takes the `Request` and returns an outcome.
        `{"handler": function}` has a worker's real handler do an external task.
        Raises `InvalidTest` for a wrong argument, and `Failure` if the end cannot be reached.
        """
        __tracebackhide__ = True
        given = {"process": process, "input": input, "config": config, "commands": commands}
        given |= {"jitter": jitter, "instances": instances}
        for key, time in (("now", now), ("scheduled_at", scheduled_at)):
            given[key] = time.isoformat() if isinstance(time, datetime) else time
        try:
            fields = {key: to_json(value, (key,)) for key, value in given.items()}
            fields["outcomes"] = _outcomes_to_json(outcomes)
        except Invalid as error:
            raise InvalidTest(str(error)) from None
        problems = Problems()
        scenario = read_scenario(fields, self._library, problems)
        if scenario is None or problems.found:
            raise InvalidTest("\n".join(dict.fromkeys(map(str, problems.found))))
        try:
            return HandlerSimulation(self._library, scenario).run()
        except BadOutcome as error:
            raise InvalidTest(str(error)) from None

    def untaken(self) -> list[str]:
        """The switch arms, `on_error` rules and side tasks that no run has taken so far."""
        placed = self._library.placed_branches()
        return [str(place) for branch, place in placed if branch not in self._library.taken]


def _outcomes_to_json(outcomes: object) -> Any:
    """As `to_json`, but an outcome that is a function stays one, and converts what it returns."""

    def convert(outcome: object, *path: str | int) -> object:
        if not callable(outcome):
            return _outcome_to_json(outcome, ("outcomes", *path))

        def converted(request: Request) -> object:
            try:
                returned = outcome(request)
            except AttributeError as error:
                if error.obj is request:
                    error.add_note(_FOR_A_HANDLER)
                raise
            if inspect.iscoroutine(returned):
                returned.close()
                raise InvalidTest(f"outcomes.{path[0]} is `async def`. {_FOR_A_HANDLER}")
            try:
                return _outcome_to_json(returned, ("outcomes", *path))
            except Invalid as error:
                raise InvalidTest(str(error)) from None

        return converted

    if not isinstance(outcomes, Mapping) or not all(isinstance(name, str) for name in outcomes):
        return to_json(outcomes, ("outcomes",))
    return {
        name: [convert(one, name, index) for index, one in enumerate(given)]
        if isinstance(given, (list, tuple))
        else convert(given, name)
        for name, given in outcomes.items()
    }


def _outcome_to_json(outcome: object, path: tuple[str | int, ...]) -> object:
    if isinstance(outcome, Mapping) and callable(handler := outcome.get("handler")):
        fields: Any = to_json({**outcome, "handler": None}, path)
        return fields | {"handler": as_work(handler)}
    return to_json(outcome, path)
