from flask import render_template

from stepwell_api.console.pages import PREFIX, Pages

pages = Pages("inbox")


@pages.route("GET", f"{PREFIX}/inbox", permission="worker")
def index() -> str:
    return render_template("inbox/index.html")


@pages.route("GET", f"{PREFIX}/inbox/<id>", permission="worker")
def show(id: str) -> str:
    return render_template("inbox/index.html")
