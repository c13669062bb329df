from flask import current_app, render_template

from stepwell_api.console.access import visitor
from stepwell_api.console.api_reference import arrange
from stepwell_api.console.pages import REFERENCE_PATH, Pages, server_origin
from stepwell_api.openapi.document import openapi_document

pages = Pages("reference")

API = "api"
"""The key under which the console's extensions hold the API's app."""


@pages.route("GET", REFERENCE_PATH, permission="public")
def index() -> str:
    document = openapi_document(current_app.extensions[API])
    address = server_origin().url
    reference = arrange(document, address=address, with_token=visitor().needs_token)
    return render_template("reference/index.html", document=document, reference=reference)
