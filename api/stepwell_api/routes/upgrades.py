from typing import Any

from marshmallow import Schema, fields, validate

from stepwell_api.authentication import actor, principal
from stepwell_api.fields import MAX_VERSION, Boolean, Integer, Name, any_json
from stepwell_api.openapi.operation import example, replies
from stepwell_api.openapi.records import ref
from stepwell_api.routes.definitions import no_such_process
from stepwell_api.routes.instances import INSTANCE_ID
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import upgrade, upgrade_preview
from stepwell_engine.operations.reading import instance_uuid
from stepwell_engine.records import EXAMPLE_ID

routes = Routes(
    "upgrades",
    "Instances keep their ids and their history when they move to another version.",
    INSTANCE_ID | {"description": "The id of a root, or of a child that is `apart`."},
)

MAX_RENAMED_TASKS = 1000


class TargetBody(Schema):
    version = Integer("The version to move to, which may be an older one.", most=MAX_VERSION)
    channel = Name("Or the channel whose version that is.")
    tasks = fields.Dict(
        keys=Name(required=True),
        values=Name(required=True),
        allow_none=True,
        validate=validate.Length(max=MAX_RENAMED_TASKS, error="may have at most {max} entries"),
        metadata={"description": "The new id of each task that was renamed, by its old id."},
    )


class UpgradeBody(TargetBody):
    dry_run = Boolean("Changes nothing, and gives any problems with the status 200.")


class PreviewBody(TargetBody):
    process = Name("The process whose live roots are judged.", required=True)
    definitions = any_json(
        "In place of `version`: a batch that is not stored. Other children come from `channel`.",
        type="array",
        items=ref("Definition"),
    )


@routes.route(
    "POST", "/instances/<id>/upgrade", permission="operate", scope="instance", body=UpgradeBody
)
@example(version=1, dry_run=True)
@replies(404, "No such instance, version or channel.", f'there is no instance "{EXAMPLE_ID}"')
@replies(
    409,
    "Nothing has moved. The error also has `upgraded` and `problems`.",
    f'instance {EXAMPLE_ID} cannot move: at "approve", version 2 has no task "approve"',
)
def upgrade_instance(body: dict[str, Any], id: str) -> upgrade.Upgraded:
    """Move an unsettled or failed tree to another version, whole or not at all.

    Its stored values are judged by what the rest of that version reads, and defaults are filled
    in. Descendants that may still run a task or an undo move to the versions that it names.
    """
    return upgrade.upgrade(services().engine, instance_uuid(id), actor=actor(), **body)


@routes.route("POST", "/upgrades/preview", permission="read", scope="caller", body=PreviewBody)
@example(process="refund", version=1)
@no_such_process
def preview_upgrade(body: dict[str, Any]) -> upgrade_preview.UpgradePreview:
    """Count a process's live instances by version, and the roots that could move to another.

    It judges up to 1,000 roots, the oldest first, with up to 10,000 descendants among them.
    """
    return upgrade_preview.preview_upgrade(services().engine, **body, caller=principal())
