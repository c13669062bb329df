from flask import render_template

from stepwell_api.console.pages import PREFIX, Pages

pages = Pages("instances")


@pages.route("GET", f"{PREFIX}/instances", permission="read")
def index() -> str:
    return render_template("instances/index.html")
