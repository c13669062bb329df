"""Short ways to write definitions for `stepwell explore`, and the ones with planted faults."""

import json
import re
from pathlib import Path
from textwrap import dedent

from stepwell.documents import read_file

WORDS = {
    "CHARGE": "ONCE, on_error: [{code: UNKNOWN, RAISE}]",
    "ONCE": "only_once: true, CALL",
    "UNDO": "undo: {CALL}",
    "CALL": "action: ACTION",
    "ACTION": "{type: fetch, url: URL}",
    "URL": '"https://shop.invalid"',
    "UNKNOWN": "[http.timeout, http.disconnected, only_once.interrupted]",
    "RAISE": "raise: {code: stop, message: It stops}",
}
PLANTED = read_file(Path(__file__).with_name("planted.yaml"))[0].value


def write(folder, text, **keys):
    """Write definitions, of which the first is `p`. Return them, or a test file with these keys."""
    text = dedent(text)
    for word, meaning in WORDS.items():
        text = text.replace(word, meaning)
    file = folder / "p.yaml"
    file.write_text(f"name: p\n{text}", encoding="utf-8")
    if keys:
        file = folder / "p.test.yaml"
        file.write_text(json.dumps({"definitions": ["p.yaml"], **keys}))
    return file


def write_planted(folder, name, *, mended=False):
    def chosen(text):
        return re.sub(r"«(.*?)¦(.*?)»", lambda both: both[1 + mended], text)

    case = PLANTED[name]
    keys = {"always": chosen(case["always"])} if "always" in case else {}
    return write(folder, chosen(case["text"]), **keys)


def named(findings):
    """Each as its kind and its task, which has its process before it unless that is `p`."""
    return [
        f"{one.kind} {one.process}.{one.task or ''}".replace(" p.", " ").strip() for one in findings
    ]
