"""Drives the transition function by hand, one step at a time."""

from datetime import UTC, datetime

from ruamel.yaml import YAML

from stepwell_engine.machine import slots
from stepwell_engine.machine.advance import advance
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.events import Woken
from stepwell_engine.machine.http import Response
from stepwell_engine.machine.state import (
    Call,
    ChildResult,
    Facts,
    Instance,
    NeedChildren,
    NeedProcesses,
    NeedValues,
    Process,
)
from stepwell_schema.definition import read_definition
from stepwell_schema.values import decode, dumps, encode, loads

NOON = datetime(2027, 5, 10, 12, tzinfo=UTC)
ID = "00000000-0000-7000-8000-000000000001"


def document(text):
    """A definition from YAML, named `p` unless it says otherwise."""
    return decode(encode({"name": "p"} | YAML(typ="safe", pure=True).load(text)))


def compiled(text):
    definition, problems = read_definition(document(text))
    assert [str(problem) for problem in problems] == []
    return definition


def response(status=200, json=None, *, body=None, headers=None, acted_on=False):
    return Response(status, headers or {}, encode(json) if body is None else body, acted_on)


def child(status="completed", output=None, *, code=None, error=None):
    return ChildResult(ID, "kid", status, code, error, dumps(output))


class Driver:
    def __init__(self, text, input=None, *, environ=None, children=()):
        self.definition = compiled(text)
        self.processes = {d.name: Process(1, d) for d in map(compiled, children)}
        new = new_instance(Process(1, self.definition), input, environ=environ or {})
        self.instance = Instance(
            id=ID, root_id=ID, process="p", version=1, created_at=NOON, task=new.task, pool=new.pool
        )
        self.values = new.values
        self.environ = environ or {}
        self.now = NOON
        self.jitter = 1.0
        self.children = []
        self.more_facts = {}
        self.created = new.entry
        self.log, self.loaded, self.transition = [], [], None

    def decide(self, event=None):
        facts = Facts(
            now=self.now,
            environ=self.environ,
            jitter=self.jitter,
            values=dict.fromkeys(self.values),
            **self.more_facts,
        )
        while True:
            match decision := advance(self.definition, self.instance, event or Woken(), facts):
                case NeedValues(wanted):
                    self.loaded.append(wanted)
                    facts.values |= {slot: self.values[slot] for slot in wanted}
                case NeedProcesses(refs):
                    facts.processes |= {ref: self.processes.get(ref.name) for ref in refs}
                case NeedChildren():
                    facts.children = self.children
                case _:
                    return decision

    def request(self):
        return self.decide().request

    def step(self, event=None):
        """Take one step, at the time that it is due."""
        self.now = max(self.now, self.instance.due_at or self.now)
        self.transition = self.decide(event)
        assert not isinstance(self.transition, Call), "this step needs an answer"
        self.instance = self.transition.instance
        self.values |= self.transition.values
        self.log += self.transition.log
        return self

    def collect(self, *children):
        self.children = list(children)
        self.instance.phase = "collecting"
        return self.step()

    def value(self, slot):
        return loads(self.values.get(slot, "null"))

    @property
    def output(self):
        assert self.instance.status == "completed", self.instance.error
        return self.value(slots.OUTPUT)

    @property
    def ending(self):
        return self.instance.status, self.instance.error_code

    @property
    def events(self):
        return [entry.event for entry in self.log]

    @property
    def wait_ms(self):
        return (self.instance.due_at - self.now).total_seconds() * 1000
