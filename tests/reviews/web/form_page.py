"""A card's form, filled in by its labels and sent as a browser would send it."""

import re
from html.parser import HTMLParser


class FormPage(HTMLParser):
    def __init__(self, client, request, response):
        super().__init__()
        self.client, self.request, self.response = client, request, response
        self.values, self.ids, self.options = {}, {}, {}
        self._open, self._text, self._select, self._templates = {}, "", None, 0
        self.feed(response.text)

    @classmethod
    def of(cls, client, request, path=""):
        headers = {"HX-Request": "true", "HX-Target": "card"}
        return cls(client, request, client.get(f"/requests/{request['id']}{path}", headers=headers))

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self._templates += tag == "template"
        if tag in ("label", "textarea", "option"):
            self._open, self._text = attrs, ""
        elif tag == "select":
            self._select = attrs["name"]
        elif tag == "input" and (attrs.get("type") not in ("checkbox", "radio") or "checked" in attrs):
            value = attrs.get("value") or ""
            self._add(attrs["name"], value if attrs.get("type") == "hidden" else re.sub("[\r\n]", "", value))

    def handle_data(self, data):
        self._text += data

    def handle_endtag(self, tag):
        self._templates -= tag == "template"
        if self._templates:
            return
        if tag == "textarea":
            self._add(self._open["name"], self._text.removeprefix("\n"))
        elif tag == "label" and "for" in self._open:
            self.ids.setdefault(self._text.removesuffix(" required"), self._open["for"])
        elif tag == "option":
            self.options.setdefault(self._select, {})[self._text] = self._open["value"]
            if "selected" in self._open or self._select not in self.values:
                self.values[self._select] = [self._open["value"]]

    def _add(self, name, value):
        if not self._templates:
            self.values.setdefault(name, []).append(value)

    def fill(self, typed, control=""):
        for label, text in typed.items():
            name = self.ids[label] + control
            self.values[name] = [self.options[name][text] if name in self.options else text]
        return self

    def if_blank(self, picked):
        return self.fill(picked, "-blank")

    def send(self, path, **button):
        form = {name: [re.sub("\r\n|\r|\n", "\r\n", t) for t in texts] for name, texts in self.values.items()}
        url = f"/requests/{self.request['id']}/{path}"
        response = self.client.post(url, form | button, headers={"HX-Request": "true"})
        return FormPage(self.client, self.request, response)

    def answer(self):
        return self.send("decide", decision="answer")

    def approve_changes(self):
        checked = self.send("edit", go="check")
        assert checked.errors == []
        return checked.send("decide", decision="edit")

    @property
    def errors(self):
        return re.findall(r'class="errorlist"[^>]*>([^<]*)', self.response.text)
