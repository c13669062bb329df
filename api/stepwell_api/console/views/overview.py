from flask import render_template

from stepwell_api.console.pages import Pages

pages = Pages("overview")


@pages.route("GET", "/", permission="read")
def index() -> str:
    return render_template("overview/index.html")
