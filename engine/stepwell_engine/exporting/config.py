"""Which config values an export shows, and the stand-ins for the others."""

import re
from collections.abc import Iterator, Mapping

from stepwell_engine.exporting.stand_ins import TEXT, filled
from stepwell_engine.machine.declared import config_secrets
from stepwell_engine.machine.scrubbing import MASK
from stepwell_schema.config import ConfigError
from stepwell_schema.definition import Definition, Fetch
from stepwell_schema.schemas import Shape
from stepwell_schema.values import Json

_URL_WITH_LOGIN = re.compile(r"://[^/?#]*@")


def masked_config(
    definition: Definition, environ: Mapping[str, str], *, shows_values: bool
) -> dict[str, Json]:
    """Return the variables that the server sets, with a mask for each that must stay hidden.

    Text that goes into a header may be a key that nobody has marked, so it is hidden too.
    """
    config = definition.config
    if config is None or not isinstance(shape := config.schema.node, Shape):
        return {}
    try:
        values = config.resolve(environ)
    except ConfigError:
        return dict.fromkeys(sorted(shape.required), MASK)
    secret, unlogged = config_secrets(definition, environ), set(_sent_unlogged(definition))
    shown: dict[str, Json] = {}
    for name, value in values.items():
        is_default = value == shape.properties[name].default
        may_be_a_key = isinstance(value, str) and (
            bool(unlogged & {name, None}) or _URL_WITH_LOGIN.search(value)
        )
        if value is None or (is_default and shows_values and name not in secret):
            continue
        if name in secret or may_be_a_key:
            shown[name] = MASK
        elif shows_values:
            shown[name] = value
        elif shape.properties[name].default is None:
            shown[name] = MASK
    return shown


def filled_config(definition: Definition, masked: Mapping[str, Json], variant: int) -> Json:
    values = filled({**masked}, definition.config.schema if definition.config else None, variant)
    assert isinstance(values, dict)
    urls = [str(action.url.source) for action in _fetches(definition)]
    for name in (name for name, value in masked.items() if value == MASK):
        begins_url = re.compile(rf"\$[:{{] *config\.{name}\b").match
        if isinstance(values[name], str) and any(map(begins_url, urls)):
            values[name] = f"https://{TEXT}.invalid"
    return values


def _sent_unlogged(definition: Definition) -> Iterator[str | None]:
    """Yield the variables that go where no log shows them. None stands for all."""
    for action in _fetches(definition):
        auth = action.auth.values.values() if action.auth else ()
        for template in filter(None, (action.headers, action.query, *auth, *action.tls.values())):
            yield from (name for root, name in template.reads if root == "config")


def _fetches(definition: Definition) -> Iterator[Fetch]:
    actions = (task.action for task in definition.all_tasks.values())
    return (action for action in actions if isinstance(action, Fetch))
