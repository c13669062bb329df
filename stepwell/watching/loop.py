"""Waits for a folder's files to be saved, and brings the stack up to date each time."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from stepwell.cli.terminal import plain, plain_lines
from stepwell.local.processes import OnLine, Supervisor, stop_together
from stepwell.local.stack import STOP_GRACE_SECONDS
from stepwell.watching.applying import Applier
from stepwell.watching.scanning import counts, scan
from stepwell.watching.workers import Workers
from stepwell_client.client import Client
from stepwell_client.errors import SetupError, StepwellError

_TICK_MS = 200
_RETRY_SECONDS = 2


def watch(
    root: Path, data_dir: Path, url: str, on_line: OnLine, on_ready: Callable[[], None]
) -> None:
    """Go on until interrupted, and then stop the handlers.

    `on_ready` is called once the files that are there at the start have been tried.
    """

    def say(message: str) -> None:
        for line in plain_lines(message).split("\n"):
            on_line("watch", f"{line}\n")

    with Client(url) as client, Supervisor() as supervisor:
        applier = Applier(client, say)
        workers = Workers(root, url, supervisor, lambda name, line: on_line(plain(name), line), say)
        shown = None
        try:
            for number, trouble in enumerate(_attempts(root, data_dir, applier, workers)):
                if trouble and trouble != shown:
                    say(f"cannot keep up with {root}, and will try again: {trouble}")
                shown = trouble
                if number == 0:
                    on_ready()
        finally:
            stop_together(supervisor.processes, grace_seconds=STOP_GRACE_SECONDS)


def _attempts(
    root: Path, data_dir: Path, applier: Applier, workers: Workers
) -> Iterator[str | None]:
    """Bring the stack up to date, for ever. Yield what went wrong each time, or None."""
    while True:
        try:
            yield from _keep_up(root, data_dir, applier, workers)
        # Whatever a file holds, and whatever the server says, the stack stays up.
        except Exception as error:
            yield str(error) if isinstance(error, StepwellError | SetupError) else repr(error)
            workers.tend()
            time.sleep(_RETRY_SECONDS)


def _keep_up(root: Path, data_dir: Path, applier: Applier, workers: Workers) -> Iterator[None]:
    """Yield each time that all is up to date, and return once the folders must be watched anew."""
    folders = scan(root, data_dir).folders
    if not folders:
        raise SetupError("the folder is gone, or cannot be read")
    known = {folder.resolve() for folder in folders}

    def is_folder(path: str) -> bool:
        return Path(path).is_dir() or Path(path).resolve() in known

    # Folder by folder, so that no watch is spent on a virtual environment or the database.
    batches = watchfiles.watch(
        *known,
        recursive=False,
        watch_filter=lambda _, path: counts(Path(path).name) or is_folder(path),
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    # A folder may go between the scan and the watch.
    with suppress(FileNotFoundError):
        for number, changes in enumerate(batches):
            workers.tend()
            # The first batch, even an empty one, shows that no later save can be missed.
            if changes or number == 0:
                listing = scan(root, data_dir)
                workers.update(listing.code)
                applier.update(listing.documents)
                yield
                if listing.folders != folders or any(is_folder(path) for _, path in changes):
                    return
