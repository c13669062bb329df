"""An offline run that repeats each of its operations on the real store, and compares the two."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import timedelta
from types import SimpleNamespace
from uuid import UUID

from msgspec.structs import asdict

from stepwell_engine.errors import Conflict
from stepwell_engine.ids import new_id
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.repair import NeedsForce
from stepwell_engine.machine.state import Call
from stepwell_engine.offline import simulation
from stepwell_engine.offline.memory import Memory
from stepwell_engine.operations import changes, commands, external, lifecycle, repairs, steps
from stepwell_engine.store import instances, recovery
from stepwell_engine.store.waits import TaskFilter
from stepwell_engine.wake_ups import WakeUp
from stepwell_schema.values import loads

HALF = SimpleNamespace(random=lambda: 0.5)


@dataclass
class FrozenClaim:
    snapshot: object
    now: object
    claimed_at: object
    undos: dict = field(default_factory=dict)

    def clock(self):
        return self.now, timedelta()


# The time is in a table, since a new function would have every statement planned again.
STILL_CLOCK = """
CREATE TABLE public.still_clock AS SELECT now();
CREATE OR REPLACE FUNCTION stepwell.now() RETURNS timestamptz LANGUAGE plpgsql STABLE
AS $$ BEGIN RETURN (SELECT now FROM public.still_clock); END $$
"""


class MirroredMemory(Memory):
    """Keeps the log too, and hands the ids that it gives children on to the store."""

    def __init__(self, run, wake, root_id):
        super().__init__(wake)
        self.run, self.root_id = run, root_id
        self.child_ids, self.events = deque(), defaultdict(list)

    def _new_id(self):
        if not self.nodes:
            return self.root_id
        self.child_ids.append(new_id())
        return self.child_ids[-1]

    def _insert(self, placed, now):
        self.events[placed.id].append(placed.new.entry.event)
        return super()._insert(placed, now)

    def _write(self, transitions):
        for one in transitions:
            self.events[one.instance.owner_id] += [entry.event for entry in one.log]
            self.run.seen.update(entry.event for entry in one.log)
        super()._write(transitions)

    def claim(self, node, step, now):
        won = super().claim(node, step, now)
        assert self.run.claim_in_store(node, step) == won
        return won

    def grant(self, node, worker, expires):
        super().grant(node, worker, expires)
        keep = TaskFilter(process=node.instance.process, task=node.instance.task)
        lease_ms = (expires - self.run.sync_clock()) // timedelta(milliseconds=1)
        assert external.claim(self.run.engine, keep, worker_id=worker, limit=1, lease_ms=lease_ms)


class AnyAddressee:
    """Lets a random command find some instance, however many there are."""

    def _addressee(self, to, label):
        """Prefer an instance that the command may suit."""
        nodes = [node for node in self._nodes() if node.instance.process == to.process]
        failed = [node for node in nodes if node.instance.status == "failed" and to.has_failed]
        nodes = [node for node in failed if node.instance.task == to.task] or failed or nodes
        return nodes[(to.instance or 0) % len(nodes)]

    def _try_command(self, command):
        """Return whether it was carried out. It may have no addressee, or be refused."""
        if command.to and not any(n.instance.process == command.to.process for n in self._nodes()):
            return False
        try:
            self._carry_out(command)
        except Conflict:
            return False
        return True

    def _nodes(self):
        return [node for node in self._memory.nodes.values() if not node.instance.side]


class MirroredRun(AnyAddressee, simulation.Simulation):
    def __init__(self, rig, patch, library, scenario):
        self.rig, self.engine, self.seen = rig, rig.engine, set()
        self._now, self._store_now, self._claims = scenario.now, None, {}
        if rig.sql("SELECT to_regclass('public.still_clock')") == [(None,)]:
            rig.sql(STILL_CLOCK)
        self.sync_clock()
        self._messages = rig.start(scenario.root.process)
        root_id = self._messages[0].instance_id
        patch.setattr(simulation, "Memory", lambda wake, _: MirroredMemory(self, wake, root_id))
        super().__init__(library, scenario)
        self._random = HALF
        patch.setattr(steps, "random", HALF)
        patch.setattr(changes, "new_id", self._memory.child_ids.popleft)

    def sync_clock(self):
        if self._store_now != self._now:
            self._store_now = self._now
            self.rig.sql("UPDATE public.still_clock SET now = %s", self._now)
        return self._now

    def claim_in_store(self, node, step):
        """Deliver the step's messages. A step that can be claimed must have had one."""
        now, key = self.sync_clock(), (node.instance.id, step)
        with self.engine.database.connection() as connection:
            unsent = recovery.take_unsent(connection, "default", horizon_ms=0, limit=1000)
        out = [*self._messages, *self.rig.outbox.take(), *unsent]
        arrived = [m for m in out if (m.instance_id, m.step) == key and m.due_at <= now]
        self._messages = [m for m in out if m not in arrived]
        [claim] = self.rig.claim(WakeUp(*key, "default", None, None), take_expired=False)
        if not isinstance(claim, steps.Claim):
            return False
        assert arrived, f"no message for {node.instance}"
        self._claims[node.instance.id] = claim
        return True

    def _decide(self, node, event):
        decision, id = super()._decide(node, event), node.instance.id
        now = self.sync_clock()
        if (
            isinstance(event, Woken)
            and event.expiries > self._claims[id].snapshot.instance.expiries
        ):
            self.rig.sql(
                "UPDATE stepwell.instances SET lease_until = '2000-01-01' WHERE id = %s", id
            )
            [self._claims[id]] = self.rig.claim(
                WakeUp(id, node.instance.step, "default", None, None)
            )

        def decide_in_store():
            snapshot = self._claims[id].snapshot
            real = Woken(snapshot.instance.expiries) if isinstance(event, Woken) else event
            return steps.decide(
                self.engine, FrozenClaim(snapshot, now, self._claims[id].claimed_at), real
            )

        self._decide_in_store = decide_in_store
        if isinstance(decision, Call):
            assert decide_in_store().request.url == decision.request.url
        return decision

    def _commit(self, node, transition):
        """As a worker does, decide from the claim's snapshot, and again if that has gone stale."""

        def save_on_both_sides(transition):
            Memory.save_step(self._memory, transition)
            if not self.rig.commit(self._decide_in_store())[0]:
                self.seen.add("stale")
                id = node.instance.id
                self._claims[id] = steps.reread(self.engine, self._claims[id])
                assert self.rig.commit(self._decide_in_store())[0]

        self._memory.save_step = save_on_both_sides
        super()._commit(node, transition)
        self.compare()

    def _answer(self, node, wait, answer, by):
        before = node.instance
        super()._answer(node, wait, answer, by)
        self.sync_clock()
        token = f"{before.id}.{wait}"
        refusal = _refusal(lambda: external.resolve(self.engine, token, **_outcome(answer)))
        assert (refusal is None) == (node.instance is not before)
        self.compare()

    def _send(self, command):
        self.sync_clock()
        to = command.to
        if to and not any(node.instance.process == to.process for node in self._nodes()):
            return
        instance = (self._addressee(to, command.label) if to else self._root).instance
        if not instance.is_top and command.do not in ("signal", "supply"):
            return

        def send_to_store():
            engine, id = self.engine, UUID(instance.id)
            match command.do:
                case "signal":
                    external.signal(engine, instance.id, to.task, **_outcome(command.answer))
                case "supply":
                    options = _outcome(command.answer) | {"force": command.force}
                    repairs.supply(engine, id, to.task, reason="a test", **options)
                case "retry":
                    repairs.retry(engine, id, force=command.force)
                case "abandon":
                    repairs.abandon(engine, id, undo=command.undo)
                case "cancel":
                    lifecycle.cancel(engine, id, undo=command.undo)
                case do:
                    getattr(lifecycle, do)(engine, id)

        refusal = _refusal(lambda: self._carry_out(command))
        in_store = _refusal(send_to_store)
        assert in_store == refusal, (in_store, refusal)
        self.seen.add(f"{command.do} {'refused' if refusal else 'accepted'}")
        self.compare()

    def _time_out(self, node):
        super()._time_out(node)
        self.sync_clock()
        seen = commands.find(self.engine, UUID(node.instance.id))
        commands.run_command(
            self.engine, seen, lambda locked: locked.tree.time_out(locked.instance)
        )
        self.compare()

    def compare(self):
        nodes = self._memory.nodes
        with self.engine.database.connection() as connection:
            stored = instances.read(connection, nodes).instances
        assert {one.id: _fields(one) for one in stored} == {
            id: _fields(node.instance) for id, node in nodes.items()
        }
        rows = self.rig.sql(
            """SELECT id::text,
                ARRAY(SELECT event FROM stepwell.logs l WHERE instance_id = i.id ORDER BY l.id),
                (SELECT json_object_agg(slot, value) FROM stepwell.payloads
                    WHERE instance_id = i.id)
            FROM stepwell.instances i WHERE root_id = %s""",
            self._root.instance.id,
        )
        assert {id: (events, values) for id, events, values in rows} == {
            id: (self._memory.events[id], node.values) for id, node in nodes.items()
        }
        buffered = self.rig.sql(
            "SELECT instance_id::text, task, answer FROM stepwell.signals"
            " WHERE instance_id = ANY(%s::uuid[]) ORDER BY instance_id, task, id",
            list(nodes),
        )
        assert buffered == [
            (id, task, signal.answer)
            for id in sorted(nodes)
            for task, signals in sorted(nodes[id].signals.items())
            for signal in signals
        ]
        stacks = self.rig.sql(
            "SELECT instance_id::text, number, task, scope FROM stepwell.undos"
            " WHERE instance_id = ANY(%s::uuid[]) ORDER BY instance_id, number",
            list(nodes),
        )
        assert stacks == [
            (id, undo.number, undo.task, undo.scope)
            for id in sorted(nodes)
            for undo in nodes[id].undos.values()
        ]
        assert self.rig.stranded() == []


def _fields(instance):
    return asdict(instance) | {"revision": None, "claim": bool(instance.claim)}


def _outcome(answer):
    given = loads(answer)
    return {"result": given["result"]} if "result" in given else {"error": external.Error(**given)}


def _refusal(work):
    try:
        work()
    except NeedsForce:
        # Where several instances need force, either side may name any of them.
        return "needs force"
    except Conflict as refusal:
        return str(refusal)
    return None
