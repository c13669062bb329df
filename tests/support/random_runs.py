"""Random trees of processes, with outcomes and commands, as offline tests."""

import json
import random

from stepwell.testing.library import read_library
from stepwell_engine.offline.scenario import read_scenario
from stepwell_schema.problems import Problems

RAISE = {"code": "no", "message": "It was refused"}


class RandomTest:
    """A chain of processes, each of which spawns the next, with outcomes and commands."""

    LEVELS, TASKS = (1, 2, 2, 3), (1, 2)

    LEVELS, TASKS = (1, 2, 2, 3), (1, 2)

    def __init__(self, seed):
        self.random, self.outcomes, self.externals = random.Random(seed), {}, []
        self.pick = lambda *options: self.random.choice(options)
        names = [f"s{seed}-{level}" for level in range(self.pick(*self.LEVELS))]
        children = [*names[1:], None]
        self.definitions = [self.process(*pair) for pair in zip(names, children, strict=True)]
        times = sorted(self.random.randrange(30) for _ in range(self.random.randint(2, 9)))
        commands = [self.command(time) for time in times]
        commands += [{"at": "90s", "do": "resume"}, {"at": "100s", "do": "retry", "force": True}]
        commands += [self.command(self.pick(101, 104)), {"at": "200s", "do": "resume"}]
        self.fields = {"process": names[0], "outcomes": self.outcomes, "commands": commands}

    def load(self, folder):
        file, problems = folder / f"{self.definitions[0]['name']}.json", Problems()
        file.write_text(json.dumps(self.definitions))
        library = read_library([file], [])
        scenario = read_scenario(self.fields, library, problems)
        assert not problems.found
        return library, scenario

    def process(self, name, child):
        makers = [self.pick(self.fetch, self.fetch, self.external, self.delay) for _ in range(3)]
        tasks = [make(f"{name}.t{n}") for n, make in enumerate(makers[: self.pick(*self.TASKS)])]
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


class RandomSaga(RandomTest):
    """The same with undos, commits, joins, timeouts, and repairs among the commands."""

    LEVELS, TASKS = (1, 2, 2, 2, 3), (2, 2, 3)

    def __init__(self, seed):
        self.tasks = []
        super().__init__(seed)
        commands = self.fields["commands"]
        del commands[: self.pick(0, 2, 4)]
        commands += [self.command(time) for time in (210, 240, 270)]
        commands += [{"at": "300s", "do": "resume"}, {"at": "400s", "do": "cancel"}]
        commands += self.pick([], [{"at": "500s", "do": "abandon"}])

    def process(self, name, child):
        definition = super().process(name, child)
        for task in definition["tasks"]:
            self.tasks.append(f"{name}.{task['id']}")
            if task["action"]["type"] != "delay" and self.pick(True, True, True, False):
                self.tasks.append(f"{name}.{task['id']}.undo")
                task["undo"] = self.undo(self.tasks[-1])
            task |= self.pick(*[{}] * 15, {"commit": True})
            if task["action"]["type"] in ("child_list", "child_map"):
                task["action"]["join"] = self.pick("all", "fail_fast", "settled", "first")
        return definition | self.pick(*[{}] * 5, {"timeout": "8s"}, {"on_failure": "hold"})

    def undo(self, name):
        if self.pick(True, False, False, False, False):
            self.outcomes[name] = [{"result": 1} | self.after()]
            return {"action": {"type": "external"}}
        kinds = [{}] * 5 + [{"status": 400}, {"status": 503}]
        self.outcomes[name] = [*(self.pick(*kinds) | self.after() for _ in range(3)), {}]
        action = {"type": "fetch", "url": "http://bank.invalid/undo"}
        return {"action": action, "only_once": self.pick(True, False)}

    def fetch(self, name):
        task = super().fetch(name)
        outcomes = self.outcomes[name]
        outcomes[:] = [self.pick(one, self.after(), self.after()) for one in outcomes]
        outcomes[self.pick(0, 1, 2, 3)] = self.pick({"status": 400}, {"error": "http.disconnected"})
        return task

    def command(self, time):
        at, name = {"at": f"{time}s"}, self.pick(*self.tasks)
        child = {"process": name.split(".")[0], "instance": self.random.randrange(9)}
        match self.pick(*["other"] * 4, *["supply"] * 4, "cancel", "abandon", "retry"):
            case "supply":
                outcome = self.pick({}, {}, {"error": "http.402"})
                if name.endswith(".spawn"):
                    outcome = {"error": "no"}
                return at | {"do": "supply", "task": name, "instance": child["instance"]} | outcome
            case "cancel":
                return at | {"do": "cancel", "undo": self.pick(True, False)}
            case "abandon":
                undo = self.pick(True, True, False)
                return at | {"do": "abandon", "undo": undo} | self.pick({}, child)
            case "retry":
                return at | {"do": "retry"} | child
        return super().command(time)


class RandomLocks(RandomSaga):
    """The same with locks, which siblings wait for and descendants share, and priorities."""

    LEVELS = (2, 2, 2, 3)

    def process(self, name, child):
        definition = super().process(name, child)
        lock = {"key": self.pick(name, name, name.split("-")[0]), "limit": self.pick(1, 1, 1, 2)}
        return definition | self.pick({}, *[{"lock": lock}] * 4)

    def spawn(self, name):
        action = super().spawn(name)
        if action["type"] == "child_map":
            action["children"]["c"] = {"name": name, "priority": "high"}
        return action


class RandomNotices(RandomSaga):
    """The same with reminders and `on_end`, some of which run a child."""

    def __init__(self, seed):
        self.helper = f"s{seed}-helper"
        super().__init__(seed)
        self.definitions.append(RandomSaga.process(self, self.helper, None))
        self.definitions[-1]["on_end"] = self.send(f"{self.helper}.on_end", "$: ending")

    def process(self, name, child):
        definition = super().process(name, child)
        for task in definition["tasks"]:
            if task["action"]["type"] == "external":
                task["notify"] = self.side_task(f"{name}.{task['id']}.notify", "$: wait.count")
                task["notify"] |= self.pick({}, {"every": "3s", "times": 4}, {"every": "70s"})
        if self.pick(True, True, True, False):
            definition["on_end"] = self.side_task(f"{name}.on_end", "$: ending")
            definition["on_end"] |= self.pick({}, {}, {"when": 'ending.status == "cancelled"'})
        return definition

    def side_task(self, name, body):
        if self.pick(True, False, False):
            return {"action": {"type": "child", "name": self.helper}}
        self.tasks.append(name)
        return self.send(name, body)

    def send(self, name, body):
        task = self.undo(name)
        task["action"]["body" if task["action"]["type"] == "fetch" else "input"] = body
        return task
