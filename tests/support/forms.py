"""A page's forms, as a browser would send them."""

from html.parser import HTMLParser


class PageForm:
    def __init__(self, action):
        self.action, self.fields = action, {}

    def send(self, visit, changes=None):
        return visit.post(self.action, data=self.fields | (changes or {}))


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._textarea = [], None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append(PageForm(given["action"]))
        elif tag == "textarea":
            self._textarea = given["name"]
        elif tag == "input" and (
            given.get("type") not in ("radio", "checkbox") or "checked" in given
        ):
            self.forms[-1].fields[given["name"]] = given.get("value", "")

    def handle_data(self, data):
        if self._textarea:
            self.forms[-1].fields[self._textarea] = data.removeprefix("\n")
            self._textarea = None


def form_with(html, name, value=None):
    """The first form that has this field."""
    reader = _Reader()
    reader.feed(html)
    return next(f for f in reader.forms if name in f.fields and value in (None, f.fields[name]))
