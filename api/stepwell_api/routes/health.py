from stepwell_api.availability import check_database
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import hold
from stepwell_engine.operations.replies import Reply

routes = Routes("health")

_PATIENCE_S = 2


@routes.route("GET", "/healthz", permission="public")
@routes.route("GET", "/api/healthz", permission="public")
def health() -> Reply:
    """Whether this server can reach its database."""
    if check_database(services().engine.database, within_s=_PATIENCE_S).on_hold:
        # Still a 200, since operators need this server to pause and cancel.
        return {"status": "restored", "reason": hold.EXPLANATION, "database": "postgres"}
    return {"status": "ok", "database": "postgres"}
