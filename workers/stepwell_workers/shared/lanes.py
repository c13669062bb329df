"""Shares a pool's queue fairly among processes and priorities.

Messages are published to one Redis list, the queue. When more wait there than a worker can take,
its read sorts them into lanes, which are lists too, and takes from the lanes in turn. Each priority
has a ring: a list of the names of its lanes. Redis may evict any of these keys. The messages that
are then out of sight count as lost, and are sent again.
"""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote

import redis

_LEVELS = {"high": 0, "normal": 1, "low": 2}
TURNS = "00001000010000100002"
"""The level that has each turn in a round. A turn that it cannot use goes to the highest."""
MAX_SORTED = 5000
"""The most messages that one read moves, since Redis serves nobody else meanwhile."""

Kind = Literal["steps", "timers", "due"]
"""Timers have lanes of their own, so that their process's backlog does not make them late."""


@lru_cache(maxsize=4096)
def lane_name(priority: str, kind: Kind, process: str) -> str:
    return f"{_LEVELS[priority]}:{kind}:{quote(process)}"


def keys_of(queue: str) -> list[str]:
    """Name some keys of which one exists whenever a message waits."""
    return [queue, *(f"{queue}:ring:{level}" for level in _LEVELS.values())]


# A full Redis lets a script add to lists only once it has written. So RPOP comes first.
_TAKE = f"""
local room, taken = tonumber(ARGV[1]), {{}}

local function sort(queue, messages)
    local lanes, names = {{}}, {{}}
    for _, message in ipairs(messages) do
        local name = string.match(message, '^{{"lane":"([012][^"]*)') or '1'
        if not lanes[name] then
            lanes[name] = {{}}
            table.insert(names, name)
        end
        table.insert(lanes[name], message)
    end
    for _, name in ipairs(names) do
        local ring = queue .. ':ring:' .. string.sub(name, 1, 1)
        redis.call('LPUSH', queue .. ':' .. name, unpack(lanes[name]))
        if not redis.call('LPOS', ring, name) then redis.call('LPUSH', ring, name) end
    end
end

local function next_of(queue, level, is_empty)
    local ring = queue .. ':ring:' .. level
    while not is_empty[level] do
        local name = redis.call('LMOVE', ring, ring, 'RIGHT', 'LEFT')
        if name then
            local message = redis.call('RPOP', queue .. ':' .. name)
            if message then return message end
            redis.call('LREM', ring, 1, name)
        else
            is_empty[level] = true
        end
    end
end

for n, queue in ipairs(KEYS) do
    if room == 0 then break end
    local messages = redis.call('RPOP', queue, {MAX_SORTED}) or {{}}
    local ring = queue .. ':ring:'
    if #messages > room or redis.call('EXISTS', ring .. 0, ring .. 1, ring .. 2) > 0 then
        sort(queue, messages)
        messages = {{}}
        local turn, is_empty = tonumber(ARGV[n + 1]), {{}}
        while #messages < room do
            turn = turn % {len(TURNS)} + 1
            local message = next_of(queue, string.sub('{TURNS}', turn, turn), is_empty)
                or next_of(queue, '0', is_empty)
                or next_of(queue, '1', is_empty)
                or next_of(queue, '2', is_empty)
            if not message then break end
            table.insert(messages, message)
        end
    end
    room = room - #messages
    table.insert(taken, messages)
end
return taken
"""


def take(
    client: redis.Redis, queues: Mapping[str, int], count: int
) -> list[tuple[str, list[bytes]]]:
    """Take up to `count` messages, from the first queues that have any.

    With each queue comes the number of messages that the caller has taken from it before.
    """
    taken: Any = client.eval(_TAKE, len(queues), *queues, count, *queues.values())
    return [(queue, found) for queue, found in zip(queues, taken, strict=False) if found]


_LOOK = """
local queue, found = KEYS[1], {}

local function look(key, name)
    local head = redis.call('LINDEX', key, -1)
    if head then
        local sent_at = string.match(head, '"sent_at": ?"([^"]*)') or ''
        table.insert(found, {name, redis.call('LLEN', key), sent_at})
    end
end

look(queue, '')
for level = 0, 2 do
    for _, name in ipairs(redis.call('LRANGE', queue .. ':ring:' .. level, 0, -1)) do
        look(queue .. ':' .. name, name)
    end
end
return found
"""


class Backlog(NamedTuple):
    """What waits in a queue and its lanes."""

    depth: int
    heads: dict[str, datetime]
    """When the first message of each lane was sent. The queue itself has the name ""."""

    @property
    def oldest(self) -> datetime | None:
        return min(self.heads.values(), default=None)

    @property
    def oldest_unsorted(self) -> datetime | None:
        return self.heads.get("")

    @property
    def processes(self) -> set[str]:
        """Those that have messages in a lane."""
        return {unquote(name.rpartition(":")[2]) for name in self.heads if ":" in name}


def backlog(client: redis.Redis, queue: str) -> Backlog:
    found: Any = client.eval(_LOOK, 1, queue)
    heads = {name.decode(): datetime.fromisoformat(at.decode()) for name, _, at in found if at}
    return Backlog(sum(length for _, length, _ in found), heads)


# The RPOP is only there to be the first write.
_UNSORT = f"""
local queue, moved = KEYS[1], 0
redis.call('RPOP', queue .. ':none')
for level = 0, 2 do
    local ring = queue .. ':ring:' .. level
    for _, name in ipairs(redis.call('LRANGE', ring, 0, -1)) do
        while redis.call('LMOVE', queue .. ':' .. name, queue, 'LEFT', 'RIGHT') do
            moved = moved + 1
            if moved == {MAX_SORTED} then return moved end
        end
        redis.call('LREM', ring, 1, name)
    end
end
return moved
"""


def unsort(client: redis.Redis, queue: str) -> None:
    """Move some messages from the lanes back to the head of the queue, for a stock transport."""
    client.eval(_UNSORT, 1, queue)
