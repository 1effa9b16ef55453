"""PowerShell's syntax tree, down to words and brackets.

tree-sitter's grammar for it rejects ordinary lines such as `git log --format=%h` and `npm run x -- --y`.
"""

import re
from dataclasses import dataclass, field

from reviews.inspection.effects import Span
from reviews.inspection.report import LimitReached

LONGEST_SCRIPT = 2_000_000
_MOST_TOKENS = 20_000
_DEEPEST = 30

# PowerShell takes typographic quotes and dashes for the plain ones.
_PLAIN = str.maketrans("\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u2013\u2014\u2015\r", "''''\"\"\"---\n")
_GAP = re.compile(r"(?:[^\S\n]+|`\n+|<#.*?#>|#[^\n]*)*", re.DOTALL)
_OPERATOR = re.compile(r"&&|\|\||[|;\n]")
_REDIRECTION = re.compile(r"[\d*]?>>?(?:&\d)?")
_BARE = re.compile(r"""(?:[^\s;|&(){}'"`$,>@]|@(?![({'"]))+|\$""")
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|((?:\w+:(?!:))?\w+|[?$^]))")
_SINGLE = re.compile(r"""@'[^\S\n]*\n(?:(.*?)\n)??'@|'((?:[^']++|'')*+)'""", re.DOTALL)
_DOUBLE = re.compile(r'@"[^\S\n]*\n|"')
_IN_DOUBLE = re.compile(r'[^`$"\n]+|.', re.DOTALL)
_OPENING = re.compile(r"[$@]?\(|@?\{")
_ESCAPES = {"n": "\n", "t": "\t", "r": "", "0": ""}


class Invalid(Exception):
    pass


@dataclass(frozen=True)
class Text:
    text: str
    is_quoted: bool = False


@dataclass(frozen=True)
class Variable:
    name: str  # in lower case
    is_quoted: bool = False


@dataclass(frozen=True)
class Group:
    bracket: str  # "(", "$(", "@(", "{" or "@{"
    script: "Script"


Word = list[Text | Variable | Group]


@dataclass
class Element:
    """A command or an expression."""

    words: list[Word] = field(default_factory=list)
    outputs: list[tuple[str, Word]] = field(default_factory=list)  # redirections
    span: Span = (0, 0)


@dataclass
class Pipeline:
    elements: list[Element]
    may_be_skipped: bool = False  # it follows `&&` or `||`


Script = list[Pipeline]


def parse(text: str) -> Script:
    """Raises Invalid."""
    if len(text) > LONGEST_SCRIPT:
        raise LimitReached("It is too long to read")
    return _Parser(text.translate(_PLAIN)).script("", 0)


def is_valid(text: str) -> bool:
    try:
        return parse(text) is not None
    except Invalid:
        return False


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at, self._tokens = text, 0, 0

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at, self._tokens = found.end(), self._tokens + 1
        if self._tokens > _MOST_TOKENS:
            raise LimitReached("It has too many parts to read")
        return found

    def _next(self) -> str:
        return self._text[self._at : self._at + 1]

    def script(self, closing: str, depth: int) -> Script:
        if depth > _DEEPEST:
            raise LimitReached("It is nested too deeply to read")
        script: Script = []
        before = ";"
        while True:
            element = self._element(depth)
            if element.words and before == "|" and script:
                script[-1].elements.append(element)
            elif element.words:
                script.append(Pipeline([element], before in ("&&", "||")))
            if not (operator := self._take(_OPERATOR)):
                break
            before = before if operator[0] == "\n" and not element.words else operator[0]
        if self._next() != closing:
            raise Invalid
        self._at += len(closing)
        return script

    def _element(self, depth: int) -> Element:
        self._take(_GAP)
        element, start = Element(), self._at
        while self._next() not in ("", ")", "}") and not _OPERATOR.match(self._text, self._at):
            if redirection := self._take(_REDIRECTION):
                self._take(_GAP)
                element.outputs += [] if "&" in redirection[0] else [(redirection[0], self._word(depth))]
            elif self._text.startswith("<<", self._at):  # bash's here-document
                raise Invalid
            elif self._next() in ",&":
                self._at += 1
                if (
                    self._text[self._at - 1] == "&"
                    and element.words
                    and not _ends_assignment(element.words[-1])
                ):
                    self._text = f"{self._text[: self._at - 1]};{self._text[self._at :]}"  # in the background
                    self._at -= 1
                    break
                element.words.append([Text(self._text[self._at - 1])])
            else:
                element.words.append(self._word(depth))
            element.span = start, self._at
            self._take(_GAP)
        return element

    def _word(self, depth: int) -> Word:
        word: Word = []
        while part := self._part(depth):
            word += part
            last = part[-1]
            if isinstance(last, Group) and last.bracket == "{" and self._next() != ".":
                break
            if self._next() == "{" and not (
                isinstance(last, Text) and last.text.endswith((".ForEach", ".Where"))
            ):
                break
        if not word:
            raise Invalid
        return word

    def _part(self, depth: int) -> Word:
        if single := self._take(_SINGLE):
            return [Text(single[1] or (single[2] or "").replace("''", "'"), is_quoted=True)]
        if double := self._take(_DOUBLE):
            return self._in_double_quotes('"' if double[0] == '"' else '\n"@', depth)
        if opening := self._take(_OPENING):
            return [Group(opening[0], self.script(")" if "(" in opening[0] else "}", depth + 1))]
        if variable := self._take(_VARIABLE):
            return [Variable((variable[1] or variable[2] or "").lower())]
        if self._next() == "`" and self._text[self._at + 1 : self._at + 2] not in ("", "\n"):
            self._at += 2
            return [Text(self._text[self._at - 1])]
        bare = self._take(_BARE)
        return [Text(bare[0])] if bare else []

    def _in_double_quotes(self, closing: str, depth: int) -> Word:
        word: Word = [Text("", is_quoted=True)]
        self._at -= closing != '"'  # an empty here-string's line break is also its end's
        while not self._text.startswith(closing, self._at) or self._text.startswith('""', self._at):
            if self._text.startswith("$(", self._at):
                word += self._part(depth)
            elif variable := self._take(_VARIABLE):
                word.append(Variable((variable[1] or variable[2] or "").lower(), is_quoted=True))
            elif self._next() == "`" or (closing == '"' and self._next() == '"'):
                escaped, self._at = self._text[self._at + 1 : self._at + 2], self._at + 2
                word.append(Text(_ESCAPES.get(escaped, escaped), is_quoted=True))
            elif plain := _IN_DOUBLE.match(self._text, self._at):
                self._at = plain.end()
                word.append(Text(plain[0], is_quoted=True))
            else:
                raise Invalid
        self._at += len(closing)
        return [*word, Text("", is_quoted=True)]


def _ends_assignment(word: Word) -> bool:
    last = word[-1]
    return isinstance(last, Text) and not last.is_quoted and last.text.lower().endswith(("=", "return"))
