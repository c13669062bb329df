from stepwell_api.routing import Routes
from stepwell_engine.operations.replies import Reply
from stepwell_schema.definition.json_schema import process_schema

routes = Routes("process_schema")


@routes.route("GET", "/process-schema.json", permission="public")
def get_process_schema() -> Reply:
    """The JSON Schema of a definition, for editors."""
    return process_schema()
