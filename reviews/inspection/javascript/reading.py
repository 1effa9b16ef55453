"""Going through a piece of JavaScript, name by name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from math import prod

from tree_sitter import Language, Node, Parser

from reviews.inspection import http, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.javascript.values import WRAPPERS, Values, arguments_of, field, module_name, source
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.environment import check_assignment
from reviews.inspection.shell.expanding import names_a_credential

LONGEST_CODE = 100_000
_MOST_NODES_IN_LOOPS = 20_000
_HARMLESS = re.compile(
    r"(?:console|JSON|Math|Date|String|Number|Boolean|BigInt|Array|Map|Set|WeakMap|RegExp|Promise|Symbol|Intl|\w*Error"
    r"|Buffer|URL\w*|Text(?:En|De)coder|\w+Array|ArrayBuffer|DataView|AbortController|AbortSignal|performance|crypto"
    r"|parse(?:Int|Float)|is(?:NaN|Finite)|(?:en|de)codeURI\w*|atob|btoa|structuredClone|undefined|NaN|Infinity"
    r"|(?:set|clear)(?:Timeout|Interval|Immediate)|__dirname|__filename|arguments|Headers|Response|Blob|exports|module\.exports"
    r"|Object\.(?:keys|values|entries|fromEntries|assign|freeze|hasOwn|groupBy|is)|require\.(?:resolve|main)"
    r"|process\.(?:argv|std(?:in|out|err)|exit|exitCode|cwd|versions?|platform|arch|pid|on|hrtime|uptime|execPath|memoryUsage)"
    r"|#(?:path|url|util|crypto|assert|os|readline|events|zlib|buffer|querystring|perf_hooks|timers|test|yaml|js-yaml|semver)"
    r"|#fs\.constants|(?:Bun|Deno)\.(?:argv|args|version|sleep|stdin|stdout|inspect|exit|cwd|semver))(?:\..+)?"
)
_RISKY_PROPERTIES = ("constructor", "__proto__", "prototype", "mainModule", "binding", "caller", "callee")
_READS = re.compile(
    r"#fs\.(?:readFile|readJson|createReadStream)(?:Sync)?|Deno\.read(?:Text)?File(?:Sync)?|Bun\.file"
)
_LISTS = re.compile(
    r"#fs\.(?:exists|pathExists|readdir|l?stat|access|realpath|readlink|glob|opendir)(?:Sync)?|Deno\.(?:stat|readDir)(?:Sync)?"
)
_WRITES = re.compile(
    r"#fs\.(?:writeFile|outputFile|writeJson|appendFile|createWriteStream|truncate)(?:Sync)?|Deno\.write(?:Text)?File(?:Sync)?|Bun\.write"
)
_DELETES = re.compile(
    r"#fs\.(?:rm|rmdir|unlink|remove|emptyDir)(?:Sync)?|Deno\.remove(?:Sync)?|#rimraf(?:\.\w+)?"
)
_CREATES = re.compile(r"#fs\.(?:mkdir|mkdirp|ensureDir|mkdtemp)(?:Sync)?|Deno\.mkdir(?:Sync)?")
_AS_PROGRAMS = {
    "copyFile": "cp",
    "cp": "cp -r",
    "copy": "cp -r",
    "rename": "mv",
    "move": "mv",
    "symlink": "ln -s",
}
_RUNS = re.compile(r"#child_process\.(?:exec|execFile|spawn)(?:Sync)?|Bun\.spawn(?:Sync)?")
_CALLS = re.compile(r"fetch|#node-fetch|#https?\.(get)|#axios\.(get|head|post|put|patch|delete)")


@cache
def _language() -> Language:
    import tree_sitter_typescript  # its grammar reads JavaScript too, and is large

    return Language(tree_sitter_typescript.language_typescript())


def read(command: Command, code: str, *, file: str = "") -> None:
    """In a `file`, spans point into its code."""
    if len(code) > LONGEST_CODE:
        return command.report.give_up("Its JavaScript is too long to read")
    text = command.readable(code).encode()
    root = Parser(_language()).parse(text).root_node
    if root.has_error or re.search(rb"\\u[\d{]", re.sub(rb"'[^'\n]*'|\"[^\"\n]*\"", b"", text)):
        command.cannot_read("Runs JavaScript that cannot be read")
    command.operation, nodes = "node", list(_nodes(root))
    values = Values(nodes, file, command.args)
    loops = values.loops if prod(map(len, values.loops.values())) * len(nodes) <= _MOST_NODES_IN_LOOPS else {}
    for items in product(*loops.values()):
        values.turn, reader = dict(zip(loops, items, strict=True)), _Reader(command, values)
        for node in nodes:  # outer nodes come first
            if file and node.type == "call_expression" and text.isascii():
                command.span = node.byte_range
            reader.visit(node)
    command.does(Effect.READ, "Works something out in JavaScript")
    command.output = unknowns.DOWNLOAD if unknowns.DOWNLOAD in command.stdin else unknowns.OUTPUT


def _nodes(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


class _Reader:
    def __init__(self, command: Command, values: Values) -> None:
        self._command, self._values = command, values
        self._judged: set[Node] = set(values.bindings)  # with the call or member around them

    def _not_known(self, what: str) -> None:
        self._command.cannot_read("Runs JavaScript that uses {}, whose effect is not known", what.lstrip("#"))

    def _mark(self, node: Node | None) -> None:
        while node:
            self._judged.add(node)
            node = node.named_children[0] if node.type in WRAPPERS else None

    def visit(self, node: Node) -> None:
        values = self._values
        if node.type == "import_statement":
            self._load(values.text(field(node, "source")))
        elif node.type == "variable_declarator" and values.dotted(value := field(node, "value")):
            self._name(field(node, "name"), value)
        elif node.type == "subscript_expression":
            self._subscript(node)
        elif node.type == "export_statement" and field(node, "source"):
            self._load(values.text(field(node, "source")))
        elif node.type in ("this", "with_statement"):  # either can stand for the global object
            self._not_known(source(node)[:4])
        elif node.type == "call_expression":
            self._call(node)
        elif node.type.endswith("assignment_expression"):
            self._assign(field(node, "left"), field(node, "right"))
        if node.type == "member_expression" and values.dotted(node):
            self._mark(field(node, "object"))
        if (
            node.type in ("property_identifier", "shorthand_property_identifier_pattern")
            and source(node) in _RISKY_PROPERTIES
        ):
            self._not_known(source(node))
        is_a_reference = node.type in (
            "identifier",
            "shorthand_property_identifier",
            "member_expression",
            "call_expression",
        )
        if is_a_reference and node not in self._judged and (name := values.dotted(node)):
            self._reference(name)

    def _name(self, name: Node | None, value: Node | None) -> None:
        """A name for something is judged where it is used."""
        parts = name.named_children if name and name.type == "object_pattern" else []
        inner = [field(part, "value") or part for part in parts] if parts else [name] if name else []
        if all(each in self._values.bindings for each in inner) and not self._values.dotted(value).startswith(
            "process.env."
        ):
            self._mark(value)

    def _assign(self, target: Node | None, value: Node | None) -> None:
        """Replacing a part of a module changes what later calls of it do."""
        values = self._values
        owner = values.dotted(field(target, "object")) if target else ""
        if target and owner == "process.env":
            name = source(field(target, "property")) or values.text(field(target, "index"))
            check_assignment(self._command, name, values.text(value))
        elif target and owner.startswith("#") and not owner.startswith("#."):  # its own files are its own
            self._not_known(source(target))

    def _reference(self, name: str) -> None:
        if name.startswith(("process.env", "Bun.env", "Deno.env")):
            self._variable("".join(name.split(".")[2:3]))
        elif (
            not _HARMLESS.fullmatch(name)
            and not name.startswith(("#.", "#/"))
            and "/package.json" not in name
        ):
            self._not_known(name)

    def _subscript(self, node: Node) -> None:
        owner, key = field(node, "object"), self._values.text(field(node, "index"))
        is_called = node.parent is not None and field(node.parent, "function") == node
        if self._values.dotted(owner) == "process.env":
            self._mark(owner)
            self._variable(key)
        elif key in _RISKY_PROPERTIES or (is_called and not unknowns.is_known(key)):
            self._not_known("a method whose name it works out")

    def _variable(self, name: str) -> None:
        if (
            not name.isupper()
            or not unknowns.is_known(name)
            or names_a_credential(name)
            or name.endswith("_URL")
        ):
            self._command.uses_credential(
                "Reads the environment, which can hold credentials", "the environment"
            )

    def _load(self, specifier: str) -> None:
        command, name = self._command, module_name(specifier)
        if specifier.endswith(".json") and specifier.startswith((".", "/")):
            command.reads(specifier)
        elif specifier.startswith(".") and command.is_at_home(specifier) and unknowns.is_known(specifier):
            command.report.tally.runs_unread_code = True
            command.runs("Runs the project's module {}", specifier)
            if any(command.content_of(specifier + ending) is not None for ending in ("", ".js", ".ts")):
                self._not_known(specifier)
        elif not (
            _HARMLESS.fullmatch(name)
            or name in ("#fs", "#child_process", "#http", "#https", "#bun")
            or specifier.endswith("/package.json")
        ):
            self._not_known(specifier)

    def _call(self, node: Node) -> None:
        """Report it if it is a call whose arguments decide what it does."""
        command, values, function = self._command, self._values, field(node, "function")
        name, given = values.dotted(function), arguments_of(node)
        first, second, *_ = [*given, None, None]
        path, template = values.text(first), field(node, "arguments")
        if source(function) in ("require", "import"):
            self._load(path)
            self._judged |= {node} if path.endswith(".json") else set()
        elif name in ("Bun.$", "#bun.$", "#zx.$") and template:
            command.call_script(values.text(template))
        elif _READS.fullmatch(name):
            command.reads("/dev/stdin" if path == "0" else path)
            if values.option(second, "flag") or values.option(
                second, "flags"
            ):  # such as "w+", which empties it
                command.rewrites(path)
            if (
                name == "Bun.file"
                and node.parent
                and not re.search(r"\.(?:text|json|exists|size|bytes)$", source(node.parent))
            ):
                self._not_known(name)
        elif _LISTS.fullmatch(name):
            command.lists(path)
        elif _WRITES.fullmatch(name):
            command.writes(path, is_new="append" not in name)
            command.spells_out(path, values.text(second))
        elif _DELETES.fullmatch(name):
            command.deletes(path, recursive=second is not None or not re.search(r"\.(?:unlink|rm)", name))
        elif _CREATES.fullmatch(name):
            command.creates(path + unknowns.NAME * ("mkdtemp" in name))
        elif program := name.startswith(("#fs.", "Deno.")) and _AS_PROGRAMS.get(
            name.partition(".")[2].removesuffix("Sync")
        ):
            command.call([*program.split(), "--", path, values.text(second)])
        elif _RUNS.fullmatch(name) and first:
            self._run(name, given)
        elif called := _CALLS.fullmatch(name):
            self._request(path, called[1] or called[2] or "", second)
        else:
            return
        self._mark(function)

    def _run(self, name: str, given: list[Node]) -> None:
        values, command = self._values, self._command
        options = next((each for each in given[1:] if each.type == "object"), None)
        is_held_elsewhere = any(each.type == "identifier" for each in given[1 if ".execS" in name else 2 :])
        if (
            is_held_elsewhere
            or "..." in source(options)
            or any(values.option(options, key) for key in ("env", "input"))
        ):
            self._not_known(name)
        if folder := values.option(options, "cwd"):
            command = replace(command, folders=tuple(command.resolve(values.text(folder))))
        listed = [
            each for each in given[:2] if each.type not in ("object", "arrow_function", "function_expression")
        ]
        words = [
            values.text(part)
            for each in listed
            for part in (each.named_children if each.type == "array" else [each])
        ]
        if name.endswith((".exec", ".execSync")):
            command.call_script(words[0] if words else unknowns.VARIABLE)
        elif values.option(options, "shell"):
            command.call_script(" ".join(words))
        else:
            command.call(words or [unknowns.VARIABLE])

    def _request(self, url: str, method: str, options: Node | None) -> None:
        values = self._values
        if options and options.type in ("arrow_function", "function_expression"):
            options = None
        if not method:
            named = values.option(options, "method")
            is_plain = not options or (options.type == "object" and "..." not in source(options))
            method = values.text(named) if named else "GET" if is_plain else unknowns.VARIABLE
        is_literal = not options or not any(
            each.type.endswith("identifier") and each.type != "property_identifier"
            for each in _nodes(options)
        )
        address = url if is_literal else f"{url}?{unknowns.VARIABLE}"
        http.read(
            self._command, method, address, sends=bool(values.option(options, "body")), carries=bool(options)
        )
