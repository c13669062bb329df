"""Reads the Compose file and the Kubernetes manifests into one shape."""

import re
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
MANUAL = (ROOT / "docs/operations.md").read_text()
PASSWORDS = {"POSTGRES_PASSWORD": "pg1", "REDIS_PASSWORD": "redis2", "FLOWER_PASSWORD": "flower3"}
SECRET = {
    "STEPWELL_DATABASE_URL": "postgresql://stepwell:pg1@postgres:5432/stepwell",
    "STEPWELL_REDIS_URL": "redis://:redis2@redis:6379/0",
    "STEPWELL_FLOWER_LOGIN": "admin:flower3",
}


@dataclass
class Container:
    name: str
    image: str
    arguments: list[str]
    environ: dict[str, str]
    ports: list[int]
    grace_s: int
    probes: list
    """Each is a command, or a port and a path. A TCP probe has no path."""

    def option(self, name):
        return self.arguments[self.arguments.index(name) + 1]


def load(text):
    return list(YAML(typ="safe", pure=True).load_all(text))


def compose_services():
    text = (DEPLOY / "compose.yaml").read_text()
    text = re.sub(r"\$\{(\w+):\?[^}]*\}", lambda found: PASSWORDS[found[1]], text)
    return load(text)[0]["services"]


def compose_containers():
    return [
        Container(
            name,
            service["image"],
            service["command"],
            service["environment"],
            [int(port.rpartition(":")[2]) for port in service.get("ports", [])],
            int(service.get("stop_grace_period", "10s").removesuffix("s")),
            [service["healthcheck"]["test"][1:]] if "healthcheck" in service else [],
        )
        for name, service in compose_services().items()
        if name not in ("postgres", "redis")
    ]


def manifests(*kinds):
    paths = sorted((DEPLOY / "kubernetes").rglob("*.yaml"))
    return [each for path in paths for each in load(path.read_text()) if each["kind"] in kinds]


def kubernetes_containers():
    return [_container(workload) for workload in manifests("Job", "Deployment")]


def _container(workload):
    pod = workload["spec"]["template"]["spec"]
    [container] = pod["containers"]
    ports = {port["name"]: port["containerPort"] for port in container.get("ports", [])}
    probes = [
        probe.get("httpGet") or probe["tcpSocket"]
        for key, probe in container.items()
        if key.endswith("Probe")
    ]
    pause = (
        container["lifecycle"]["preStop"]["exec"]["command"][1] if "lifecycle" in container else 0
    )
    return Container(
        workload["metadata"]["name"],
        container["image"],
        container["args"],
        _environ(container),
        list(ports.values()),
        pod.get("terminationGracePeriodSeconds", 30) - int(pause),
        [(ports[probe["port"]], probe.get("path")) for probe in probes],
    )


def _environ(container):
    sources = {("secretRef", "stepwell"): SECRET}
    for config in manifests("ConfigMap"):
        sources["configMapRef", config["metadata"]["name"]] = config["data"]
    environ = {}
    for source in container.get("envFrom", []):
        [(kind, reference)] = source.items()
        environ |= sources[kind, reference["name"]]
    for variable in container.get("env", []):
        reference = variable["valueFrom"]["secretKeyRef"]
        environ[variable["name"]] = sources["secretRef", reference["name"]][reference["key"]]
    return environ


def alerts():
    [group] = load((DEPLOY / "prometheus/alerts.yaml").read_text())[0]["groups"]
    return group["rules"]
