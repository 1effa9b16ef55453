"""The expressions that each name of a piece of Python can hold. Scopes and order are not followed."""

import ast
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest

MOST_VALUES = 100

Value = ast.expr | None  # None where the text does not tell


def finds_files(node: ast.expr) -> bool:
    """A loop over it gives each path that a glob stands for."""
    method = node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else ""
    return method in ("glob", "iglob", "rglob", "iterdir")


def _has_stars(nodes: Sequence[ast.expr]) -> bool:
    return any(isinstance(each, ast.Starred) for each in nodes)


def _only_looks_into(node: ast.AST) -> Sequence[ast.expr]:
    match node:
        case ast.For(iter=part) | ast.comprehension(iter=part) | ast.Attribute(value=part, attr="items"):
            return [part]
        case ast.Call(func=ast.Name(id="len" | "print" | "sorted" | "list" | "reversed")):
            return node.args
    return [node.left, node.right] if isinstance(node, ast.BinOp) else []


class Bindings:
    def __init__(self, nodes: list[ast.AST]) -> None:
        """`nodes` has the module first, and outer nodes before inner ones."""
        self.of: defaultdict[str, list[Value]] = defaultdict(list)
        self._uses = Counter(node.id for node in nodes if isinstance(node, ast.Name))
        self._uses.update(node.arg for node in nodes if isinstance(node, ast.arg))
        looked_into = (part for node in nodes for part in _only_looks_into(node))
        self._harmless_uses = Counter(part.id for part in looked_into if isinstance(part, ast.Name))
        self._steps_left = 300
        self._assigned: dict[str, ast.expr] = {}
        self._given: defaultdict[ast.AST, list[Value]] = defaultdict(list)
        calls = defaultdict(list)
        for node in nodes:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)]):
                    self._assigned[name] = node.value
                case ast.Call(func=ast.Name(id=name)):
                    calls[name].append(node)
        for node in ast.iter_child_nodes(nodes[0]):
            match node:  # a function that is only ever called, and so is handed to nothing else
                case ast.FunctionDef(name=name, decorator_list=[]) if len(calls[name]) == self._uses[name]:
                    self._bind_parameters(node.args, calls.pop(name))
        for node in nodes:
            match node:
                case ast.Assign(targets=[target]):
                    self._bind(target, node.value)
                case ast.For() | ast.comprehension():
                    for item in self._items(node.iter):
                        self._bind(node.target, item)
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                    self.of[name] += self._given.get(node) or [None]
                case ast.MatchAs(name=str() as name) | ast.ExceptHandler(name=str() as name):
                    self.of[name].append(None)

    def _bind(self, target: ast.expr, value: Value) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            return self._given[target].append(value)
        parts = value.elts if isinstance(value, ast.Tuple | ast.List) else []
        fits = len(parts) == len(target.elts) and not _has_stars([*parts, *target.elts])
        for place, each in enumerate(target.elts[:10]):
            self._bind(each, parts[place] if fits else None)

    def _bind_parameters(self, parameters: ast.arguments, calls: list[ast.Call]) -> None:
        names = [*parameters.posonlyargs, *parameters.args][:10]
        for call in calls:
            for name, value in zip_longest(names, [] if _has_stars(call.args) else call.args[: len(names)]):
                self._given[name].append(value)

    def _items(self, node: ast.expr) -> Sequence[Value]:
        """What a loop over it gives."""
        self._steps_left -= 1
        match node := self._behind(node) if self._steps_left > 0 else ast.Constant(None):
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return items if len(items) <= MOST_VALUES else [None]
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return [*self._items(left), *self._items(right)]
            case ast.Call(func=ast.Name(id="sorted" | "list" | "reversed"), args=[inner]):
                return self._items(inner)
            case ast.Call(func=ast.Attribute(value=owner, attr="items")):
                table = self._behind(owner)
                pairs = zip(table.keys, table.values, strict=True) if isinstance(table, ast.Dict) else ()
                items = [ast.Tuple([key, value] if key else []) for key, value in pairs]
                return items if 0 < len(items) <= MOST_VALUES else [None]
        return [node if finds_files(node) else None]

    def _behind(self, node: ast.expr) -> ast.expr:
        """The value of a name that is assigned once, and that nothing can have changed."""
        match node:
            case ast.Name(id=name) if self._uses[name] == self._harmless_uses[name] + 1:
                return self._assigned.get(name, node)
        return node
