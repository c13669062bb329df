from flask import render_template

from stepwell_api.console.pages import PREFIX, Pages

pages = Pages("processes")


@pages.route("GET", f"{PREFIX}/processes", permission="read")
def index() -> str:
    return render_template("processes/index.html")
