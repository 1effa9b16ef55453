"""What the names and expressions of a piece of Python stand for, as far as its text tells."""

import ast
import posixpath
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice, product
from math import prod

from reviews.inspection import unknowns
from reviews.inspection.python.bindings import MOST_VALUES, Bindings, Value, finds_files

_JOINING = ("pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath", "os.path.join")
_KEEPING = ("os.path.expanduser", "os.path.abspath", "os.path.realpath", "os.fspath", "str")
_DEEPEST = 12
_UNKNOWN = [unknowns.VARIABLE]


def _folder_of(path: str) -> str:
    return posixpath.dirname(path) or "." if unknowns.is_known(path) else unknowns.VARIABLE


def _parent_of(path: str) -> str:
    return unknowns.VARIABLE if unknowns.can_be_anything(path) else posixpath.normpath(f"{path}/..")


def _found_by_pathlib(folder: str, anywhere: str, pattern: str) -> str:
    """Its `*` takes in dotfiles too, which at the top of a project or a home are credentials and hooks."""
    is_everything = folder.rstrip("/") in (".", "~") and not pattern.strip("*/")
    return posixpath.join(folder, anywhere, ".*" if is_everything else pattern)


class Values:
    def __init__(self, nodes: list[ast.AST], file: str, arguments: list[str]) -> None:
        self._file = file or unknowns.VARIABLE
        self._steps_left = 100_000
        self.imported: dict[str, str] = {}
        self.rebound: set[str] = set()  # imported under one name as two things
        self._bound = Bindings(nodes).of
        self._choices: dict[Value, list[str]] | None = None
        self._chosen: dict[Value, str] = {}
        for node in nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                if isinstance(node, ast.ImportFrom):
                    self._import(alias.asname or alias.name, f"{node.module or ''}.{alias.name}")
                else:
                    top = alias.name.partition(".")[0]
                    self._import(alias.asname or top, alias.name if alias.asname else top)
        read = {
            node.value for node in nodes if isinstance(node, ast.Subscript) and type(node.ctx) is ast.Load
        }
        is_intact = arguments and all(node in read for node in nodes if self.dotted(node) == "sys.argv")
        self._arguments = arguments if is_intact else []

    def _import(self, name: str, meaning: str) -> None:
        if self.imported.setdefault(name, meaning) != meaning:
            self.rebound.add(name)

    def dotted(self, node: ast.AST) -> str:
        """Such as `os.path.join`, whatever it was imported as; a bare name for a built-in; else empty."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted(node.value)
            return f"{owner}.{node.attr}" if owner.partition(".")[0] in self._modules else ""
        return self.imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    @cached_property
    def _modules(self) -> set[str]:
        return {meaning.partition(".")[0] for meaning in self.imported.values()}

    def in_every_way(self, judge: Callable[[], bool]) -> bool:
        """Call `judge` once for each combination of the values that `text` could give it."""
        choices: dict[Value, list[str]] = {}
        self._choices = choices
        is_judged = judge()
        self._choices = None
        fits = prod(map(len, choices.values())) <= MOST_VALUES
        others = islice(product(*choices.values()), 1, None) if fits else [_UNKNOWN * len(choices)]
        for texts in others if is_judged else ():
            self._chosen = dict(zip(choices, texts, strict=True))
            judge()
        self._chosen = {}
        return is_judged

    def text(self, node: Value) -> str:
        """The text or path that it is, with stand-ins for what cannot be told."""
        if node in self._chosen:
            return self._chosen[node]
        texts = self.texts(node)
        if len(texts) > 1:
            if self._choices is None:
                return unknowns.VARIABLE
            self._choices[node] = texts
        return texts[0]

    def texts(self, node: Value, depth: int = 0) -> list[str]:
        """Each that it can be."""

        def of(make: Callable[..., str], *parts: Value) -> list[str]:
            found = [self.texts(part, depth + 1) for part in parts]
            if prod(map(len, found)) > MOST_VALUES:
                return _UNKNOWN
            return list(dict.fromkeys(make(*(text[:4097] for text in each)) for each in product(*found)))

        def joined(*texts: str) -> str:
            return "".join(texts)

        self._steps_left -= 1
        match node if depth < _DEEPEST and self._steps_left > 0 else None:
            case ast.Constant(value=str() as value):
                return [value]
            case ast.Name(id="__file__"):
                return [self._file]
            case ast.Name(id=name) if 0 < len(self._bound[name]) <= MOST_VALUES:
                found = dict.fromkeys(text for each in self._bound[name] for text in of(str, each))
                return list(found) if len(found) <= MOST_VALUES else _UNKNOWN
            case ast.Attribute(value=owner, attr="parent"):
                return of(_parent_of, owner)
            case ast.Subscript(value=owner, slice=ast.Constant(value=int() as place)) if (
                place and self.dotted(owner) == "sys.argv"
            ):
                return self._arguments[place - 1 : place] or _UNKNOWN
            case ast.FormattedValue(value=value):
                return of(str, value)
            case ast.JoinedStr(values=parts) if depth < 4:
                return of(joined, *parts)
            case ast.BinOp(left=left, op=ast.Add() | ast.Div() as sign, right=right) if depth < 6:
                return of(joined if isinstance(sign, ast.Add) else posixpath.join, left, right)
            case ast.Call() as call if depth < 8 and (known := self._as_a_path(call)):
                return of(known[0], *known[1])
        return _UNKNOWN

    def _as_a_path(self, call: ast.Call) -> tuple[Callable[..., str], Sequence[Value]] | None:
        """How its result is made, and of which parts."""
        name, arguments, function = self.dotted(call.func), call.args, call.func
        if name in _JOINING or name in _KEEPING:
            return posixpath.join, arguments[:8] or [ast.Constant(".")]
        if name in ("glob.glob", "glob.iglob", "os.path.dirname") and arguments:
            is_plain = all(each.arg == "recursive" for each in call.keywords)
            return (_folder_of if name == "os.path.dirname" else str, arguments[:1]) if is_plain else None
        if name in ("pathlib.Path.home", "pathlib.Path.cwd", "os.getcwd"):
            return str, [ast.Constant("~" if name.endswith("home") else ".")]
        if not isinstance(function, ast.Attribute):
            return None
        if finds_files(call):
            anywhere = ast.Constant("**" * (function.attr == "rglob"))
            return _found_by_pathlib, [function.value, anywhere, *(arguments[:1] or [ast.Constant("*")])]
        return (str, [function.value]) if function.attr in ("expanduser", "resolve", "absolute") else None
