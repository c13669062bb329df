import subprocess
import sys
import tomllib
import zipfile

import psutil
import pytest

from stepwell import Client
from stepwell.local.examples import Examples
from stepwell.local.processes import Process, Supervisor
from stepwell_client import payloads
from stepwell_engine.preflight import REVISIONS
from stepwell_schema import values
from tests.support.console import Visit
from tests.support.examples import DEFINITION_FILES, definitions_calling
from tests.support.stack import clean_environ
from tests.support.waiting import wait_until

PACKAGES = {
    "stepwell",
    "stepwell_api",
    "stepwell_client",
    "stepwell_engine",
    "stepwell_migrations",
    "stepwell_schema",
    "stepwell_workers",
}

MIGRATE = """
import sys
sys.path.insert(0, sys.argv[1])
import stepwell_migrations
assert stepwell_migrations.__file__.startswith(sys.argv[1])
stepwell_migrations.upgrade(sys.argv[2])
print(*stepwell_migrations.revisions())
"""


def unpack(project, folder):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder]
    subprocess.run([*build, project], check=True, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "unpacked")
    return folder / "unpacked"


@pytest.fixture(scope="module")
def unpacked(pytestconfig, tmp_path_factory):
    return unpack(pytestconfig.rootpath, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def dev(unpacked, databases):
    """`stepwell dev --examples`, from the wheel."""
    with (
        databases.postgres(migrated=False) as database_url,
        databases.redis() as redis_url,
        Supervisor() as supervisor,
    ):
        urls = {"STEPWELL_DATABASE_URL": database_url, "STEPWELL_REDIS_URL": redis_url}
        process = Process(
            supervisor,
            "dev",
            [sys.executable, "-P", "-m", "stepwell", "dev", "--port=0", "--examples"],
            ready_text="open the console",
            env=clean_environ() | urls | {"PYTHONPATH": str(unpacked)},
            cwd=unpacked.parent,
        )
        process.wait_until_ready()
        yield process


@pytest.fixture
def client(dev):
    with Client(dev.output().partition("Open the console at ")[2].split()[0], token="") as client:
        yield client


def shown(client):
    """The example instances, by what each shows."""
    labelled = (instance for instance in client.list_instances() if "example" in instance.labels)
    return {instance.labels["example"]: instance for instance in labelled}


def test_the_wheel_holds_every_package_and_can_migrate(unpacked, databases):
    assert {path.name for path in unpacked.iterdir() if path.suffix != ".dist-info"} == PACKAGES
    with databases.postgres(migrated=False) as url:
        applied = subprocess.check_output([sys.executable, "-c", MIGRATE, unpacked, url], text=True)
    assert tuple(applied.split()) == REVISIONS


def test_the_clients_wheel_holds_the_same_client_and_nothing_else(pytestconfig, unpacked, tmp_path):
    def contents(folder):
        return {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}

    alone = unpack(pytestconfig.rootpath / "client", tmp_path)
    version = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"][
        "version"
    ]
    assert {it.name for it in alone.iterdir()} == {
        "stepwell_client",
        f"stepwell_client-{version}.dist-info",
    }
    assert contents(alone / "stepwell_client") == contents(unpacked / "stepwell_client")
    assert (payloads.MAX_DIGITS, payloads.MAX_NESTING) == (values.MAX_DIGITS, values.MAX_NESTING)


def test_the_packages_that_hold_public_names_say_that_they_are_typed(unpacked):
    typed = {marker.parent.name for marker in unpacked.glob("*/py.typed")}
    assert typed == {"stepwell", "stepwell_client", "stepwell_engine", "stepwell_schema"}


def test_the_wheel_serves_the_console(unpacked, client):
    # A mark that the checkout's copy lacks.
    with (unpacked / "stepwell_api/console/static/console.css").open("a") as stylesheet:
        stylesheet.write("/* from the wheel */")

    with Visit(client.url) as visit:
        assert 'href="/console/static/console.css"' in visit.page("/")
        assert visit.page("/console/static/console.css").endswith("/* from the wheel */")
        assert "/external-tasks/claim" in visit.page("/api/docs")


def test_the_wheel_loads_the_examples_and_runs_their_shop(unpacked, dev, client):
    expected = {
        **dict.fromkeys(["greeting", "shipped", "lost-reply", "loop", "safe"], "completed"),
        **dict.fromkeys(["delay", "approve-me", "escalated", "risk"], "running"),
        **dict.fromkeys(["billing", "dunning", "cancel-me"], "running"),
        **dict.fromkeys(["fan-out", "paging", "batch"], "completed"),
        **dict.fromkeys(["webhook", "early-webhook"], "completed"),
        **dict.fromkeys(["no-webhook", "two-approvers"], "running"),
        "declined": "raised",
        "retry-me": "failed",
    }
    wait_until(lambda: {key: it.status for key, it in shown(client).items()} == expected)

    billing, dunning = (shown(client)[key].id for key in ("billing", "dunning"))
    wait_until(lambda: client.get_instance(billing).vars == {"paid": 1, "day": 0})
    wait_until(lambda: client.get_instance(dunning).vars == {"paid": 0, "day": 3})
    report = client.get_instance(shown(client)["batch"].id).output
    assert [one["code"] for one in report["failures"]] == ["account_refused", "transfer_unknown"]
    waiting = {task.task for task in client.list_tasks()}
    assert waiting == {"approval", "manager_approval", "analyst", "manager"}
    assert shown(client)["delay"].task == "pause"
    assert [schedule.name for schedule in client.list_schedules()] == ["reminders"]
    wait_until(lambda: len(client.list_webhook_deliveries("shop-payments")) == 4)
    seen = [one.outcome for one in client.list_webhook_deliveries("shop-payments")]
    # On a busy machine the later webhook, too, can come before its wait.
    assert seen.count("replayed") == 2
    assert "buffered" in seen
    names = {definition["name"] for definition in definitions_calling("", *DEFINITION_FILES)}
    assert {definition.name for definition in client.list_definitions()} == names
    shop = str(unpacked / "stepwell/examples/shop.py")
    assert any(shop in child.cmdline() for child in psutil.Process(dev.pid).children())

    failed = shown(client)["retry-me"].id
    client.retry(failed)
    assert client.wait(failed, timeout_s=60).status == "completed"


def test_loading_the_examples_again_adds_nothing_and_undoes_no_edit(client):
    client.apply_definitions([{"name": "hello", "tasks": [{"id": "mine", "switch": "end"}]}])
    client.put_ruleset("card-risk", client.get_ruleset("card-risk").rules[:1])

    def everything():
        roots = [instance.id for instance in client.list_instances() if not instance.parent_id]
        return roots, list(client.list_definitions()), list(client.list_rulesets())

    before, said = everything(), []
    with Supervisor() as supervisor:
        Examples(supervisor, lambda name, line: said.append(line)).load(client.url)

    assert everything() == before
    assert 'skipped hello.yaml: "hello" is there already\n' in said
    assert not [line for line in said if "could not" in line]
