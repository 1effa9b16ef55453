"""Hiding secrets from people: in pages, the audit trail, notifications and logs."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from reviews.text import exact_json

MARKER = re.compile(r"\[masked:\d{1,9}\]")

_SECRET_WORDS = (
    r"pass(?:word|wd|phrase|code)|pwd|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|private|secret|signing|routing|encryption)[_-]?key"
)
_SECRET_NAME = re.compile(
    rf"(?:{_SECRET_WORDS}|(?:^|_)(?:pass|pin|otp|cvv|cvc|ssn|auth|card_number))s?(?:_(?:value|hash|\d+))?$"
)
_NOT_SECRET_NAME = re.compile(r"_tokens$|(?:page|next|cursor|continuation)_token$")

# The one group of each shape is the secret. No shape takes in shell syntax, so a mask cannot hide a
# command, and each is bounded or anchored, so the scan is linear.
_SHAPES = re.compile(
    "|".join(
        [
            rf"({MARKER.pattern})",  # a forged marker must not pass for one of ours
            r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n){0,4}"
            r"(?:[A-Z][\w-]{2,20}: [\w,.-]{1,80}(?:\s|\\n){1,4}){0,4}"
            r"([A-Za-z0-9+/=]{16,}(?:(?:\s|\\n){1,12}(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=(?:\s|\\n)*-----END)))*)",
            r"(?i:\bbearer) {1,4}((?=[\w.~+/-]{0,40}[\d_.-])[\w.~+/-]{8,}=*|[\w.~+/-]{16,}=*)",
            r"(?i:\bauthorization: {0,4}(?:basic|token|bearer)) {1,4}([\w.~+/-]{4,}=*)",
            r"://[^\s/:@]{0,128}:((?:[^\s/`$;|<>\"']|\$(?![({])){1,256})@",
            r"\b((?:sk|rk)[-_](?=[\w-]{0,60}[A-Z\d])[\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}"
            r"|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}|xapp-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
            r"|AIza[\w-]{30,}|whsec_[\w+/=]{16,}|(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}"
            r"|hitl_[0-9a-f]{48}|(?<!-)eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})",
            r"(?:hooks\.slack\.com/services|discord\.com/api/(?:v\d+/)?webhooks)/([\w/-]{16,})",
            rf"(?i:{_SECRET_WORDS})(?:=[\"']?|\": ?\"|': ?')([\w.~+/@!%*-]{{6,}}=*)(?![\w.~+/@!%*(\[-])",
        ]
    )
)

_SHORTEST_ECHO = 4  # shorter secrets would match ordinary words
_MOST_ECHOES = 64  # each costs a pass over every text


@lru_cache(maxsize=4096)
def _names_a_secret(key: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", key).lower()
    return bool(_SECRET_NAME.search(name)) and not _NOT_SECRET_NAME.search(name)


@lru_cache(maxsize=4096)
def _is_plain(key: str) -> bool:
    return not _SHAPES.search(key)


def is_secret_name(key: str) -> bool:
    return _names_a_secret(key[-64:])


def _maskable(value: Any) -> bool:
    return value is not None and value != "" and not isinstance(value, bool)


def _named_secrets(value: Any, secret: bool = False) -> Iterator[Any]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _named_secrets(item, secret or is_secret_name(key))
    elif isinstance(value, list):
        for item in value:
            yield from _named_secrets(item, secret)
    elif secret and _maskable(value):
        yield value


class Masker:
    """Swaps secrets for numbered markers, and back.

    A secret found in `sources` is masked wherever else it is echoed, such as in a summary. The same
    sources always give the same numbers, so an edit may move a marker and still mean the same value.
    """

    def __init__(self, *sources: Any) -> None:
        self._markers: dict[str, str] = {}
        self._secrets: dict[str, Any] = {}
        self._echoes: re.Pattern[str] | None = None
        for source in filter(None, sources):
            for secret in _named_secrets(source):
                self._marker(secret)
            self.value(source)
        texts = [
            text for text in map(_as_text, self._secrets.values()) if _SHORTEST_ECHO <= len(text) <= 4096
        ]
        if echoes := sorted(texts[:_MOST_ECHOES], key=len, reverse=True):
            self._echoes = re.compile("|".join(map(re.escape, echoes)))

    @property
    def found_secrets(self) -> bool:
        return bool(self._secrets)

    def _marker(self, secret: Any) -> str:
        marker = self._markers.setdefault(exact_json.dumps(secret), f"[masked:{len(self._markers) + 1}]")
        self._secrets[marker] = secret
        return marker

    def _without_echoes(self, text: str) -> str:
        return self._echoes.sub(lambda found: self._marker(found[0]), text) if self._echoes else text

    def text(self, text: str, *, echoes: bool = True) -> str:
        if not self._echoes and not _SHAPES.search(text):
            return text
        between = self._without_echoes if echoes else str
        parts, done = [], 0
        for found in _SHAPES.finditer(text):
            start, end = found.span(found.lastindex or 0)
            parts += [between(text[done:start]), self._marker(text[start:end])]
            done = end
        return "".join([*parts, between(text[done:])])

    def value(self, value: Any, *, secret: bool = False) -> Any:
        if isinstance(value, dict):
            return {
                self._key(key): self.value(item, secret=secret or is_secret_name(key))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.value(item, secret=secret) for item in value]
        if secret and _maskable(value):
            return self._marker(value)
        return self.text(value) if isinstance(value, str) else value

    def _key(self, key: str) -> str:
        """Echoes are left: a weak password such as "type" must not hide the key of that name."""
        return key if len(key) <= 64 and _is_plain(key) else self.text(key, echoes=False)

    def restore(self, value: Any) -> Any:
        """Put the real values back wherever an edit left a marker."""
        if isinstance(value, dict):
            return {self._restore_text(key): self.restore(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.restore(item) for item in value]
        if isinstance(value, str):
            return self._secrets[value] if value in self._secrets else self._restore_text(value)
        return value

    def _restore_text(self, text: str) -> str:
        return MARKER.sub(lambda found: _as_text(self._secrets.get(found[0], found[0])), text)


def _as_text(secret: Any) -> str:
    return secret if isinstance(secret, str) else exact_json.dumps(secret)


def mask(text: str) -> str:
    """For text that belongs to no request."""
    return Masker().text(text)
