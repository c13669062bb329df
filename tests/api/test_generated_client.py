"""A client that openapi-python-client makes from the served document, against a real server."""

import importlib
import subprocess
import sys

from tests.support.openapi import OPERATIONS


def test_a_generated_client_has_every_route_and_stores_starts_and_reads(
    api, name, tmp_path, monkeypatch
):
    (tmp_path / "openapi.json").write_bytes(api.request("GET", "/api/openapi.json").content)
    # Its hooks would only format the code.
    (tmp_path / "config.yaml").write_text("post_hooks: []")
    options = "--path openapi.json --config config.yaml --meta none --output-path generated"
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    run = subprocess.run(
        command + options.split(), cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert (run.returncode, run.stderr) == (0, ""), run.stdout + run.stderr

    monkeypatch.syspath_prepend(tmp_path)
    routes = {
        key: importlib.import_module(f"generated.api.{one.spec['tags'][0].replace('-', '_')}.{key}")
        for key, one in OPERATIONS.items()
    }
    models = importlib.import_module("generated.models")
    document = OPERATIONS["put_definition"].body["example"] | {"name": name}
    order = {"order": "A-1", "amount_cents": 10**30}
    connect = importlib.import_module("generated").Client
    with connect(api.stack.url, httpx_args={"trust_env": False}) as client:

        def call(route, *path, **options):
            return routes[route].sync(*path, client=client, **options)

        saved = call("put_definition", body=models.Definition.from_dict(document))
        stored = call("get_definition", name)
        started = call("start_instance", body=models.StartInstanceBody(process=name, input_=order))
        instance = call("get_instance", started.id)
        listed = call("list_instances", process=name)

    assert (saved.name, saved.version, saved.saved) == (name, 1, True)
    assert stored.definition.to_dict() == document
    assert (instance.process, instance.status, instance.context.input_) == (name, "running", order)
    assert [item.id for item in listed.items] == [started.id]
