from flask import Response
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from stepwell_api.routing import Routes
from stepwell_api.services import services

routes = Routes("metrics")


@routes.route("GET", "/metrics", permission="read")
@routes.route("GET", "/api/metrics", permission="read")
def metrics() -> Response:
    """The whole installation's metrics, in Prometheus's text format."""
    return Response(generate_latest(services().scraper), content_type=CONTENT_TYPE_PLAIN_0_0_4)
