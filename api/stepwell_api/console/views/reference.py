from flask import render_template

from stepwell_api.console.pages import REFERENCE_PATH, Pages

pages = Pages("reference")

API = "api"
"""The key under which the console's extensions hold the API's app."""


@pages.route("GET", REFERENCE_PATH, permission="public")
def index() -> str:
    return render_template("reference/index.html")
