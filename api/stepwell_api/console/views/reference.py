from contextlib import suppress

from flask import current_app, render_template, request

from stepwell_api.availability import check_database
from stepwell_api.console.access import COOKIE, visitor
from stepwell_api.console.api_reference import arrange
from stepwell_api.console.pages import REFERENCE_PATH, Pages, server_origin
from stepwell_api.openapi.document import openapi_document
from stepwell_api.services import services
from stepwell_engine.errors import Unavailable
from stepwell_engine.operations import sessions

pages = Pages("reference")

API = "api"
"""The key under which the console's extensions hold the API's app."""

_PATIENCE_S = 2


@pages.route("GET", REFERENCE_PATH, permission="public")
def index() -> str:
    _find_session()
    document = openapi_document(current_app.extensions[API])
    address = server_origin().url
    reference = arrange(document, address=address, with_token=visitor().needs_token)
    return render_template("reference/index.html", document=document, reference=reference)


def _find_session() -> None:
    """Find out who is signed in, for the menu. The page is shown without a database too."""
    who, database = visitor(), services().engine.database
    if who.needs_token and COOKIE in request.cookies:
        with suppress(Unavailable):
            check_database(database, within_s=_PATIENCE_S)
            who.session = sessions.find(database, who.key)
