"""`stepwell.Client`: the HTTP API as methods."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypeVar
from urllib.parse import quote

from stepwell.errors import Invalid, TaskError, Unavailable, WaitTimeout
from stepwell.records import (
    AppliedDefinition,
    DefinitionSummary,
    ExternalTask,
    Instance,
    InstanceSummary,
    LogEntry,
    NewToken,
    Record,
    Renewal,
    SignalReceipt,
    StartedInstance,
    StoredDefinition,
    Token,
)
from stepwell.replies import Grant, Listing, UnpagedListing, convert, record
from stepwell_schema.values import encode

if TYPE_CHECKING:
    from stepwell.transport import Line

DEFAULT_URL = "http://127.0.0.1:8448"

_PAGE_SIZE = 100
_LONGEST_HOLD_S = 30
_POLL_PAUSE_S = 0.25
# Instances commit apart, so an entry can appear after a later one from elsewhere in the tree.
_FOLLOW_OVERLAP = timedelta(seconds=2)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Order: TypeAlias = Literal["asc", "desc"]
R = TypeVar("R", bound=Record)
T = TypeVar("T")


class Client:
    """A connection to one Stepwell server, which threads may share.

    `url` defaults to STEPWELL_URL and `token` to STEPWELL_TOKEN. `timeout_s` is how long the
    server may be silent. Only what is safe to repeat is tried again after a failure.
    """

    def __init__(
        self, url: str | None = None, *, token: str | None = None, timeout_s: float = 30
    ) -> None:
        # Imported late, so that commands which never connect start quickly.
        from stepwell.transport import Transport

        if not 0 < timeout_s < math.inf:
            raise Invalid("timeout_s must be a number above 0")
        self.url = (url or os.environ.get("STEPWELL_URL") or DEFAULT_URL).strip().rstrip("/")
        token = os.environ.get("STEPWELL_TOKEN", "") if token is None else token
        self._timeout_s = timeout_s
        self._transport = Transport(self.url, token=token.strip(), timeout_s=timeout_s)

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections that are kept open."""
        self._transport.close()

    def health(self) -> dict[str, Any]:
        """The server's health report. Raises `Unavailable` if it or its database is down."""
        return convert(self._transport.read("/healthz", {}), dict[str, Any])

    # Definitions

    def apply_definitions(
        self, definitions: Iterable[Mapping[str, Any]], *, channel: str | None = None
    ) -> list[AppliedDefinition]:
        """Store what changed, all or nothing, pin its children, and point the channel at it."""
        body = {"definitions": _as_list(definitions, "definitions"), "channel": channel}
        reply = self._transport.write("PUT", "/definitions/batch", body)
        return [record(item, AppliedDefinition) for item in convert(reply, list[Any])]

    def put_definition(self, definition: Mapping[str, Any]) -> AppliedDefinition:
        """Store a new version, changed or not, whose children are not pinned."""
        return record(self._transport.write("PUT", "/definitions", definition), AppliedDefinition)

    def validate_definitions(
        self, definitions: Iterable[Mapping[str, Any]]
    ) -> list[dict[str, Any]]:
        """Run the checks of an apply and store nothing. Gives each one's inferred types."""
        reply = self._transport.write(
            "POST", "/definitions/validate", _as_list(definitions, "definitions")
        )
        return convert(reply, list[dict[str, Any]])

    def get_definition(
        self, name: str, *, version: int | None = None, channel: str | None = None
    ) -> StoredDefinition:
        """The version that a start with these options would run."""
        query = {"version": version, "channel": channel}
        reply = self._transport.read(f"/definitions/{_segment(name)}", query)
        return record(reply, StoredDefinition)

    def list_definitions(
        self,
        *,
        name: str | None = None,
        created_after: datetime | None = None,
        created_before: datetime | None = None,
        sort: Literal["created", "name"] = "created",
        order: Order = "desc",
    ) -> Iterator[DefinitionSummary]:
        """Every matching version, fetched a page at a time."""
        query = {
            "name": name,
            "created_after": _unix_ms(created_after),
            "created_before": _unix_ms(created_before),
            "sort": sort,
            "order": order,
        }
        return self._walk("/definitions", query, DefinitionSummary)

    # Instances

    def start(
        self,
        process: str,
        input: object = None,
        *,
        version: int | None = None,
        channel: str | None = None,
    ) -> StartedInstance:
        """Start an instance. It is durably stored when this returns."""
        body = {"process": process, "input": input, "version": version, "channel": channel}
        return record(self._transport.write("POST", "/instances", body), StartedInstance)

    def get_instance(self, instance_id: str) -> Instance:
        return self._get_instance(instance_id, held_s=0)

    def wait(self, instance_id: str, *, timeout_s: float | None = None) -> Instance:
        """The instance once it has settled, however it ended. Raises `WaitTimeout`."""
        deadline = time.monotonic() + (math.inf if timeout_s is None else timeout_s)

        def ask() -> Instance:
            left_s = max(0, deadline - time.monotonic())
            return self._get_instance(instance_id, held_s=min(left_s, _LONGEST_HOLD_S))

        instance = self.get_instance(instance_id)
        next_ask = 0.0
        while not instance.settled:
            if time.monotonic() >= deadline:
                error = WaitTimeout(f"{instance.id} is still {instance.status} after {timeout_s} s")
                error.instance = instance
                raise error
            # A busy server answers early, and must not be asked again at once.
            time.sleep(max(0, min(next_ask, deadline) - time.monotonic()))
            next_ask = time.monotonic() + _POLL_PAUSE_S
            instance = self._through_outage(ask, deadline=deadline)
        return instance

    def list_instances(
        self,
        *,
        process: str | None = None,
        version: int | None = None,
        status: str | None = None,
        error_code: str | None = None,
        parent_id: str | None = None,
        created_after: datetime | None = None,
        created_before: datetime | None = None,
        updated_after: datetime | None = None,
        updated_before: datetime | None = None,
        sort: Literal["created", "updated"] = "created",
        order: Order = "desc",
    ) -> Iterator[InstanceSummary]:
        """Every instance that matches all the filters, fetched a page at a time."""
        query = {
            "process": process,
            "version": version,
            "status": status,
            "error_code": error_code,
            "parent_id": parent_id,
            "created_after": _unix_ms(created_after),
            "created_before": _unix_ms(created_before),
            "updated_after": _unix_ms(updated_after),
            "updated_before": _unix_ms(updated_before),
            "sort": sort,
            "order": order,
        }
        return self._walk("/instances", query, InstanceSummary)

    def list_logs(
        self,
        instance_id: str,
        *,
        recursive: bool = False,
        level: str | None = None,
        created_after: datetime | None = None,
        created_before: datetime | None = None,
        order: Order = "asc",
    ) -> Iterator[LogEntry]:
        """The instance's trail so far, with its descendants' if `recursive`."""
        query = {
            "recursive": "true" if recursive else None,
            "level": level,
            "created_after": _unix_ms(created_after),
            "created_before": _unix_ms(created_before),
            "order": order,
        }
        return self._walk(f"/instances/{_segment(instance_id)}/logs", query, LogEntry)

    def follow_logs(
        self, instance_id: str, *, recursive: bool = False, level: str | None = None
    ) -> Iterator[LogEntry]:
        """The whole trail as it is written, each entry once, until the instance settles."""
        # Entries have no id and two may be alike, so they are told apart by counting.
        given: Counter[int] = Counter()

        def unseen(since: datetime | None) -> list[LogEntry]:
            met: Counter[int] = Counter()
            found = []
            logs = self.list_logs(
                instance_id, recursive=recursive, level=level, created_after=since
            )
            for entry in logs:
                key = hash(encode(entry.raw))
                met[key] += 1
                if met[key] > given[key]:
                    found.append(entry)
            given.update(hash(encode(entry.raw)) for entry in found)
            return found

        instance = self.get_instance(instance_id)
        newest = _EPOCH + _FOLLOW_OVERLAP
        while not instance.settled:
            for entry in self._through_outage(partial(unseen, newest - _FOLLOW_OVERLAP)):
                newest = max(newest, entry.time)
                yield entry
            time.sleep(_POLL_PAUSE_S)
            instance = self._through_outage(partial(self.get_instance, instance_id))
        # Once more from the start, for any entry that came later than the overlap allows.
        yield from self._through_outage(partial(unseen, None))

    # External tasks

    def list_tasks(
        self,
        *,
        process: str | None = None,
        version: int | None = None,
        task: str | None = None,
        updated_after: datetime | None = None,
        updated_before: datetime | None = None,
        order: Order = "asc",
    ) -> Iterator[ExternalTask]:
        """The external tasks that are waiting, claimed or not. It leases nothing."""
        query = {
            "process": process,
            "version": version,
            "task": task,
            "updated_after": _unix_ms(updated_after),
            "updated_before": _unix_ms(updated_before),
            "order": order,
        }
        return self._walk("/external-tasks", query, ExternalTask)

    def claim(
        self,
        worker_id: str,
        *,
        process: str | None = None,
        version: int | None = None,
        task: str | None = None,
        limit: int = 1,
        lease_ms: int = 30_000,
        wait_ms: int = 0,
    ) -> list[ExternalTask]:
        """Lease the tasks that have waited longest, waiting up to `wait_ms` for the first."""
        return self._claim(
            worker_id=worker_id,
            process=process,
            version=version,
            task=task,
            limit=limit,
            lease_ms=lease_ms,
            wait_ms=wait_ms,
        ).tasks()

    def renew(self, worker_id: str, tokens: Iterable[str], *, lease_ms: int = 30_000) -> Renewal:
        """Make each claim's lease end `lease_ms` from now, and learn which are over."""
        body = {"worker_id": worker_id, "tokens": _as_list(tokens, "tokens"), "lease_ms": lease_ms}
        return record(self._transport.write_repeatable("/external-tasks/renew", body), Renewal)

    def release(self, token: str) -> None:
        """Hand back a claim whose work was not begun. Even an `only_once` task is offered again."""
        self._transport.write_repeatable("/external-tasks/release", {"token": token})

    def resolve(self, token: str, result: object = None, *, error: TaskError | None = None) -> None:
        """Answer a claimed or listed task. The outcome is durably stored when this returns."""
        body = {"token": token, **_outcome(result, error)}
        self._transport.write_repeatable("/external-tasks/resolve", body)

    def signal(
        self, instance_id: str, task: str, result: object = None, *, error: TaskError | None = None
    ) -> SignalReceipt:
        """Answer the instance's task now if it is waiting and unclaimed, else when it next is."""
        body = {"instance_id": instance_id, "task": task, **_outcome(result, error)}
        return record(self._transport.write("POST", "/external-tasks/signal", body), SignalReceipt)

    # Tokens

    def create_token(self, perms: Iterable[str], *, label: str | None = None) -> NewToken:
        """Make a bearer token. Its secret is shown only here."""
        body = _given(perms=_as_list(perms, "perms"), label=label)
        return record(self._transport.write("POST", "/tokens", body), NewToken)

    def list_tokens(self) -> list[Token]:
        """Every token, revoked or not, newest first."""
        listing = convert(self._transport.read("/tokens", {}), UnpagedListing)
        return [record(item, Token) for item in listing.items]

    def revoke_token(self, id: str) -> None:
        """Refuse the token from the next request on."""
        self._transport.write("DELETE", f"/tokens/{_segment(id)}", {})

    def _claim(self, *, wait_ms: int, line: "Line | None" = None, **fields: object) -> Grant:
        """The whole reply, over a line that `Worker` can hang up."""
        body = _given(wait_ms=wait_ms, **fields)
        held_s = _LONGEST_HOLD_S if wait_ms else 0
        reply = self._transport.write(
            "POST", "/external-tasks/claim", body, held_s=held_s, line=line
        )
        return convert(reply, Grant)

    def _get_instance(self, instance_id: str, *, held_s: float) -> Instance:
        query = {"wait_ms": math.ceil(held_s * 1000) or None}
        reply = self._transport.read(f"/instances/{_segment(instance_id)}", query, held_s=held_s)
        return record(reply, Instance)

    def _walk(self, path: str, query: Mapping[str, object], kind: type[R]) -> Iterator[R]:
        after = None
        while True:
            reply = self._transport.read(path, {**query, "limit": _PAGE_SIZE, "after": after})
            listing = convert(reply, Listing)
            for item in listing.items:
                yield record(item, kind)
            if not (after := listing.page.get("after")):
                return

    def _through_outage(self, read: Callable[[], T], *, deadline: float = math.inf) -> T:
        """Keep trying a read while a server that has answered before restarts."""
        while True:
            try:
                return read()
            except Unavailable:
                deadline = min(deadline, time.monotonic() + self._timeout_s)
                if time.monotonic() >= deadline:
                    raise
            time.sleep(_POLL_PAUSE_S)


def _as_list(members: Iterable[T], name: str) -> list[T]:
    if isinstance(members, (Mapping, str)):
        raise Invalid(f"{name} must be a list; put a single one in brackets")
    return list(members)


def _outcome(result: object, error: TaskError | None) -> dict[str, object]:
    if error is None:
        return {"result": result}
    if not isinstance(error, TaskError):
        raise Invalid("error must be a stepwell.TaskError(code, message)")
    if result is not None:
        raise Invalid("give a result or an error, not both")
    return {"error": {"code": error.code, "message": error.message, "data": error.data}}


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _segment(text: str) -> str:
    # Dots too, or a proxy would resolve a name such as "..".
    return quote(str(text), safe="", errors="replace").replace(".", "%2E")


def _unix_ms(moment: datetime | None) -> int | None:
    if moment is None:
        return None
    if moment.utcoffset() is None:
        raise Invalid(f"the time {moment} has no zone; use datetime.now(UTC) or give it a tzinfo")
    # To the API, 0 would mean no bound at all.
    return max(1, (moment - _EPOCH) // timedelta(milliseconds=1))
