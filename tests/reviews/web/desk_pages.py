"""Reading the desk's pages without a browser."""

import html
import re

HTMX = {"HX-Request": "true", "HX-Target": "card"}


def card(desk, request):
    return desk.get(f"/requests/{request['id']}", headers=HTMX).text


def words(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup))


def rows(desk, **filters):
    return [ids.split() for ids in re.findall(r'data-ids="([^"]+)"', desk.get("/", filters).text)]
