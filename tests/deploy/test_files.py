"""What must agree between the files in deploy/, the code and the manual."""

import inspect
import re
import tomllib
from ipaddress import ip_address

import pytest

from stepwell_api import server
from stepwell_engine import settings
from stepwell_engine.store import session
from tests.deploy import files
from tests.deploy.files import DEPLOY, MANUAL, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
CONTAINERS = files.compose_containers() + files.kubernetes_containers()
each_container = pytest.mark.parametrize("container", CONTAINERS, ids=lambda each: each.name)


def test_the_build_gets_the_sources_of_the_package_and_nothing_else():
    patterns = re.findall(r"^[^#\n].*", (ROOT / ".dockerignore").read_text(), re.M)
    wheel = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {path.partition("/")[0] for path in [*wheel["packages"], *wheel["force-include"]]}
    needed |= {"pyproject.toml", "constraints.txt", PROJECT["project"]["readme"]}
    assert patterns[0] == "*"
    assert {pattern[1:] for pattern in patterns if pattern.startswith("!")} == needed


@each_container
def test_a_container_runs_this_release_with_settings_that_exist(container):
    assert container.image == f"stepwell:{PROJECT['project']['version']}"
    assert set(container.environ) <= set(
        re.findall(r'"(STEPWELL_\w+)"', inspect.getsource(settings))
    )


@each_container
def test_a_declared_port_is_listened_on_beyond_loopback(container):
    prefix = "--health-" if container.arguments[0] == "worker" else "--"
    for port in container.ports:
        assert container.option(f"{prefix}port") == str(port)
        assert container.option(f"{prefix}host") == "0.0.0.0"


def test_grace_periods_outlast_a_graceful_stop():
    api_s = int(re.search(r'"graceful_timeout": (\d+)', inspect.getsource(server))[1])
    worker_s = int(re.search(r"give it (\d+) seconds", MANUAL)[1])
    assert {each.grace_s for each in CONTAINERS if each.arguments[0] == "worker"} == {worker_s}
    assert min(each.grace_s for each in CONTAINERS if each.arguments[0] == "api") > api_s


def test_compose_has_no_default_password_and_publishes_only_on_loopback():
    variables = re.findall(r"\$\{(\w+)(.?.?)", (DEPLOY / "compose.yaml").read_text())
    assert set(variables) == {(name, ":?") for name in files.PASSWORDS}
    services = files.compose_services()
    published = [port for service in services.values() for port in service.get("ports", [])]
    assert {port.partition(":")[0] for port in published} == {"127.0.0.1"}
    login = "{POSTGRES_USER}:{POSTGRES_PASSWORD}@postgres:5432/{POSTGRES_DB}"
    login = login.format(**services["postgres"]["environment"])
    assert services["api"]["environment"]["STEPWELL_DATABASE_URL"] == f"postgresql://{login}"


def test_every_pod_runs_as_the_user_of_the_image_without_privileges():
    user = int(re.search(r"^USER (\d+)", (DEPLOY / "Dockerfile").read_text(), re.M)[1])
    assert user != 0
    for workload in files.manifests("Job", "Deployment"):
        pod = workload["spec"]["template"]["spec"]
        assert pod["securityContext"]["runAsUser"] == user
        assert pod["containers"][0]["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }


def test_selectors_and_services_find_their_pods():
    pods = {
        each["metadata"]["name"]: each["spec"]["template"] for each in files.manifests("Deployment")
    }
    for each in files.manifests("Deployment", "PodDisruptionBudget", "Service"):
        pod, selector = pods[each["metadata"]["name"]], each["spec"]["selector"]
        assert selector.get("matchLabels", selector) == pod["metadata"]["labels"]
        for port in each["spec"].get("ports", []):
            assert port["targetPort"] == pod["spec"]["containers"][0]["ports"][0]["name"]


def test_the_manual_names_the_secrets_alerts_and_session_settings_that_exist():
    assert set(re.findall(r"--from-literal=(\w+)", MANUAL)) == set(files.SECRET)
    assert set(re.findall(r"`(Stepwell[A-Z]\w+)`", MANUAL)) <= {a["alert"] for a in files.alerts()}
    made = session.SETTINGS | {"synchronous_commit": "on"}
    in_session = [f"SET {name} = '{value}'" for name, value in made.items()]
    assert re.findall(r"ALTER ROLE stepwell (.*);", MANUAL) == in_session


def test_the_egress_examples_of_the_manual_do_what_they_say():
    tried = ["10.20.0.7", "10.20.0.8", "10.21.0.1", "::1", "203.0.113.1", "198.51.100.1"]
    allowed = []
    for deny, allow in re.findall(r"\| `([\d.]+/\S+)` \| `(\S+)` \|", MANUAL):
        lists = {"STEPWELL_EGRESS_DENY": deny, "STEPWELL_EGRESS_ALLOW": allow}
        egress = settings.read_settings(files.SECRET | lists).egress
        allowed.append([each for each in tried if not egress.refusal(ip_address(each))])
    assert allowed == [
        ["10.20.0.7", "10.20.0.8", "203.0.113.1", "198.51.100.1"],
        ["10.20.0.7", "203.0.113.1"],
    ]
