from flask import render_template

from stepwell_api.console.pages import PREFIX, Pages

pages = Pages("starting")


@pages.route("GET", f"{PREFIX}/start", permission="operate")
def form() -> str:
    return render_template("inbox/index.html")
