from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations.reading import instance_uuid
from stepwell_engine.operations.replies import Reply
from stepwell_engine.operations.why import explain

routes = Routes("why")


@routes.route("GET", "/instances/<id>/why", permission="read")
def why(id: str) -> Reply:
    """Say what an instance and its descendants are waiting for."""
    return explain(services().engine, instance_uuid(id))
