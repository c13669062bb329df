"""`AsyncClient`: the methods of `Client`, run on an event loop."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from stepwell_client import awaiting
from stepwell_client.client import Client

P = ParamSpec("P")
T = TypeVar("T")


class _ClientOnLoop(Client):
    _on_loop = True


def _awaited(
    method: Callable[Concatenate[Client, P], T],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: "AsyncClient", /, *arguments: P.args, **options: P.kwargs) -> T:
        return await awaiting.run(partial(method, self._client, *arguments, **options))

    return call


def _iterated(
    method: Callable[Concatenate[Client, P], Iterator[T]],
) -> Callable[Concatenate["AsyncClient", P], AsyncIterator[T]]:
    async def each(records: Iterator[T]) -> AsyncIterator[T]:
        while (record := await awaiting.run(lambda: next(records, None))) is not None:
            yield record

    @wraps(method)
    def call(self: "AsyncClient", /, *arguments: P.args, **options: P.kwargs) -> AsyncIterator[T]:
        # These methods only check their arguments. Nothing is sent before the first `next`.
        return each(method(self._client, *arguments, **options))

    return call


class AsyncClient:
    """As `Client`, for asyncio. Await its methods, and read its iterators with `async for`.

    A write whose call is cancelled may or may not have taken effect.
    """

    def __init__(
        self, url: str | None = None, *, token: str | None = None, timeout_s: float = 30
    ) -> None:
        self._client = _ClientOnLoop(url, token=token, timeout_s=timeout_s)
        self.url = self._client.url

    def __repr__(self) -> str:
        return f"AsyncClient({self.url!r})"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    abandon = _awaited(Client.abandon)
    apply_definitions = _awaited(Client.apply_definitions)
    cancel = _awaited(Client.cancel)
    channel_status = _awaited(Client.channel_status)
    claim = _awaited(Client.claim)
    close = _awaited(Client.close)
    create_token = _awaited(Client.create_token)
    delete_channel = _awaited(Client.delete_channel)
    delete_schedule = _awaited(Client.delete_schedule)
    delete_webhook = _awaited(Client.delete_webhook)
    evaluate = _awaited(Client.evaluate)
    export = _awaited(Client.export)
    follow_logs = _iterated(Client.follow_logs)
    get_definition = _awaited(Client.get_definition)
    get_instance = _awaited(Client.get_instance)
    get_ruleset = _awaited(Client.get_ruleset)
    get_schedule = _awaited(Client.get_schedule)
    get_webhook = _awaited(Client.get_webhook)
    health = _awaited(Client.health)
    list_channels = _iterated(Client.list_channels)
    list_definitions = _iterated(Client.list_definitions)
    list_events = _iterated(Client.list_events)
    list_instances = _iterated(Client.list_instances)
    list_limits = _awaited(Client.list_limits)
    list_logs = _iterated(Client.list_logs)
    list_rulesets = _iterated(Client.list_rulesets)
    list_schedules = _iterated(Client.list_schedules)
    list_tasks = _iterated(Client.list_tasks)
    list_tokens = _awaited(Client.list_tokens)
    list_webhook_deliveries = _awaited(Client.list_webhook_deliveries)
    list_webhooks = _iterated(Client.list_webhooks)
    pause = _awaited(Client.pause)
    pause_schedule = _awaited(Client.pause_schedule)
    preview_upgrade = _awaited(Client.preview_upgrade)
    promote_channel = _awaited(Client.promote_channel)
    put_definition = _awaited(Client.put_definition)
    put_ruleset = _awaited(Client.put_ruleset)
    put_schedule = _awaited(Client.put_schedule)
    put_webhook = _awaited(Client.put_webhook)
    release = _awaited(Client.release)
    renew = _awaited(Client.renew)
    report_crash = _awaited(Client.report_crash)
    reset_limit = _awaited(Client.reset_limit)
    resolve = _awaited(Client.resolve)
    resume = _awaited(Client.resume)
    resume_schedule = _awaited(Client.resume_schedule)
    retry = _awaited(Client.retry)
    revoke_token = _awaited(Client.revoke_token)
    run_schedule = _awaited(Client.run_schedule)
    send_event = _awaited(Client.send_event)
    set_channel = _awaited(Client.set_channel)
    signal = _awaited(Client.signal)
    start = _awaited(Client.start)
    supply = _awaited(Client.supply)
    upgrade = _awaited(Client.upgrade)
    validate_definitions = _awaited(Client.validate_definitions)
    wait = _awaited(Client.wait)
    why = _awaited(Client.why)
