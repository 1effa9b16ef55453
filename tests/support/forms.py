"""Sending a page's form as a browser would."""

from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms = []

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.forms.append((attrs.get("action", ""), {}))
        elif tag == "input" and ("checked" in attrs or attrs.get("type") not in ("checkbox", "radio")):
            self.forms[-1][1].setdefault(attrs.get("name"), []).append(attrs.get("value", ""))


def fields_of(page, action=""):
    """What the form with that `action` would send untouched."""
    parser = _Forms()
    parser.feed(page.text)
    return next(fields for target, fields in parser.forms if target == action)
