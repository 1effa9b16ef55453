"""Going through a piece of Python, name by name."""

import ast
import posixpath
import re
import sys
import warnings
from dataclasses import replace
from functools import partial
from itertools import accumulate

from reviews.inspection import http, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.facts import Text
from reviews.inspection.python.values import Values
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.expanding import names_a_credential
from reviews.inspection.shell.options import named

LONGEST_CODE = 200_000
_HARMLESS = re.compile(
    r"(?:json|re|math|cmath|collections|itertools|functools|datetime|time|calendar|zoneinfo|decimal|fractions|random"
    r"|statistics|string|textwrap|unicodedata|pprint|typing|dataclasses|enum|abc|copy|heapq|bisect|hashlib|hmac|base64"
    r"|binascii|struct|uuid|secrets|csv|difflib|fnmatch|glob|ast|tomllib|platform|traceback|warnings|numbers|html|errno"
    r"|ipaddress|colorsys|keyword|shlex|sysconfig|__future__|unittest|pytest|contextlib|os\.path|urllib\.parse"
    r"|importlib\.metadata|packaging|sympy|argparse(?!\.FileType)|xml\.etree|xml\.dom|jsonschema|tomli|bs4|locale)(?:\..+)?"
    r"|tempfile\.gettempdir|torch\.(?:cuda|backends\.\w+)\.(?:is_available|device_count|get_device_name)"
    r"|asyncio\.(?:run|sleep|gather)|yaml\.C?(?:Safe|Base)Loader|PIL\.(?:Image\.(?:new|[A-Z]+)|Image(?:Draw|Chops|Ops)\..+)"
    r"|sys\.(?:argv|stdin|stdout|stderr|exit|version\w*|platform|executable|prefix|maxsize|path|getsizeof|\w+_info)(?:\..+)?"
    r"|os\.(?:getcwd|listdir|scandir|walk|stat|sep|linesep|name|getpid|cpu_count|urandom|access|[RWXF]_OK|fspath)"
    r"|pathlib\.(?:Pure)?(?:Posix)?Path(?:\.(?:home|cwd))?|io\.(?:StringIO|BytesIO)|shutil\.which|subprocess\.[A-Z]+"
    r"|yaml\.(?:safe_\w+|dump|YAMLError)|inspect\.(?:getsource\w*|signature|getfile|getdoc|getfullargspec|is\w+)|operator\.itemgetter"
    r"|(?:numpy|pandas)\.(?!.*(?:load|save|read_|file|memmap|ctypes|eval|Excel|HDF|io\b)).+|\w+\.__(?:version|file|doc|name)__"
)
_READ_LIBRARIES = named("yaml numpy pandas requests httpx PIL torch")
_MODULE_FILES = ("{}/__init__.py", "src/{}/__init__.py", "{}.py")
_ESCAPES = named(
    "eval exec compile __import__ getattr setattr delattr globals locals vars breakpoint __builtins__ help"
)
# Attributes of any object that lead back to the machine.
_RISKY_ATTRIBUTES = re.compile(
    r"__(?!(?:name|version|file|doc|init|class|len|qualname|module|repr|str|all)__)\w+|_?(?:os|sys)|subprocess|builtins"
    r"|system|popen|modules|shutil|codecs|symlink_to|hardlink_to|f_\w+|g[ei]_frame|tb_frame|patch|to_sql|eval|FileIO|_exit"
)
_WRITING_METHODS = named("write_text write_bytes touch mkdir chmod unlink rmdir")
_PATH_METHODS = _WRITING_METHODS | named("rename open read_text read_bytes")
_READS_A_FILE = named("PIL.Image.open py_compile.compile xml.etree.ElementTree.parse xml.dom.minidom.parse")
_SAVING_METHODS = named("to_csv to_json to_parquet to_excel to_pickle to_html tofile savefig save")
_WRITES_FIRST = named("os.mkdir os.makedirs os.remove os.unlink os.rmdir os.chmod os.truncate os.utime")
_COPIES = {"shutil.copy": "cp", "shutil.copy2": "cp", "shutil.copyfile": "cp", "shutil.copytree": "cp -r"}
_COPIES |= dict.fromkeys(("shutil.move", "os.rename", "os.replace"), "mv")
_RUNS = re.compile(r"os\.(?:system|popen)|subprocess\.(?:run|call|check_call|check_output|Popen|getoutput)")
_CALLS = re.compile(r"(?:requests|httpx)\.(get|head|post|put|patch|delete)|urllib\.request\.urlopen")


def read(command: Command, code: str, *, file: str = "") -> None:
    """In a `file`, spans point into its code."""
    if len(code) > LONGEST_CODE:
        return command.report.give_up("Its Python is too long to read")
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd escapes, which are the agent's business
            tree = ast.parse(command.readable(code).replace("$_unknown", "_unknown"))
    except (SyntaxError, ValueError, MemoryError):
        return command.cannot_read("Runs Python that cannot be read")
    command.operation = "python"
    _Reader(command, list(ast.walk(tree)), file).read(code if file else "")
    command.output = unknowns.DOWNLOAD if unknowns.DOWNLOAD in command.stdin else unknowns.OUTPUT


def _change(command: Command, function: str, path: str) -> None:
    if function in ("remove", "unlink"):
        command.deletes(path)
    elif function in ("mkdir", "makedirs", "touch"):
        command.creates(path)
    elif function.startswith(("write", "truncate")):
        command.writes(path)
    else:
        command.changes(path, "Changes")


class _Reader:
    def __init__(self, command: Command, nodes: list[ast.AST], file: str) -> None:
        self._command, self._nodes, self._values = command, nodes, Values(nodes, file, command.args)
        self._judged: set[ast.AST] = set()  # names that were judged with the call or attribute around them
        self._opened: set[str] = set()  # for writing
        project = command.workspace.project.replace("-", "_")
        tops = sorted({meaning.partition(".")[0] for meaning in self._values.imported.values()})
        self._own_modules = {project, project.lower(), "src", "app", "tests"}
        self._own_modules |= {
            top for top in tops[:20] if top not in self._own_modules and self._is_on_disk(top)
        }

    def _is_on_disk(self, module: str) -> bool:
        """Whether the machine finds it in the project."""
        command = self._command
        is_known = (
            module in sys.stdlib_module_names or _HARMLESS.fullmatch(module) or module in _READ_LIBRARIES
        )
        if is_known or command.report.definitions or not module.isidentifier():
            return False
        places = [command.resolve(each.format(module))[0] for each in _MODULE_FILES]
        if not all(unknowns.is_known(each) and command.workspace.holds(each) for each in places):
            return False
        found = command.report.ask(Text, {"ask": "text", "paths": places, "or_above": False})
        return bool(found and found.path)

    def read(self, code: str) -> None:
        starts = [0, *accumulate(len(line) + 1 for line in code.split("\n"))] if code else []
        for name in sorted(self._values.rebound | {"*"} & self._values.imported.keys()):
            self._not_known(f"the import of {name}")
        for node in self._nodes:  # outer nodes come first
            if isinstance(node, ast.expr) and (node.end_lineno or len(starts)) < len(starts):
                self._command.span = starts[node.lineno - 1], starts[node.end_lineno or 0] - 1
            if isinstance(node, ast.Call) and self._values.in_every_way(partial(self._call, node)):
                self._judged.add(node.func)
            elif isinstance(node, ast.Subscript) and self._values.dotted(node.value) == "os.environ":
                self._variable(node.slice)
                self._judged.add(node.value)
            elif isinstance(node, ast.Attribute | ast.Name):
                self._reference(node)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._import(node)
        self._spell_out_writes()
        self._command.does(Effect.READ, "Works something out in Python")

    def _spell_out_writes(self) -> None:
        """With one file open, it is plain where each `write` goes."""
        for path in self._opened if len(self._opened) == 1 else ():
            for node in self._nodes:
                if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "write" and node.args:
                    for text in self._values.texts(node.args[0]):
                        self._command.spells_out(path, text)

    def _not_known(self, what: str) -> None:
        self._command.cannot_read("Runs Python that uses {}, whose effect is not known", what)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        modules = (
            [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
        )
        for module in modules:
            if module.partition(".")[0] in self._own_modules:
                self._command.report.tally.runs_unread_code = True
                self._command.runs("Runs the project's module {}", module)
            elif self._command.content_of(f"{module}.py") is not None:
                self._not_known(module)

    def _reference(self, node: ast.Attribute | ast.Name) -> None:
        name = self._values.dotted(node)
        if isinstance(node, ast.Attribute):
            if name:
                self._judged.add(node.value)
            is_method = node.attr in _PATH_METHODS
            if node not in self._judged and (_RISKY_ATTRIBUTES.fullmatch(node.attr) or is_method):
                return self._not_known(name or node.attr)
        if node in self._judged or not name:
            return
        is_imported = isinstance(node, ast.Attribute) or node.id in self._values.imported
        if name == "os.environ":
            self._variable(None)
        elif (
            is_imported and not _HARMLESS.fullmatch(name) and name.partition(".")[0] not in self._own_modules
        ) or (not is_imported and (name in _ESCAPES or name == "open")):
            self._not_known(name)

    def _variable(self, key: ast.expr | None) -> None:
        name = self._values.text(key)
        if not unknowns.is_known(name) or names_a_credential(name) or name.endswith("_URL"):
            self._command.uses_credential(
                "Reads the environment, which can hold credentials", "the environment"
            )

    def _call(self, node: ast.Call) -> bool:
        """Report it if it is a call whose arguments decide what it does."""
        command, name = self._command, self._values.dotted(node.func)
        keywords = {keyword.arg: keyword.value for keyword in node.keywords}
        first, second = [*node.args, None, None][:2]
        if None in keywords or any(isinstance(each, ast.Starred) for each in node.args):
            return False
        text = self._values.text
        if name in ("open", "io.open", "codecs.open"):
            self._open(text(first or keywords.get("file")), second or keywords.get("mode"))
        elif name in _READS_A_FILE and not second and keywords.keys() <= {"doraise"}:
            self._reads(text(first))
        elif name == "yaml.load" and (loader := second or keywords.get("Loader")):
            return self._values.dotted(loader).endswith(("SafeLoader", "BaseLoader"))
        elif (
            name == "getattr" and isinstance(second, ast.Constant) and first and not self._is_a_module(first)
        ):
            return not _RISKY_ATTRIBUTES.fullmatch(str(second.value)) and second.value not in _PATH_METHODS
        elif name in ("os.getenv", "os.environ.get"):
            self._variable(first)
        elif name in _WRITES_FIRST:
            _change(command, name.removeprefix("os."), text(first or keywords.get("path")))
        elif name == "shutil.rmtree":
            command.deletes(text(first or keywords.get("path")), recursive=True)
        elif name in _COPIES:
            command.call([*_COPIES[name].split(), "--", text(first), text(second)])
        elif name.startswith("pandas.read_") and name[12:] in ("csv", "json", "parquet", "excel"):
            source = text(first)
            http.read(command, "GET", source if "://" in source else f"file://{command.resolve(source)[0]}")
        elif _RUNS.fullmatch(name):
            if keywords.keys() & {"env", "executable"}:
                self._not_known(name)
            if keywords.keys() & {"input", "stdin"}:
                command = replace(command, stdin=text(keywords.get("input")))
            command = (
                replace(command, folders=tuple(command.resolve(text(keywords["cwd"]))))
                if "cwd" in keywords
                else command
            )
            if isinstance(first, ast.List | ast.Tuple) and "shell" not in keywords:
                command.call([text(each) for each in first.elts])
            else:
                command.call_script(text(first))
        elif called := _CALLS.fullmatch(name):
            carried = [*node.args[1:], *(value for key, value in keywords.items() if key != "timeout")]
            is_literal = not any(isinstance(part, ast.Name) for each in carried for part in ast.walk(each))
            method = called[1] or ("POST" if carried else "GET")
            http.read(command, method, text(first) + ("" if is_literal else f"?{unknowns.VARIABLE}"))
        elif isinstance(node.func, ast.Attribute) and not name:
            return self._method(node, node.func, first or keywords.get("mode"))
        else:
            return False
        return True

    def _is_a_module(self, node: ast.expr) -> bool:
        return any(getattr(each, "id", "") in self._values.imported for each in ast.walk(node))

    def _method(self, node: ast.Call, method: ast.Attribute, first: ast.expr | None) -> bool:
        """The methods of paths and tables, on whatever object."""
        command, path = self._command, self._values.text(method.value)
        if method.attr == "open":
            self._open(path, first)
        elif method.attr in ("read_text", "read_bytes"):
            self._reads(path)
        elif method.attr in _WRITING_METHODS:
            _change(command, method.attr, path)
            command.spells_out(path, self._values.text(first))
        elif self._saves(method) and (first or node.keywords):
            command.writes(self._values.text(first))
        elif (
            method.attr in ("rename", "replace", "move", "copy") and len(node.args) == 1 and not node.keywords
        ):
            command.call(["mv", "--", path, self._values.text(first)])
        else:
            return False
        return True

    def _saves(self, method: ast.Attribute) -> bool:
        """A file's `write` is given text, but an XML tree's a path."""
        has_trees = any(meaning.startswith("xml.etree") for meaning in self._values.imported.values())
        return method.attr in _SAVING_METHODS or (method.attr == "write" and has_trees and not self._opened)

    def _open(self, path: str, mode: ast.expr | None) -> None:
        letters = self._values.text(mode) if mode else "r"
        if set(letters) - set("rbt"):
            self._command.writes(path, is_new="w" in letters)
            self._opened.add(path)
        if not set(letters) & set("wax"):
            self._reads(path)

    def _reads(self, path: str) -> None:
        if not (self._command.report.definitions and posixpath.basename(path).startswith(".env")):
            self._command.reads(path)  # but the project's own script may load its settings
