"""Swapping secrets for numbered markers, and back."""

import operator
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from reviews.text import exact_json
from reviews.text.masking import file_values, lookalikes, names
from reviews.text.masking.finding import Span, secret_spans
from reviews.text.masking.shapes import MARKER
from reviews.text.masking.written import written_values

_SHORTEST_ECHO = 4  # shorter secrets would match ordinary words
_MOST_ECHOES = 256  # each costs a pass over every text
_LONGEST_COMMAND = 500  # words; a longer list is data
_MAY_HOLD_TEXT = (str, dict, list)
_PAIR_VALUES = frozenset(("value", "values", "text", "parametervalue"))


@dataclass(frozen=True)
class Written:
    """What inspection found a command or a patch to put into credentials files."""

    argument: str  # which spells it out
    texts: Collection[tuple[str, str]]  # each with its file's path first
    words: Collection[str]  # of the commands that do more than print: no value's mask covers one


@dataclass(frozen=True)
class Visible:
    """What inspection found a call to act on, which an agent must not be able to hide."""

    names: Collection[str] = ()  # of programs and changed files: no mask covers one
    targets: str = ""  # of its effects, run together: an echo of a secret is shown if it lies in one
    written: Written | None = None  # of this, all but the values


NOTHING = Visible()


@dataclass(slots=True)
class _Place:
    """Where a value stands. One is made for each value, and a frozen one takes far longer to make."""

    name: str = ""
    is_secret: bool = False
    is_decided_on: bool = False
    visible: Visible = NOTHING
    file: str = ""  # the credentials file whose text it is


class Masker:
    """Knows the secrets of one request, each under its marker.

    A secret is masked where a name or a shape gives it away, and also where it is repeated: its echoes. In
    what a person decides on, an echo is masked only where that cannot hide a command, a path or a recipient.
    A plain value of a credentials file, such as `true`, has no echoes.
    """

    def __init__(self, secrets: Iterable[Any] = (), unechoed: Iterable[int] = ()) -> None:
        self.secrets: list[Any] = []
        self.unechoed = set(unechoed)  # by their markers' numbers
        self.typed_as_secret: Collection[str] = ()  # what a person put into a form's password fields
        self._numbers: dict[str | tuple[str], int] = {}
        self._by_marker: dict[str, Any] = {}
        self._echoes: dict[str, Any] = {}
        self._scanned: dict[str, list[Span]] = {}
        self._file_values: dict[tuple[str, str], list[Span]] = {}
        for number, secret in enumerate(secrets, 1):
            self._marker(secret, echoes=number not in self.unechoed)

    def learn(self, value: Any, *, visible: Visible = NOTHING) -> None:
        """Take in the value's secrets, so that echoes are masked also in what comes before it."""
        self._mask(value, _Place(visible=visible), echoes=False)

    def text(self, text: str) -> str:
        return self._mask_text(text, _Place(), echoes=True)

    def value(self, value: Any) -> Any:
        """Mask background: a summary, a context, a comment. Returns the value itself if nothing is hidden."""
        return self._mask(value, _Place(), echoes=True)

    def mask_arguments(self, value: Any, *, visible: Visible = NOTHING) -> Any:
        """Mask what a person decides on."""
        return self._mask(value, _Place(is_decided_on=True, visible=visible), echoes=True)

    def restore(self, edited: Any, shown: Any = None, real: Any = None) -> Any:
        """Put the real values back where an edit left markers. What is still as `shown` is `real` again."""
        if isinstance(edited, dict):
            known = zip(shown.items(), real.items(), strict=True) if isinstance(shown, dict) else ()
            before = {key: (item, real_member) for (key, item), real_member in known}
            restored = {}
            for key, item in edited.items():
                shown_item, (real_key, real_item) = before.get(key) or (None, (self._restore_text(key), None))
                restored[real_key] = self.restore(item, shown_item, real_item)
            return restored
        if isinstance(edited, list):
            pairs = list(zip(shown, real, strict=True)) if isinstance(shown, list) else []
            return [
                self.restore(item, *pair)
                for item, pair in zip(edited, pairs + [()] * len(edited), strict=False)
            ]
        if not isinstance(edited, str):
            return edited
        if edited == shown:
            return real
        return self._by_marker[edited] if edited in self._by_marker else self._restore_text(edited)

    def span_in(self, shown: str, span: Span) -> Span:
        """Where a stretch of a real text lies in that text as it is `shown`."""
        (start, end), shift = span, 0
        for found in MARKER.finditer(shown):
            grows = len(found[0]) - len(_as_text(self._by_marker.get(found[0], found[0])))
            real_start = found.start() - shift
            if real_start >= span[1]:
                break
            start, end, shift = start + grows * (real_start < span[0]), end + grows, shift + grows
        return start, end

    def _restore_text(self, text: str) -> str:
        return MARKER.sub(lambda found: _as_text(self._by_marker.get(found[0], found[0])), text)

    def _marker(self, secret: Any, *, echoes: bool = True) -> str:
        key = secret if isinstance(secret, str) else (exact_json.dumps(secret),)
        number = self._numbers.setdefault(key, len(self.secrets) + 1)
        marker = f"[masked:{number}]"
        if number > len(self.secrets):
            self.secrets.append(secret)
            self._by_marker[marker] = secret
            self.unechoed.add(number)
        if echoes and number in self.unechoed:
            self.unechoed.remove(number)
            text = _as_text(secret)
            fits = _SHORTEST_ECHO <= len(text) <= 4096 and len(self._echoes) < _MOST_ECHOES
            if fits and not lookalikes.is_place(text) and not lookalikes.is_command(text):
                self._echoes.setdefault(text, secret)
        return marker

    def _marker_of_value(self, value: str) -> str:
        """Half of the echoes are kept for the secrets that a name or a shape gives away."""
        may_echo = value not in self._numbers and len(self._echoes) < _MOST_ECHOES // 2
        return self._marker(value, echoes=may_echo and lookalikes.is_distinctive(value[:4096]))

    def _mask(self, value: Any, place: _Place, *, echoes: bool) -> Any:
        if isinstance(value, dict):
            return self._mask_members(value, place, echoes=echoes)
        if isinstance(value, list):
            return self._mask_items(value, place, echoes=echoes)
        if (place.is_secret and _can_be_secret(value, place.name)) or (
            isinstance(value, str) and value in self.typed_as_secret
        ):
            return self._marker(value)
        return self._mask_text(value, place, echoes=echoes) if isinstance(value, str) else value

    def _mask_members(self, members: dict[str, Any], place: _Place, *, echoes: bool) -> dict[str, Any]:
        is_labelled_secret = _is_labelled_secret(members)
        masked, changed, file = {}, False, place.file or file_values.file_named_in(members)
        for key, item in members.items():
            is_secret = (
                names.is_secret_name(key)
                or (place.is_secret and not _must_show(key))
                or (is_labelled_secret and key.lower() in _PAIR_VALUES)
                or (
                    isinstance(item, str)
                    and 8 <= len(item) < 512
                    and names.hints_at_a_secret(key)
                    and lookalikes.looks_made_up(item)
                )
            )
            # Echoes stay in keys: a weak password such as "type" must not hide the key of that name.
            shown_key = self._mask_text(key, place, echoes=False)
            shown = item
            if is_secret or isinstance(item, _MAY_HOLD_TEXT):
                of_file = file if key in file_values.TEXT_ARGUMENTS else ""
                inner = _Place(key, is_secret, place.is_decided_on, place.visible, of_file)
                shown = self._mask(item, inner, echoes=echoes)
            masked[shown_key] = shown
            changed = changed or shown is not item or shown_key is not key
        return masked if changed else members

    def _mask_items(self, items: list[Any], place: _Place, *, echoes: bool) -> list[Any]:
        in_command = {} if place.is_secret else _spans_in_words(items)
        is_pairs = len(items) % 2 == 0 and len(items) <= _LONGEST_COMMAND
        masked = []
        for index, item in enumerate(items):
            if index in in_command:
                masked.append(self._mask_text(item, place, echoes=echoes, spans=in_command[index]))
            elif (
                index % 2
                and is_pairs
                and _is_value_of_a_secret(items[index - 1], item, is_alone=len(items) == 2)
            ):
                masked.append(self._mask(item, replace(place, is_secret=True), echoes=echoes))
            else:
                masked.append(self._mask(item, place, echoes=echoes))
        return items if all(map(operator.is_, masked, items)) else masked

    def _mask_text(self, text: str, place: _Place, *, echoes: bool, spans: list[Span] | None = None) -> str:
        if spans is None:
            if text not in self._scanned:
                self._scanned[text] = secret_spans(text)
            spans = self._scanned[text]
        values = self._values_in(text, place) if place.file or place.visible.written else []
        if not spans and not values and not (echoes and self._echoes):
            return text
        spans = [span for span in spans if not _covers_visible(text[slice(*span)], place.visible.names)]
        found, secret_ones, done = {}, set(spans), 0
        for start, end in sorted(spans + values, key=lambda span: (span[0], -span[1])):
            if (start, end) in secret_ones:
                found[start, end] = self._marker(text[start:end])
            elif end > done:
                found[start, end] = self._marker_of_value(text[start:end])
            done = max(done, end)
        if echoes and self._echoes:
            found = dict(self._echoes_in(text, place)) | found
        parts, done = [], 0
        for (start, end), marker in sorted(found.items(), key=lambda item: (item[0][0], -item[0][1])):
            if end > done:
                rest = marker if start >= done else self._marker_of_value(text[done:end])
                parts += [text[done:start], rest]
                done = end
        return "".join([*parts, text[done:]]) if parts else text

    def _values_in(self, text: str, place: _Place) -> list[Span]:
        """Where the text holds the values of credentials files."""
        written = place.visible.written
        if not place.file and not (written and place.name == written.argument):
            return []
        if (text, place.file) not in self._file_values:
            if written and not place.file:
                spans, in_doubt = written_values(text, written.texts)
                for value in filter(lookalikes.is_distinctive, in_doubt):
                    self._marker_of_value(value)
            else:
                spans = file_values.value_spans(place.file, text)
            shown = {*place.visible.names, *(written.words if written else ())}
            spans = [span for span in spans if not _covers_visible(text[slice(*span)], shown)]
            self._file_values[text, place.file] = spans
        return self._file_values[text, place.file]

    def _echoes_in(self, text: str, place: _Place) -> Iterator[tuple[Span, str]]:
        for echo in [echo for echo in self._echoes if echo in text]:
            if place.is_decided_on and not _may_hide(echo, text, place):
                continue
            # A number that is echoed as a whole text needs its own marker, to come back as text.
            marker = self._marker(text if text == echo else self._echoes[echo])
            is_distinctive = lookalikes.is_distinctive(echo)
            for found in re.finditer(re.escape(echo), text):
                before, after = (
                    text[max(found.start() - 40, 0) : found.start()],
                    text[found.end() : found.end() + 2],
                )
                if not is_distinctive and (before[-1:].isalnum() or after[:1].isalnum()):
                    continue
                if not place.is_decided_on or not _is_part_of_something(echo, before, after, place):
                    yield found.span(), marker


def _as_text(secret: Any) -> str:
    return secret if isinstance(secret, str) else exact_json.dumps(secret)


def _can_be_secret(value: Any, name: str) -> bool:
    if isinstance(value, str):  # `pwd` and `private_key` often hold a path
        path = f"./{value}" if name.lower() == "pwd" and "/" in value else value
        is_path = "pass" not in name.lower() and len(value) < 1024 and lookalikes.is_path(path)
        return bool(value) and not (
            is_path or lookalikes.is_command_line(value) or lookalikes.is_stand_in(value)
        )
    return value is not None and not isinstance(value, bool)


def _must_show(name: str) -> bool:
    return name.lower() != "code" and (names.says_where(name) or names.says_what_runs(name) or name == "url")


def _is_labelled_secret(members: dict[str, Any]) -> bool:
    """Whether one member calls another a secret, as in `{"name": "API_TOKEN", "value": ...}`."""
    return not _PAIR_VALUES.isdisjoint(map(str.lower, members)) and any(
        isinstance(item, str)
        and key.lower() not in _PAIR_VALUES
        and len(item) < 80
        and _labels_a_secret(item)
        for key, item in members.items()
    )


def _labels_a_secret(label: str) -> bool:
    return names.is_secret_name(re.sub(r"(?i)\W*(?:field|input|box)?\W*$", "", label))


def _is_value_of_a_secret(name: Any, item: Any, *, is_alone: bool) -> bool:
    """Whether two neighbours in a list are a secret's name and its value. `["password", "email"]` are not."""
    if not (isinstance(name, str) and isinstance(item, str) and names.is_secret_name(name)):
        return False
    is_a_name = not is_alone or names.is_secret_name(item) or names.says_where(item)
    return bool(re.fullmatch(r"\w[\w-]{1,63}", name)) and (lookalikes.is_distinctive(item) or not is_a_name)


def _spans_in_words(items: list[Any]) -> dict[int, list[Span]]:
    """The secrets that show only when the items are read as a command, as after `--password`."""
    if not 1 < len(items) <= _LONGEST_COMMAND:
        return {}
    initials = [item[:1] for item in items if isinstance(item, str)]
    if "-" not in initials or len(initials) < len(items) or sum(map(len, items)) > 100_000:
        return {}
    # Spaces and quotes are part of a word here, so each word is read as a run of plain characters.
    plain = [
        re.sub(r"[\s;|&<>()\"']", "_", item) if not lookalikes.is_command(item) else "" for item in items
    ]
    spans, found, offset = secret_spans(" ".join(plain)), {}, 0
    for index, word in enumerate(plain):
        own = [(start - offset, len(word)) for start, _ in spans if offset <= start < offset + len(word)]
        if own and not secret_spans(items[index]):
            found[index] = own[:1]
        offset += len(word) + 1
    return found


def _covers_visible(secret: str, words: Collection[str]) -> bool:
    return bool(words) and any(word in words for word in (secret, *lookalikes.SHELL_SYNTAX.split(secret)))


def _may_hide(echo: str, text: str, place: _Place) -> bool:
    """Whether an echo in what is decided on is surely the secret, and not what the call acts on."""
    if names.says_where(place.name) or echo in place.visible.targets:
        return False
    if lookalikes.is_distinctive(echo):
        return True
    if any(map(str.isdigit, echo)) and " " not in echo:
        return not place.name or names.is_prose(place.name)
    may_be_typed_in = echo == text and place.name == "text"  # by a tool that drives a terminal
    return names.is_prose(place.name) and " " not in echo and not may_be_typed_in


def _is_part_of_something(echo: str, before: str, after: str, place: _Place) -> bool:
    """Whether the echo is a piece of a path, a host or a mail address, or the program of a command."""
    if names.says_what_runs(place.name) and before.rstrip(" \t")[-1:] in ("", ";", "|", "&", "(", "\n"):
        return True
    if before.endswith(("@", "//")) or (after.startswith("@") and not before.endswith(":")):
        return True
    in_path = before.endswith(("/", "\\")) or after.startswith(("/", "\\")) or re.match(r"\.\w", after)
    return bool(in_path) and not lookalikes.is_random(echo)


def mask(text: str) -> str:
    """Mask text that belongs to no request."""
    return Masker().text(text)
