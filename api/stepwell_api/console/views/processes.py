from flask import render_template

from stepwell_api.authentication import principal
from stepwell_api.console.drawing import draw
from stepwell_api.console.drawing.badges import badges_by_task
from stepwell_api.console.formatting import json_text
from stepwell_api.console.pages import PREFIX, Pages
from stepwell_api.fields import MAX_VERSION, Name, PageQuery, QueryInteger, take_page
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.operations import channels, definitions, findings, upgrade_preview
from stepwell_engine.operations.task_counts import count_by_task
from stepwell_engine.pages import MAX_PAGE_SIZE, PageRequest
from stepwell_engine.yaml_writing import yaml_text
from stepwell_schema.values import Json, encode

pages = Pages("processes")

# Writing YAML is slow, so a larger source is shown as JSON.
MAX_YAML_BYTES = 32 * 1024
_VERSIONS_PER_PAGE = 8


class ProcessQuery(PageQuery):
    """Its paging is that of the versions."""

    name = Name(required=True)
    version = QueryInteger(most=MAX_VERSION)


@pages.route("GET", f"{PREFIX}/processes", permission="read", scope="caller")
def index() -> str:
    found = definitions.list_processes(
        services().engine, take_page(read_query(PageQuery())), caller=principal()
    )
    return render_template("processes/index.html", processes=found.items, page=found.page)


@pages.route("GET", f"{PREFIX}/process", permission="read", scope="caller")
def show() -> str:
    engine, query = services().engine, read_query(ProcessQuery())
    paging = take_page(query | {"limit": _VERSIONS_PER_PAGE, "sort": "name"})
    name = query["name"]
    process = definitions.get_definition(engine, name, version=query["version"], caller=principal())
    registered = engine.catalog.choose(name, version=process.version)
    exploration = findings.findings_of(engine, registered, principal())
    found = exploration.findings if exploration else []
    counts = count_by_task(engine, name, process.version, caller=principal())
    return render_template(
        "processes/show.html",
        process=process,
        drawing=draw(registered.definition),
        badges=badges_by_task(counts, name, process.version),
        has_all_counts=counts.is_whole,
        exploration=exploration,
        flagged={one.task for one in found if one.task and one.process == name},
        source=_source(process.definition),
        versions=definitions.list_definitions(engine, paging, name=name, caller=principal()),
        live=upgrade_preview.live_versions(engine, name, caller=principal()),
        channels=channels.list_channels(
            engine, name, PageRequest(limit=MAX_PAGE_SIZE), caller=principal()
        ),
    )


def _source(document: Json) -> str:
    return yaml_text(document) if len(encode(document)) <= MAX_YAML_BYTES else json_text(document)
