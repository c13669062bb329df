"""One tree in memory, with several versions of its processes, for the rules of an upgrade."""

from collections import defaultdict, deque
from datetime import timedelta

from stepwell_engine.machine import repair
from stepwell_engine.machine.actions.external import error_answer, result_answer
from stepwell_engine.machine.advance import advance
from stepwell_engine.machine.creation import new_instance
from stepwell_engine.machine.events import Signalled, Woken
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.state import (
    Call,
    Facts,
    NeedChildren,
    NeedProcesses,
    NeedSignal,
    Process,
    Signal,
)
from stepwell_engine.machine.tree import Tree
from stepwell_engine.machine.upgrading.move import Belongings, BufferedSignal
from stepwell_engine.machine.upgrading.tree import Upgrade
from stepwell_engine.offline.memory import Memory
from stepwell_engine.principal import EVERYONE
from stepwell_schema.checker import infer
from stepwell_schema.values import loads
from tests.support.machine import NOON, compiled, response


def call(id, switch="next", more="", action=""):
    """A task that fetches `/ID`."""
    fetch = f'{{type: fetch, url: "http://x.invalid/{id}", {action}}}'
    return f"{{id: {id}, action: {fetch}, switch: {switch}, {more}}}"


def ask(id="ask", switch="end", more="", action=""):
    return f"{{id: {id}, action: {{type: external, {action}}}, switch: {switch}, {more}}}"


def undo(path):
    return f'undo: {{action: {{type: fetch, url: "http://x.invalid/{path}"}}}}'


def process(*tasks, name="p", more=""):
    return f"{{name: {name}, tasks: [{', '.join(tasks)}], {more}}}"


class World:
    """Runs version 1 of `p`. A child with no version gets the highest, as after a put."""

    def __init__(self, *texts, input=None, replies=None):
        self.versions, self.environ = defaultdict(list), {}
        self.replies = replies or {}
        """By path. A list is used up in order, and any other call gets an empty 200."""
        self.sent, self.log, self.now = [], [], NOON
        self.memory = Memory(lambda node: None)
        self.define(*texts)
        new = new_instance(self.versions["p"][0], input, environ={})
        self.root = self.memory.start(new, self.now)
        self.run()

    def define(self, *texts):
        for definition in map(compiled, texts):
            assert [str(problem) for problem in infer(definition).problems] == []
            stored = self.versions[definition.name]
            stored.append(Process(len(stored) + 1, definition))

    # What an upgrade reads

    def definition_of(self, instance):
        return self.versions[instance.process][instance.version - 1].definition

    def child(self, parent, ref):
        if ref.name == parent.definition.name and not ref.version:
            return parent
        return self.versions[ref.name][ref.version - 1]

    def descendants(self, top):
        return [node.instance for node in self.memory.nodes.values() if node is not self.root]

    def belongings(self, instances):
        def of(node):
            held = [(one, task) for task, queue in node.signals.items() for one in queue]
            signals = sorted(BufferedSignal(one.id, task, one.answer) for one, task in held)
            return Belongings(dict(node.values), signals, list(node.undos.values()))

        return (of(self.memory.nodes[one.id]) for one in instances)

    def child_results(self, parent):
        return self.memory.nodes[parent.id].child_results()

    # Commands

    def upgrade(self, *texts, to=0, tasks=None, retry=False, force=False, run=True):
        """Move to the newest version, or to `to`. Returns the messages of the problems."""
        self.define(*texts)
        tree, top = Tree(self.memory, self.now), self.root.instance
        target = self.versions["p"][to - 1]
        decision = Upgrade(tree, self, self, tasks or {}).decide(top, target, None)
        self.problems = decision.problems
        if not decision.problems:
            if retry:
                repair.retry(tree, tree.current(top), self.definition_of, None, force=force)
            self._save_decision(decision)
            self._save(tree, run=run)
        return [problem.message for problem in decision.problems]

    def _save_decision(self, decision):
        for id, gone in decision.removed_slots.items():
            for slot in gone:
                del self.memory.nodes[id].values[slot]
        for id, moved in decision.signals.items():
            node = self.memory.nodes[id]
            held = next(self.belongings([node.instance])).signals
            node.signals = defaultdict(deque)
            for one in ({one.id: one for one in held} | {one.id: one for one in moved}).values():
                node.signals[one.task].append(Signal(one.id, one.answer))

    def do(self, command, *, run=True):
        tree = Tree(self.memory, self.now)
        command(tree, self.root.instance)
        self._save(tree, run=run)

    def retry(self, *, force=False):
        self.do(lambda tree, top: repair.retry(tree, top, self.definition_of, None, force=force))

    def cancel(self):
        self.do(lambda tree, top: tree.cancel(top))

    def signal(self, task, result=None, *, code=None, to=None, run=True, by=EVERYONE):
        instance = (to or self.root).instance
        definition = self.definition_of(instance)
        action = definition.all_tasks[task].action
        answer = error_answer(action, code, "no", result) if code else result_answer(action, result)
        self.do(
            lambda tree, _: tree.tell(instance, Signalled(definition, task, answer, by)), run=run
        )

    def _save(self, tree, *, run):
        self.log += [entry for one in tree.transitions for entry in one.log]
        self.memory.save(tree.transitions)
        if run:
            self.run()

    # Steps

    def run(self, **later):
        """Let that much time pass, and take every step that is due."""
        self.now += timedelta(**later)
        nodes = self.memory.nodes.values()
        while node := next(
            (n for n in nodes if self.memory.claim(n, n.instance.step, self.now)), 0
        ):
            decision = self._decide(node, Woken(node.instance.expiries))
            if isinstance(decision, Call):
                self.sent.append(path := decision.request.url.removeprefix("http://x.invalid/"))
                reply = self.replies.get(path, response())
                decision = self._decide(node, reply.pop(0) if isinstance(reply, list) else reply)
            self.log += decision.log
            self.memory.save_step(decision)

    def _decide(self, node, event):
        definition = self.definition_of(node.instance)
        facts = Facts(now=self.now, environ={}, jitter=1, values=node.values, undos=node.undos)
        while True:
            match decision := advance(definition, node.instance, event, facts):
                case NeedProcesses(refs):
                    parent = Process(node.instance.version, definition)
                    facts.processes |= {ref: self.child(parent, ref) for ref in refs}
                case NeedChildren():
                    facts.children = node.child_results()
                case NeedSignal(task):
                    facts.signals[task] = node.oldest_signal(task)
                case _:
                    return decision

    # Looking

    @property
    def instance(self):
        return self.root.instance

    @property
    def ending(self):
        return self.instance.status, self.instance.error_code

    @property
    def output(self):
        assert self.instance.status == "completed", self.instance.error
        return self.value("output")

    def value(self, slot):
        return loads(self.root.values[slot])

    def shown(self, slot):
        """The slot's value as a GET would give it."""
        values = {name: loads(text) for name, text in self.root.values.items()}
        definition = self.definition_of(self.instance)
        secrets = Secrets.load(definition, self.instance.task, {}, values, lambda _: values)
        return secrets.shown(slot, values[slot]) if secrets else values[slot]

    def nodes(self, process):
        return [node for node in self.memory.nodes.values() if node.instance.process == process]

    def states(self, process):
        return [(node.instance.status, node.instance.version) for node in self.nodes(process)]
