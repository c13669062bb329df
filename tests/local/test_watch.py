"""`stepwell dev --watch`."""

import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from stepwell import Client, Unreachable
from stepwell.cli import main
from stepwell.local.processes import Process, Supervisor
from stepwell.watching import scanning
from stepwell.watching.applying import Applier
from stepwell.watching.scanning import find_handlers, scan
from stepwell.watching.workers import Workers
from tests.support.rulesets import mapping, rule
from tests.support.stack import clean_environ
from tests.support.waiting import wait_until

WORKER = "import stepwell\nworker = stepwell.Worker()\n"
HANDLER = "@worker.task('p', 't')\ndef handle(task): return {'n': 1}\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        # As editors save, which also gives each save a stamp of its own.
        Path(".saving").write_text(content if isinstance(content, str) else json.dumps(content))
        Path(".saving").replace(name)


def listing():
    return scan(Path(), Path("data"))


def test_only_the_projects_own_files_count():
    own = ["a.yaml", "b.JSON", "steps/c.py"]
    temporary = [".a.yaml.swp", ".#a.yaml", "#a.yaml#", "a.yaml~", "a.yaml___jb_tmp___", "4913"]
    tests = ["test_c.py", "c_test.py", "conftest.py"]
    folders = [".git", "node_modules", "build/lib", "env/lib", "conda/lib", "data/base"]
    marks = ["env/pyvenv.cfg", "conda/conda-meta/history"]
    write(dict.fromkeys([*own, *temporary, *tests, *marks, *(f"{x}/a.py" for x in folders)], ""))
    os.mkfifo("pipe.yaml")
    Path("gone.yaml").symlink_to("nowhere")
    Path("loop").symlink_to(".")

    found = listing()
    assert [*map(str, found.documents), *map(str, found.code)] == own
    assert found.folders == [Path(), Path("steps")]


def test_a_folder_that_is_too_large_or_missing_is_refused_before_anything_starts(monkeypatch):
    monkeypatch.setattr(scanning, "MAX_ENTRIES", 2)
    write({"a.yaml": "", "b.yaml": ""})
    assert "the limit of 2 folders" in CliRunner().invoke(main, ["dev", "--watch", "."]).stderr
    assert "does not exist" in CliRunner().invoke(main, ["dev", "--watch", "typo"]).stderr
    assert not Path(".stepwell").exists()


def test_handlers_are_found_by_reading_the_code():
    write(
        {
            "aliased.py": "from stepwell_client import Worker as W\nw: W = W(concurrency=2)",
            "app.py": WORKER,
            "broken.py": f"{WORKER}def handle(",
            "steps.py": f"from app import worker\n{HANDLER}",
            "celery_tasks.py": "from app import celery\n@celery.task(bind=True)\ndef f(): pass",
            "demo.py": "import stepwell\ndef main():\n    worker = stepwell.Worker()",
            "pay_everyone.py": "import stepwell\nstepwell.Client().start('Worker')",
            "queue_worker.py": "from rq import Worker\nworker = Worker()",
            "notes.py": "Worker \0 (",
        }
    )
    found = find_handlers(listing().code)
    workers = {str(file): [*map(str, others)] for file, others in found.workers.items()}
    assert workers == {"aliased.py": [], "app.py": ["steps.py"]}
    assert [*found.broken] == [Path("broken.py")]
    assert found.nested == [Path("demo.py")]


def test_handlers_join_the_nearest_worker_of_the_name_that_they_import():
    steps = f"from app import worker\n{HANDLER}"
    write({"a/app.py": WORKER, "a/steps.py": steps, "b/app.py": WORKER, "b/more/steps.py": steps})
    assert find_handlers(listing().code).workers == {
        Path("a/app.py"): [Path("a/steps.py")],
        Path("b/app.py"): [Path("b/more/steps.py")],
    }


def test_a_script_that_is_half_saved_is_reported_and_not_imported():
    write({"pay_everyone.py": "import stepwell\nstepwell.Client().start('Worker'"})
    said = []
    with Supervisor() as supervisor:
        Workers(Path(), "", supervisor, print, said.append).update(listing().code)
        assert not supervisor.processes
    [text] = said
    assert 'File "pay_everyone.py", line 2' in text and "SyntaxError" in text


# Applying


def process(name, action=None, **more):
    return {"name": name, "tasks": [{"id": "t", "action": action, "switch": "end"}], **more}


@pytest.fixture
def client(running_stack):
    with Client(running_stack.url, token="") as client:
        yield client


@pytest.fixture
def save(client):
    """Saves files, and gives what is said of them."""
    said = []
    applier = Applier(client, said.append)

    def save(files):
        write(files)
        said.clear()
        applier.update(listing().documents)
        return said

    return save


def test_every_kind_is_applied_in_order_and_a_parent_follows_what_it_uses(save, client):
    schedule = {"kind": "schedule", "name": "s", "process": "top", "every": "99h", "paused": False}
    verify = {"scheme": "token", "header": "X-Key", "secret": "a-long-enough-secret"}
    hook = {"kind": "webhook", "name": "h", "verify": verify, "start": {"process": "top"}}
    judge = process("judge", {"type": "rules", "name": "fees", "input": {"data": {}}})
    files = {
        "a.json": [schedule, hook, process("top", {"type": "child", "name": "judge"})],
        "b.json": judge,
        "rules/fees.json": rule(mapping("data.fee", 1)),
        "top.test.yaml": "half: [",
        "package.json": {"name": "site", "scripts": {}},
        "deno.json": {"tasks": {"start": "x"}},
        "pod.yaml": {"apiVersion": "v1", "kind": "Pod"},
        "lint.json": {"rules": {"semi": "off"}},
    }
    versions = ['applied ruleset "fees"', 'applied process "judge"', 'applied process "top"']
    triggers = ['applied schedule "s"', 'applied webhook "h"']
    assert save(files) == [*(f"{one}, version 1" for one in versions), *triggers]
    assert save(files) == []

    client.pause_schedule("s")
    changed = {"rules/fees.json": rule(mapping("data.fee", 2))}
    assert save(changed) == [f"{one}, version 2" for one in versions]
    assert client.get_schedule("s").paused
    assert save({"a.json": [schedule | {"every": "98h"}]}) == triggers[:1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("name: one\ntasks: [{id: t, swi", "one.yaml:2: "),
        ("name: one", "one.yaml:1: tasks: is required"),
        (process("one", outptu=1), 'did you mean "output"'),
        (process("one", {"type": "child", "name": "absent"}), 'process "one" was refused'),
        (process("one", {"type": "rules", "name": "absent", "input": {}}), "one.yaml:1: "),
        ({"kind": "schedule", "name": "s", "process": "absent", "every": "9h"}, "was refused"),
        ({"kind": "schedule", "name": "s", "process": "one", "cron": "x"}, "one.yaml:1: cron"),
        (rule(mapping("dat.a", 1)), 'did you mean "data"'),
        ("- 1\n- [2]", "one.yaml:1: "),
    ],
)
def test_a_mistake_is_reported_once_and_holds_up_no_other_file(save, client, content, words):
    save({"one.yaml": process("one")})
    version = client.get_definition("one").version
    assert words in "\n".join(save({"one.yaml": content}))
    assert client.get_definition("one").version == version

    (said,) = save({"two.yaml": process("two", output=words)})
    assert said.startswith('applied process "two"')
    assert save({"one.yaml": ""}) == []
    (said,) = save({"one.yaml": process("one", output=str(content)[:9] + words)})
    assert said.startswith('applied process "one"')


def test_neither_of_two_definitions_with_one_name_is_applied(save):
    (said,) = save({"old.yaml": process("twin"), "twin.yaml": process("twin", output=2)})
    assert "is given twice" in said
    Path("old.yaml").unlink()
    assert save({}) == ['applied process "twin", version 1']


def test_a_new_file_that_is_not_stepwells_is_named_once(save):
    save({})
    assert save({"c.yaml": "services: {}"})[0].startswith("c.yaml: passed over")
    assert save({"c.yaml": "services: {a: 1}"}) == []
    assert 'did you mean "tasks"' in "".join(save({"d.yaml": "name: d\ntask: []"}))


def test_what_a_server_that_is_down_missed_is_applied_later(save, client, monkeypatch):
    def down(*_):
        raise Unreachable("down")

    with monkeypatch.context() as patch, pytest.raises(Unreachable):
        patch.setattr(client, "apply_definitions", down)
        save({"late.yaml": process("late")})
    assert save({}) == ['applied process "late", version 1']


# Handlers


def test_each_file_of_handlers_serves_this_stack_and_one_that_breaks_stops_no_other(client):
    external = {"type": "external"}
    client.apply_definitions([process(name, external) for name in ("p", "q")])
    elsewhere = WORKER.replace("()", "('http://127.0.0.1:1', token='not for this stack')")
    write(
        {
            "shop/__init__.py": "",
            "shop/app.py": elsewhere,
            "shop/steps.py": f"from .app import worker\n{HANDLER}",
            "script.py": WORKER + HANDLER.replace("'p'", "'q'") + "worker.run()",
            "broken.py": f"{WORKER}1 / 0",
        }
    )
    said = []
    with Supervisor() as supervisor:
        workers = Workers(Path(), client.url, supervisor, lambda _, x: said.append(x), said.append)
        workers.update(listing().code)
        for name in ("p", "q"):
            assert client.wait(client.start(name).id, timeout_s=60).status == "completed"
        wait_until(lambda: workers.tend() or "broken.py: ended with status 1" in "".join(said))
    assert [process.wait() for process in supervisor.processes] == [0, 0]
    assert "".join(said).count('File "') == 1
    assert "ZeroDivisionError: division by zero\n" in said


def test_a_new_project_runs_follows_each_save_and_leaves_no_process(database_url, redis_url):
    CliRunner().invoke(main, ["init", "shop"])
    write({"shop/unrelated.py": "import stepwell\nopen('imported', 'w')"})
    code, definition = Path("shop/handlers.py").read_text(), Path("shop/quote.yaml").read_text()
    servers = {"STEPWELL_DATABASE_URL": database_url, "STEPWELL_REDIS_URL": redis_url}
    command = [sys.executable, "-P", "-m", "stepwell", "dev", "--port=0", "--watch", "shop"]

    def saved(files, words):
        before = dev.output().count(words)
        write(files)
        wait_until(lambda: dev.output().count(words) > before, timeout=60)

    def quote():
        started = client.start("quote", {"item": "tea", "quantity": 3})
        return client.wait(started.id, timeout_s=60).output

    with Supervisor() as supervisor:
        environ = clean_environ() | servers
        dev = Process(supervisor, "dev", command, ready_text="stepwell is ready", env=environ)
        dev.wait_until_ready()
        with Client(dev.output().partition("ready at ")[2].split()[0], token="") as client:
            assert quote() == {"total": 13.5}
            saved({"shop/quote.yaml": "name: [\x1b[2J"}, "watch | shop/quote.yaml:1: ")
            saved({"shop/handlers.py": f"{code}def ("}, "SyntaxError")
            saved({"shop/handlers.py": code.replace("4.50", "5.50")}, "handles quote/price")
            assert quote() == {"total": 16.5}

            Path("shop/quote.yaml").unlink()
            moved = {"shop/new/quote.yaml": definition.replace("output: {total:", "output: {sum:")}
            saved(moved, 'applied process "quote", version 2')
            assert quote() == {"sum": 16.5}
            saved({"shop/new/quote.yaml": definition.replace("1m", "2m")}, "version 3")

        family = psutil.Process(dev.pid).children(recursive=True)
        psutil.Process(dev.pid).send_signal(signal.SIGINT)
        assert dev.wait(60) == 0, dev.output()
        assert psutil.wait_procs(family, timeout=0)[1] == []
    assert "\x1b" not in dev.output()
    assert "cannot keep up" not in dev.output()
    assert "watch | warning: STEPWELL_DATABASE_URL is set" in dev.output()
    assert not list(Path().rglob("imported"))
