"""A call's arguments on its card: under their titles, a mail as a mail, and with what differs marked."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from django.template.defaultfilters import pluralize
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from reviews.inspection.effects import Span
from reviews.inspection.languages import language_of
from reviews.models import Request
from reviews.text import exact_json
from reviews.text.changes import ABSENT, is_same
from reviews.text.differences import Stretch, aligned, changed_figures, figures_in
from reviews.text.masking.names import says_what_runs, words_of
from reviews.triage.arguments import Role, role_by_name
from reviews.web.desk import readable
from reviews.web.desk.drafts import from_html, mail, pictures, texts
from reviews.web.desk.drafts.formats import Formats, Place

_MOST_DRAFTS, _MOST_DRAWN = 20, 200_000  # on one card, and their characters in all
_SHORT = 80

_Rows = list[tuple[SafeString, SafeString]]  # each a label and its value


class KeyChange(NamedTuple):
    """A number or a recipient that differs."""

    label: str
    old: str
    new: str
    is_recipient: bool


class Layout:
    """Lays out one set of arguments. Where there is nothing to compare with, a value is its own old one."""

    def __init__(self, item: Request, marks: Sequence[Span] = ()) -> None:
        self._formats, self._marks = Formats(item), marks
        self._drafts_left, self._room = _MOST_DRAFTS, _MOST_DRAWN
        self._is_partial = self._folds = False
        self.has_draft = False
        self.key_changes: list[KeyChange] = []

    def whole(self, args: dict[str, Any], earlier: dict[str, Any] | None = None) -> SafeString:
        """All of them, with every difference from an earlier version marked."""
        earlier = args if earlier is None else earlier
        if readable.is_too_large_for_a_tree([args, {} if earlier is args else earlier]):
            return readable.difference(earlier, args) + readable.value(args)
        return self._object(self._formats.root, earlier, args)

    def changed(self, args: dict[str, Any], earlier: dict[str, Any]) -> SafeString:
        """Likewise, with those that are the same folded away."""
        self._folds = True
        return self.whole(args, earlier)

    def replacing(self, args: dict[str, Any], current: dict[str, Any]) -> SafeString:
        """`current` need not have every argument, and may have more."""
        self._is_partial = True
        return self.changed(args, current)

    def _value(self, place: Place, old: Any, new: Any, siblings: dict[str, Any]) -> SafeString:
        if isinstance(new, dict) and new and isinstance(old, dict):
            return self._object(place, old, new)
        if isinstance(new, list) and new and isinstance(old, list):
            rows = enumerate(self._items(place, old, new), 1)
            return readable.tree(rows, "tree list")
        if isinstance(new, str) and new:
            was_text = isinstance(old, str) or old is None or old is ABSENT
            if was_text and (shown := self._text(place, old if isinstance(old, str) else "", new, siblings)):
                return shown
        if is_same(old, new):
            return readable.node(new, place.name, siblings)
        self._note_key_change(place, *(_spelt(each) for each in (old, new)))
        was, now = (
            ""
            if side is ABSENT
            else format_html("<{0}>{1}</{0}>", tag, readable.node(side, place.name, siblings))
            for tag, side in (("del", old), ("ins", new))
        )
        return format_html('<span class="marked">{}{}{}</span>', was, " → " if was and now else "", now)

    def _items(self, place: Place, old: list[Any], new: list[Any]) -> Iterator[SafeString]:
        spelt = ([exact_json.dumps(each) for each in side] for side in (old, new))
        runs = [(slice(None), slice(None))] if old is new else aligned(*spelt)
        pairs = (pair for was, now in runs for pair in zip_longest(old[was], new[now], fillvalue=ABSENT))
        for index, (before, after) in enumerate(pairs):
            yield self._value(self._formats.inside(place, index), before, after, {})

    def _object(self, place: Place, old: dict[str, Any], new: dict[str, Any]) -> SafeString:
        gone = [] if self._is_partial else [name for name in old if name not in new]
        names = sorted([*new, *gone], key=lambda name: not (self._marks and self._is_code(place, name)))
        headers = mail.headers_among(names)
        pairs = readable.counterparts(new) if is_same(old, new) else {}
        has_changes = self._folds and any(not is_same(old.get(n, new[n]), new[n]) for n in new)
        parts: dict[str, _Rows] = {"head": [], "body": [], "rest": [], "same": []}
        for name in [*headers, *(each for each in names if each not in (*headers, *pairs.values()))]:
            inner, after = self._formats.inside(place, name), new.get(name, ABSENT)
            before = old.get(name, after if self._is_partial else ABSENT)
            if name in pairs:
                label = readable.text(f"{name} → {pairs[name]}")
                parts["rest"].append((label, readable.text_diff(after, new[pairs[name]])))
                continue
            label, part = self._row_label(inner), "rest"
            if name in headers:
                label, part = SafeString(headers[name]), "head"
            elif headers and mail.is_body(name) and isinstance(after, str):
                part = "body"
            elif has_changes and name in old and is_same(before, after) and not self._says_which(inner):
                part = "same"
            parts[part].append((label, self._value(inner, before, after, new)))
        self.has_draft |= bool(headers)
        return _mail(parts["head"], parts["body"]) + readable.tree(parts["rest"]) + _folded(parts["same"])

    def _is_code(self, place: Place, name: str) -> bool:
        return (*place.steps, name) == (self._formats.code_argument,)

    def _says_which(self, place: Place) -> bool:
        """What a call acts on, or runs, stays in view whatever the agent says of it."""
        last = "".join(words_of(place.name[-64:])[-1:])
        return bool(self._formats.code_argument) or last in ("id", "uuid", "to") or says_what_runs(place.name)

    def _row_label(self, place: Place) -> SafeString:
        """A title is the agent's word, so the real name stays beside one that says something else."""
        name, title = readable.text(place.name), self._formats.title(place)
        if not title:
            return name
        is_the_same = title.isascii() and words_of(title) == words_of(place.name)
        beside = "" if is_the_same else format_html(" <small>{}</small>", name)
        return format_html('<span class="title">{}</span>{}', readable.text(title), beside)

    def _text(self, place: Place, old: str, new: str, siblings: dict[str, Any]) -> SafeString | None:
        """None for a plain value."""
        kind = self._formats.of(place, new, siblings)
        if kind == "image":
            return self._picture(old, new)
        if kind in ("html", "markdown"):
            self._drafts_left -= 1
            self._room -= max(map(from_html.size_of, (old, new)))
            has_room = self._drafts_left >= 0 and self._room >= 0
            shown = texts.draft(kind, old, new) if has_room else texts.as_written(old, new)
            self.has_draft = True
        elif old == new:
            if self._marks and place.steps == (self._formats.code_argument,):
                return readable.block(new, "bash", self._marks)
            is_prose = kind == "text" and " " in new.strip() and not readable.is_long(new)
            return texts.prose(new, new).markup if is_prose else None
        elif self._formats.code_argument or language_of(place.name, new, siblings):
            shown = texts.Shown(readable.text_diff(old, new), old, new)
        elif len(old + new) > _SHORT and " " in new.strip() and not _is_recipient(place):
            shown = texts.prose(old, new)
        else:
            return None
        if old != new:
            self._add_key_changes(place, changed_figures(shown.old_text, shown.new_text))
        return shown.markup

    def _picture(self, old: str, new: str) -> SafeString | None:
        if not (shown := pictures.picture(new)):
            return None
        if old == new:
            return shown
        was = format_html("<del>{}</del> → ", pictures.picture(old) or readable.value(old)) if old else ""
        return format_html('<span class="marked">{}<ins>{}</ins></span>', was, shown)

    def _note_key_change(self, place: Place, old: str, new: str) -> None:
        if max(len(old), len(new)) > _SHORT and not _is_recipient(place):
            self._add_key_changes(place, changed_figures(old, new))
        elif _is_recipient(place) or figures_in(f"{old} {new}"):
            self._add_key_changes(place, [Stretch(old, new)])

    def _add_key_changes(self, place: Place, found: list[Stretch]) -> None:
        label = self._formats.label(place)
        self.key_changes += [KeyChange(label, *each, _is_recipient(place)) for each in found]


def _is_recipient(place: Place) -> bool:
    return role_by_name(place.node.name) is Role.RECIPIENT and not mail.is_body(place.name)


def _spelt(value: Any) -> str:
    return "" if value is ABSENT else value if isinstance(value, str) else exact_json.dumps(value)


def _mail(head: _Rows, bodies: _Rows) -> SafeString:
    if not head:
        return SafeString()
    body = bodies[0][1] if len(bodies) == 1 else readable.tree(bodies)
    return format_html('<div class="mail">{}{}</div>', readable.tree(head, "tree headers"), body)


def _folded(rows: _Rows) -> SafeString:
    if not rows:
        return SafeString()
    return format_html(
        '<details class="unchanged" data-aside><summary>{} unchanged field{}: {}</summary>{}</details>',
        len(rows),
        pluralize(len(rows)),
        format_html_join(", ", "{}", ((label,) for label, _ in rows)),
        readable.tree(rows),
    )
