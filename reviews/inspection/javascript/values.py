"""What the names and expressions of a piece of JavaScript stand for, as far as its text tells."""

import posixpath
import re
from collections import Counter, defaultdict

from tree_sitter import Node

from reviews.inspection import unknowns
from reviews.inspection.shell.options import named

WRAPPERS = ("parenthesized_expression", "await_expression", "as_expression", "non_null_expression")
_BINDING_PARENTS = (
    "required_parameter",
    "optional_parameter",
    "array_pattern",
    "rest_pattern",
    "catch_clause",
)
_DEEPEST = 12
_GLOBAL_MODULES = ("fs", "path", "os", "child_process", "crypto", "util", "http", "https")
# Scopes are not followed, so binding one of these names somewhere must not hide the global elsewhere.
_POWERFUL_GLOBALS = named(
    "fs child_process process fetch eval Function Reflect globalThis global Bun Deno Worker WebSocket http "
    "https http2 net tls dgram dns vm v8 wasi repl inspector cluster worker_threads XMLHttpRequest"
)


def source(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def arguments_of(call: Node) -> list[Node]:
    given = field(call, "arguments")
    return [each for each in given.named_children if each.type != "comment"] if given else []


def module_name(specifier: str) -> str:
    """`node:fs/promises` is `fs`. The mark keeps a module apart from a global of the same name."""
    name = specifier.removeprefix("node:").removesuffix("/promises").removesuffix("/strict")
    return "#" + {"fs-extra": "fs", "path/posix": "path"}.get(name, name)


def _list_taken_by(name: Node) -> Node | None:
    """In `for (const name of [...])`, and in `[...].forEach(name => ...)`."""
    owner, listed = name.parent, None
    if owner and owner.type == "for_in_statement" and source(field(owner, "operator")) == "of":
        listed = field(owner, "right")
    elif owner and (
        owner.type == "arrow_function" or (owner.parent and owner.parent.named_children[0] == owner)
    ):
        function = owner if owner.type == "arrow_function" else owner.parent and owner.parent.parent
        call = function and function.parent and function.parent.parent
        method = field(call, "function") if call and call.type == "call_expression" else None
        if method and source(field(method, "property")) in ("forEach", "map"):
            listed = field(method, "object")
    return listed


def _is_only_indexed(node: Node) -> bool:
    item = node.parent if source(node) == "process.argv" else None
    return bool(
        item and item.type == "subscript_expression" and item.parent and "assign" not in item.parent.type
    )


class Values:
    def __init__(self, nodes: list[Node], file: str, arguments: list[str]) -> None:
        self._file, self._steps_left = file, 100_000
        # By name: what it was given, with the property that was taken of that; None where that is not plain.
        self.bound: defaultdict[str, list[tuple[Node | str, str] | None]] = defaultdict(list)
        self.bindings: set[Node] = set()  # the names as they stand where they are bound
        self.loops: dict[str, list[Node]] = {}  # the items that a name takes in turn, if they are written out
        self.turn: dict[str, Node] = {}  # the one that each has now
        lists = {}
        for node in nodes:
            parent = node.parent
            if node.type == "variable_declarator":
                self._bind(field(node, "name"), field(node, "value"))
            elif node.type == "import_statement":
                self._import(node)
            elif (
                node.type.endswith(("identifier", "identifier_pattern"))
                and parent
                and node not in self.bindings
            ):
                is_named = node in (field(parent, "name"), field(parent, "parameter"))
                is_assigned = node == field(parent, "left") and parent.type != "binary_expression"
                is_in_a_pattern = parent.type in _BINDING_PARENTS or (
                    parent.type.endswith("pattern") and node != field(parent, "right")
                )
                if (
                    (is_named or is_assigned or is_in_a_pattern)
                    and node.type != "property_identifier"
                    and node != field(parent, "value")
                ):
                    self._bind(node, None)
                    lists[source(node)] = _list_taken_by(node)
        mentions = Counter(source(node) for node in nodes if node.type.endswith("identifier"))
        for name, listed in lists.items():
            match self.bound.get(source(listed)) if listed and listed.type == "identifier" else None:
                case [(Node() as value, "")] if mentions[source(listed)] == 2:  # so nothing has changed it
                    listed = value
            if listed and listed.type == "array" and listed.named_children:
                self.loops[name] = listed.named_children
        uses = [node.parent or node for node in nodes if not node.child_count and source(node) == "argv"]
        self._arguments = arguments if all(map(_is_only_indexed, uses)) else []

    def _bind(self, name: Node | None, value: Node | str | None, member: str = "") -> None:
        if name is None:
            return
        if name.type == "object_pattern" and value and not member:
            for part in name.named_children:
                key, inner = (
                    (field(part, "key"), field(part, "value"))
                    if part.type == "pair_pattern"
                    else (part, part)
                )
                self._bind(inner, value, source(key))
        elif name.type in ("identifier", "type_identifier", "shorthand_property_identifier_pattern"):
            self.bindings.add(name)
            self.bound[source(name)].append((value, member) if value else None)

    def _import(self, statement: Node) -> None:
        module = module_name(self.text(field(statement, "source")))
        for part in (each for clause in statement.named_children for each in clause.named_children):
            for specifier in part.named_children if part.type == "named_imports" else ():
                name = field(specifier, "name")
                self.bindings |= {name} if name else set()
                self._bind(field(specifier, "alias") or name, module, source(name))
            self._bind(part.named_children[0] if part.type == "namespace_import" else part, module)

    def dotted(self, node: Node | None, depth: int = 0) -> str:
        """Such as `#fs.rmSync` or `process.env`, whatever it was named here. Empty for a value of its own."""
        if node is None or depth > _DEEPEST:
            return ""
        if node.type in WRAPPERS:
            return self.dotted(node.named_children[0], depth + 1)
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._meaning(source(node), depth)
        if node.type == "member_expression":
            owner, member = self.dotted(field(node, "object"), depth + 1), source(field(node, "property"))
            return owner if member in ("promises", "default") else owner and f"{owner}.{member}"
        if node.type == "call_expression" and source(field(node, "function")) in ("require", "import"):
            return module_name(self.text(next(iter(arguments_of(node)), None)))
        return ""

    def _meaning(self, name: str, depth: int) -> str:
        meanings = set()
        for value, member in filter(None, self.bound.get(name, [])[:20]):
            owner = value if isinstance(value, str) else self.dotted(value, depth + 4)
            meanings.add(f"{owner}.{member}" if owner and member and member != "promises" else owner)
        meanings.discard("")
        if not meanings and (name not in self.bound or name in _POWERFUL_GLOBALS):
            return f"#{name}" if name in _GLOBAL_MODULES else name
        return f"{name}, which means two things" if len(meanings) > 1 else "".join(meanings)

    def text(self, node: Node | None, depth: int = 0) -> str:
        """The text or path that it is, with stand-ins for what cannot be told."""
        self._steps_left -= 1
        if node is None or depth > _DEEPEST or self._steps_left < 0:
            return unknowns.VARIABLE

        def inner(each: Node | None) -> str:
            return self.text(each, depth + 1)[:100_000]

        match node.type:
            case "string" | "template_string":
                return "".join(map(inner, node.named_children))
            case "string_fragment" | "number":
                return source(node)
            case "escape_sequence":
                escaped = source(node)[1:]
                return (
                    unknowns.OUTPUT
                    if re.match(r"[xu\d]", escaped)
                    else {"n": "\n", "t": "\t"}.get(escaped, escaped)
                )
            case "template_substitution" | "parenthesized_expression" | "as_expression":
                return inner(node.named_children[0])
            case "binary_expression" if source(field(node, "operator")) == "+":
                return inner(field(node, "left")) + inner(field(node, "right"))
            case "identifier" if source(node) == "__dirname":
                return posixpath.dirname(self._file) or "."
            case "identifier" if source(node) in self.turn and len(self.bound[source(node)]) == 1:
                return inner(self.turn[source(node)])
            case "identifier" if len(bound := self.bound.get(source(node), [])) == 1 and bound[0]:
                value, member = bound[0]
                return unknowns.VARIABLE if member or isinstance(value, str) else inner(value)
            case "member_expression" if self.dotted(node) == "process.env.HOME":
                return "~"
            case "subscript_expression" if found := re.fullmatch(r"process\.argv\[([1-9])\]", source(node)):
                return "".join(self._arguments[int(found[1]) - 1 :][:1]) or unknowns.VARIABLE
            case "call_expression":
                name = self.dotted(field(node, "function"))
                if name in ("#path.join", "#path.resolve"):
                    parts = [inner(each) for each in arguments_of(node)[:8]] or ["."]
                    return "/".join(parts) if name == "#path.join" else posixpath.join(*parts)
                return {"#os.homedir": "~", "#os.tmpdir": "/tmp", "process.cwd": "."}.get(
                    name, unknowns.VARIABLE
                )
        return unknowns.VARIABLE

    def option(self, node: Node | None, name: str) -> Node | None:
        """The value under that key of an object that is written out."""
        for part in node.named_children if node and node.type == "object" else ():
            if source(field(part, "key") or part).strip("'\"") == name:
                return field(part, "value") or part
        return None
