"""The example request of an OpenAPI operation, as a command for a POSIX shell."""

import shlex
from typing import Any
from urllib.parse import quote, urlencode

from stepwell_api.console.formatting import json_text


def curl_command(
    method: str, address: str, path: str, operation: dict[str, Any], *, with_token: bool
) -> str:
    given: dict[str, dict[str, Any]] = {"path": {}, "query": {}, "header": {}}
    for parameter in operation["parameters"]:
        if "example" in parameter:
            given[parameter["in"]][parameter["name"]] = parameter["example"]
    url = address + path.format_map({k: quote(v, safe="") for k, v in given["path"].items()})
    if given["query"]:
        query = {k: str(v).lower() if isinstance(v, bool) else v for k, v in given["query"].items()}
        url += "?" + urlencode(query, doseq=True, safe=":")

    lines = [shlex.join(["curl", *(() if method == "GET" else ("-X", method)), url])]
    if with_token and operation["security"]:
        lines.append('-H "Authorization: Bearer $STEPWELL_TOKEN"')
    lines += [shlex.join(["-H", f"{name}: {value}"]) for name, value in given["header"].items()]
    for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
        lines.append(shlex.join(["-H", f"Content-Type: {media_type}"]))
        lines.append(shlex.join(["-d", json_text(body["example"])]))
    return " \\\n  ".join(lines)
