"""Random trees, outcomes and commands turn out the same offline and on the real store."""

import json
import os
import random

from stepwell.testing import Failure
from stepwell.testing.library import read_library
from stepwell.testing.scenario import read_scenario
from stepwell_schema.problems import Problems
from tests.support.mirror import MirroredRun

FIRST, LAST = map(int, os.environ.get("AGREEMENT_SEEDS", "0-39").split("-"))
RAISE = {"code": "no", "message": "It was refused"}


class RandomTest:
    """A chain of processes, each of which spawns the next, with outcomes and commands."""

    def __init__(self, seed):
        self.random, self.outcomes, self.externals = random.Random(seed), {}, []
        self.pick = lambda *options: self.random.choice(options)
        names = [f"s{seed}-{level}" for level in range(self.pick(1, 2, 2, 3))]
        children = [*names[1:], None]
        self.definitions = [self.process(*pair) for pair in zip(names, children, strict=True)]
        times = sorted(self.random.randrange(30) for _ in range(self.random.randint(2, 9)))
        commands = [self.command(time) for time in times]
        commands += [{"at": "90s", "do": "resume"}, {"at": "100s", "do": "retry", "force": True}]
        commands += [self.command(self.pick(101, 104)), {"at": "200s", "do": "resume"}]
        self.fields = {"process": names[0], "outcomes": self.outcomes, "commands": commands}

    def process(self, name, child):
        makers = [self.pick(self.fetch, self.fetch, self.external, self.delay) for _ in range(2)]
        tasks = [make(f"{name}.t{n}") for n, make in enumerate(makers[: self.pick(1, 2)])]
        tasks = [task | {"id": f"t{n}"} for n, task in enumerate(tasks)]
        if child:
            tasks.insert(self.pick(0, 0, 1), {"id": "spawn", "action": self.spawn(child)})
        for task in tasks:
            task["switch"] = "end" if task is tasks[-1] else "next"
        return {"name": name, "tasks": tasks, "output": {"from": name}}

    def spawn(self, name):
        window = self.pick({}, {"concurrency": 1}, {"concurrency": 2})
        return self.pick(
            {"type": "child", "name": name},
            {"type": "child_map", "children": {"a": {"name": name}, "b": {"name": name}}},
            *[{"type": "child_list", "name": name, "over": "$: [1, 2, 3]", **window}] * 2,
        )

    def delay(self, _name):
        return {"action": {"type": "delay", "for": self.pick("1s", "7s")}}

    def fetch(self, name):
        once = self.pick(False, False, True)
        kinds = [{}, {}, {}, {"status": 500}, {"status": 409}, {"error": "pre.error"}]
        kinds += [{"error": "only_once.interrupted"}] * (2 * once)
        self.outcomes[name] = [self.pick(*kinds) | self.after() for _ in range(6)]
        rules = [{"code": ["http.409"], "raise": RAISE}]
        rules += self.pick([], [{"code": ["pre.error"], "retry": {"attempts": 2}}])
        action = {"type": "fetch", "url": "http://bank.invalid"}
        return {"action": action, "only_once": once, "on_error": rules}

    def external(self, name):
        self.externals.append(name)
        task = {"action": {"type": "external", "raises": {"no": None}}}
        match self.pick("answered", "answered", "silent", "lost"):
            case "answered":
                kinds = {"result": 1}, {"result": 2}, {"error": "no"}
                self.outcomes[name] = [self.pick(*kinds) | self.after() for _ in range(4)]
            case "lost":
                self.outcomes[name] = [{"error": "external.lost", "after": "6s"}]
                task["only_once"] = True
        return task | self.pick({}, {"timeout": "4s"}, {"timeout": "20s"})

    def after(self):
        return {"after": self.pick("0s", "2s", "5s", "9s")}

    def command(self, time):
        signals = ["signal"] * (4 if self.externals else 0)
        do = self.pick(*["pause", "resume", "retry"] * 3, "cancel", *signals)
        command = {"at": f"{time}s", "do": do}
        if do == "signal":
            command |= {"task": self.pick(*self.externals), "instance": self.random.randrange(9)}
            command |= self.pick({"result": 3}, {"error": "no"})
        return command | ({"force": self.pick(True, False)} if do == "retry" else {})


def test_the_offline_runner_and_the_store_agree(rig, monkeypatch, tmp_path):
    """Set AGREEMENT_SEEDS to a range, such as 0-999, to search further."""
    seen = set()
    for seed in range(FIRST, LAST + 1):
        test, file, problems = RandomTest(seed), tmp_path / f"{seed}.json", Problems()
        file.write_text(json.dumps(test.definitions))
        library = read_library([file], [])
        for definition in reversed(test.definitions):
            rig.define(json.dumps(definition))
        scenario = read_scenario(test.fields, library, problems)
        assert not problems.found
        run = MirroredRun(rig, monkeypatch, library, scenario)
        try:
            run.run()
        except AssertionError as error:
            if not (isinstance(error, Failure) and "waits for an outcome" in str(error)):
                error.add_note(f"seed {seed}: {test.definitions} {test.fields}")
                raise
        seen |= run.seen
    commands = ("pause", "resume", "retry", "signal")
    assert seen >= {f"{do} {verdict}" for do in commands for verdict in ("accepted", "refused")}
    assert seen >= {"stale", "inst_pausing", "inst_cancelling", "inst_settled", "extern_lost"}
