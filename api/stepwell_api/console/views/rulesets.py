from flask import render_template

from stepwell_api.console.pages import PREFIX, Pages

pages = Pages("rulesets")


@pages.route("GET", f"{PREFIX}/rulesets", permission="read")
def index() -> str:
    return render_template("rulesets/index.html")
