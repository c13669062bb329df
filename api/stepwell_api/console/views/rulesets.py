from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import asdict

from stepwell_api.console import rule_words
from stepwell_api.console.access import visitor
from stepwell_api.console.pages import PREFIX, Pages
from stepwell_api.console.rule_outline import outline
from stepwell_api.console.rule_trial import Trial, try_message, typed_trial
from stepwell_api.fields import PageQuery, take_page
from stepwell_api.routes.rulesets import RulesetQuery
from stepwell_api.routing import read_query
from stepwell_api.services import services
from stepwell_engine.operations import rulesets
from stepwell_engine.pages import MAX_PAGE_SIZE, PageRequest

pages = Pages("rulesets")


@pages.route("GET", f"{PREFIX}/rulesets", permission="read", scope="shared")
def index() -> str:
    found = rulesets.list_latest(services().engine, take_page(read_query(PageQuery())))
    return render_template("rulesets/index.html", rulesets=found.items, page=found.page)


@pages.route("GET", f"{PREFIX}/rulesets/<name>", permission="read", scope="shared")
def show(name: str) -> str:
    return _page(_read(name), Trial())


@pages.route("POST", f"{PREFIX}/rulesets/<name>", permission="operate", scope="shared")
def evaluate(name: str) -> ResponseReturnValue:
    ruleset = _read(name)
    if "show" in request.form:
        chosen = request.form.get("version", ruleset.version, type=int)
        if chosen == ruleset.version:
            return _page(ruleset, typed_trial(request.form))
        # A 307 sends the message on, so that the address names the version that is shown.
        return redirect(url_for("rulesets.evaluate", name=name, version=chosen), 307)
    trial = try_message(services().engine, ruleset, request.form)
    return _page(ruleset, trial), 400 if trial.faults else 200


@pages.unsent(evaluate)
def bring_back(name: str) -> str:
    return _page(_read(name), typed_trial(request.form))


def _read(name: str) -> rulesets.Ruleset:
    return rulesets.get_ruleset(services().engine, name, **read_query(RulesetQuery()))


def _page(ruleset: rulesets.Ruleset, trial: Trial) -> str:
    newest = PageRequest(limit=MAX_PAGE_SIZE, sort="name")
    listed = rulesets.list_rulesets(services().engine, newest, name=ruleset.name).items
    return render_template(
        "rulesets/show.html",
        ruleset=ruleset,
        source={
            key: value
            for key, value in asdict(ruleset).items()
            if key not in ("version", "created_at", "actor") and value is not None
        },
        versions=sorted({one.version for one in (ruleset, *listed)}, reverse=True),
        outline=outline(ruleset.rules),
        trial=trial,
        # The names are part of the ruleset, which takes `read` to see.
        names=rule_words.Names(ruleset.rules if visitor().may("read") else []),
        words=rule_words,
    )
