"""Reading the `auth` and `tls` keys of a fetch action."""

from stepwell_schema.definition import keys
from stepwell_schema.definition.fields import Fields, read_fields
from stepwell_schema.definition.model import Auth
from stepwell_schema.expressions import Template


def read_auth(action: Fields) -> Auth | None:
    if (fields := _read_part(action, "auth", keys.AUTH)) is None:
        return None
    if len(fields.written) > 1 or fields.lacks(*keys.AUTH.keys):
        fields.problems.add("must have exactly one of `bearer`, `basic` and `oauth2`")
    for name in action.mapping("headers"):
        if name.lower() == "authorization":
            action.at("headers", name).add("cannot stand beside `auth`; keep one of the two")
    if oauth2 := _read_part(fields, "oauth2", keys.OAUTH2):
        return Auth("oauth2", _templates(oauth2))
    if basic := _read_part(fields, "basic", keys.BASIC):
        return Auth("basic", _templates(basic))
    if fields.text("bearer") == "":
        fields.at("bearer").add("must not be empty")
    return Auth("bearer", _templates(fields)) if "bearer" in fields.values else None


def read_tls(action: Fields) -> dict[str, Template]:
    if (fields := _read_part(action, "tls", keys.TLS)) is None:
        return {}
    for given, needed in (("cert", "key"), ("key", "cert")):
        if given in fields.written and fields.lacks(needed):
            fields.at(needed).add(f"is required beside `{given}`", rule="required")
    return _templates(fields)


def _read_part(holder: Fields, key: str, table: keys.Table) -> Fields | None:
    return read_fields(holder.values[key], table, holder.at(key)) if key in holder.values else None


def _templates(fields: Fields) -> dict[str, Template]:
    return {key: template for key in fields.values if (template := fields.template(key))}
