"""Doing one thing to many trees: a few at once, with progress and a summary."""

import re
import signal
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeAlias, get_args

from stepwell.cli import options, terminal
from stepwell_client.client.base import given
from stepwell_client.errors import Conflict, Invalid, NotFound, StepwellError, Unreachable

REQUESTS_AT_ONCE = 4
PATIENCE_S = 60
"""For how long a tree is tried again, while what is in its way may pass."""
_PAUSE_BETWEEN_TRIES_S = 0.2
_LINES_FOR_EACH_REASON = 5
_ID = re.compile(r"[0-9a-f-]{36}")

Kind: TypeAlias = Literal["done", "nothing_to_do", "refused", "unknown", "not_tried"]


class Result(NamedTuple):
    kind: Kind
    reason: str | None = None


Groups: TypeAlias = Mapping[Kind, dict[str, str | None]]
"""For each kind of result, the reasons by root."""


class NotYet(Exception):
    """A refusal that passes by itself."""


class _Turn(NamedTuple):
    root_id: str
    not_before: float = 0
    give_up_at: float | None = None


class Job:
    """`act` is called at most once for each root, unless it raises `NotYet`."""

    def __init__(self, act: Callable[[str], Result], root_ids: Sequence[str]) -> None:
        self._act = act
        self._results = dict.fromkeys(root_ids, Result("not_tried"))
        self._waiting = deque(map(_Turn, root_ids))
        self._interrupted = False
        self._fault: StepwellError | None = None

    def run(
        self,
        *,
        done: str,
        as_json: bool,
        noun: str = "tree",
        summarise: Callable[[Groups], None] | None = None,
    ) -> int:
        """Act, print the summary and give the exit status. Raises an error that stopped it."""
        from concurrent.futures import ThreadPoolExecutor

        with (
            self._stopping_on_interrupt(),
            progress(done, total=len(self._results)) as advance,
            ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads,
        ):
            for lane in [threads.submit(self._work, advance) for _ in range(REQUESTS_AT_ONCE)]:
                lane.result()

        groups: dict[Kind, dict[str, str | None]] = {kind: {} for kind in get_args(Kind)}
        for root_id, result in self._results.items():
            groups[result.kind][root_id] = result.reason
        if as_json:
            _print_json(groups)
        elif summarise:
            summarise(groups)
        else:
            _print_summary(groups, done=done, noun=noun)
        if self._fault:
            raise self._fault
        if groups["not_tried"]:
            total = len(self._results)
            terminal.tell(f"Interrupted after {total - len(groups['not_tried'])} of {total}.")
        unfinished = groups["refused"] or groups["unknown"] or groups["not_tried"]
        return options.EXIT_REFUSED if unfinished else 0

    def _work(self, advance: Callable[[], None]) -> None:
        while not (self._interrupted or self._fault):
            try:
                root_id, not_before, give_up_at = self._waiting.popleft()
            except IndexError:
                return
            time.sleep(max(not_before - time.monotonic(), 0))
            try:
                self._results[root_id] = self._try(root_id)
            except NotYet as refusal:
                now = time.monotonic()
                if now < (give_up_at := give_up_at or now + PATIENCE_S):
                    self._waiting.append(_Turn(root_id, now + _PAUSE_BETWEEN_TRIES_S, give_up_at))
                    continue
                self._results[root_id] = Result("refused", str(refusal))
            advance()

    def _try(self, root_id: str) -> Result:
        try:
            return self._act(root_id)
        except (Conflict, Invalid, NotFound) as refusal:
            return Result("refused", str(refusal))
        except StepwellError as error:
            # Any but a fault inside the server would meet all the other trees too.
            if type(error) is not StepwellError:
                self._fault = error
            if isinstance(error, Unreachable):
                return Result("not_tried")
            return Result("refused" if error.status in (401, 403) else "unknown", str(error))

    @contextmanager
    def _stopping_on_interrupt(self) -> Iterator[None]:
        """Ctrl-C lets the requests under way finish, so that the summary is exact."""

        def stop(*_: object) -> None:
            self._interrupted = True

        usual = signal.signal(signal.SIGINT, stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)


@contextmanager
def progress(title: str, *, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Draw a bar if standard error is a terminal. Gives the function that adds one to it."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)


def _print_json(groups: Groups) -> None:
    terminal.print_json(
        {
            kind: [given(id=root_id, reason=reason) for root_id, reason in group.items()]
            for kind, group in groups.items()
        }
    )


def _print_summary(groups: Groups, *, done: str, noun: str) -> None:
    if not any(groups.values()):
        terminal.say("No instances match.")
    for kind, group in groups.items():
        if not group:
            continue
        title = done if kind == "done" else kind.replace("_", " ").capitalize()
        terminal.say(f"{title}: {terminal.count(len(group), noun)}")
        alike = defaultdict(list)
        for root_id, reason in group.items():
            if reason:
                alike[_ID.sub("", reason)].append(f"  {root_id}: {reason}")
        for lines in alike.values():
            for line in lines[:_LINES_FOR_EACH_REASON]:
                terminal.say(line)
            if len(lines) > _LINES_FOR_EACH_REASON:
                terminal.say(f"  and {len(lines) - _LINES_FOR_EACH_REASON} more like these")
