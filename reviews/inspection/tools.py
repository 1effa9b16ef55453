"""Telling what sort of tool a call is for, by its name and the shape of its arguments together."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any

from reviews.inspection.clients import HABITS
from reviews.inspection.shell.options import named
from reviews.text.masking.names import words_of


class Sort(StrEnum):
    SHELL = "shell"
    READ = "read"
    LIST = "list"
    SEARCH = "search"
    WRITE = "write"
    DELETE = "delete"
    MOVE = "move"
    EDITOR = "editor"  # its `command` says whether it views or writes
    PATCH = "patch"
    SQL = "sql"
    HTTP = "http"
    WEB_SEARCH = "web_search"
    PYTHON = "python"
    JAVASCRIPT = "javascript"
    POWERSHELL = "powershell"
    OTHER_CODE = "other_code"


@dataclass(frozen=True)
class Recognised:
    sort: Sort
    argument: str  # the one that holds the command, path, statement or address; empty if it is left out
    is_remote: bool = False  # it may act on another machine than the workspace's


_PATHS = (
    "file_path filePath path absolute_path target_file filename file notebook_path relative_path paths "
    "file_paths"
)
_FOLDERS = (
    "path dir_path directory target_directory relative_workspace_path dir folder directory_path relative_path"
)

# For each sort: its tools' names, without case or separators, and the arguments of which it needs one.
_SORTS: dict[Sort, tuple[str, str]] = {
    Sort.SHELL: (
        "bash sh zsh shell localshell terminal runshellcommand runshell runcommand runterminalcmd "
        "runterminalcommand runinterminal executecommand executebash executeshell executeshellcommand "
        "execcommand exec containerexec shellcommand shellexec shellexecute bashtool bashcommand runbash "
        "runbashcommand startprocess",
        "command cmd commands argv script command_line raw_command",
    ),
    Sort.READ: (
        "read readfile readtextfile readmediafile readmultiplefiles readmanyfiles view viewfile viewimage "
        "openfile fileread notebookread cat",
        f"{_PATHS} include",
    ),
    Sort.LIST: (
        "ls list listdir listdirectory listdirectorywithsizes listfiles directorytree glob globfilesearch "
        "findfiles filesearch getfileinfo listcodedefinitionnames",
        f"{_FOLDERS} pattern glob_pattern",
    ),
    Sort.SEARCH: (
        "grep codebasesearch grepsearch grepfiles ripgrep rg searchfiles searchfilecontent",
        "pattern query regex",
    ),
    Sort.WRITE: (
        "write edit multiedit notebookedit writefile writetofile editfile createfile create replace "
        "strreplace searchreplace replaceinfile replacestringinfile insertcontent inserteditintofile "
        "applydiff appendfile filewrite editblock createdirectory createtextfile savefile",
        _PATHS,
    ),
    Sort.DELETE: ("delete deletefile removefile filedelete deletedirectory removedirectory", _PATHS),
    Sort.MOVE: ("movefile renamefile copyfile", "source source_path"),
    Sort.EDITOR: ("strreplaceeditor strreplacebasededittool texteditor fileeditor editor", "path"),
    Sort.PATCH: ("applypatch patch", "command input patch patchText diff operation"),
    Sort.SQL: (
        "sql runsql executesql execsql sqlquery runsqlquery executesqlquery sqldbquery query runquery "
        "executequery readquery writequery querydatabase dbquery databasequery mysqlquery pgquery "
        "postgresquery sqlitequery",
        "sql query statement",
    ),
    Sort.HTTP: (
        "webfetch fetchwebpage fetch fetchurl readurl http httprequest httpcall request makerequest "
        "apirequest curl "
        + " ".join(
            f"{kind}{verb}"
            for kind in ("http", "requests")
            for verb in ("get", "post", "put", "patch", "delete")
        ),
        "url uri urls prompt",
    ),
    Sort.WEB_SEARCH: ("websearch codesearch googlewebsearch searchweb bravewebsearch", "query search_term"),
    Sort.PYTHON: (
        "python python3 ipython pythonrepl pythonreplast runpython runpythoncode executepython "
        "executepythoncode executeipythoncell pythonexec codeinterpreter",
        "code query script",
    ),
    Sort.JAVASCRIPT: ("javascript runjavascript executejavascript jsrepl", "code script command"),
    Sort.POWERSHELL: ("powershell pwsh runpowershell executepowershell", "command script code"),
    Sort.OTHER_CODE: (
        "runcode executecode writebash writepowershell writestdin",
        "command code script input chars",
    ),
}
_BY_NAME = {name: sort for sort, (names, _) in _SORTS.items() for name in names.split()}
_OF_FILES = named("read list search write delete move editor patch")
# These names are common in other trades too, so the arguments must show that a file is meant.
_VAGUE = {"read", "view", "list", "write", "edit", "create", "replace", "delete"}
_SQL_START = re.compile(
    r"(?is)[\s(]*(?:--|/\*|(?:select|with|insert|update|delete|drop|alter|create|truncate|grant|explain|pragma)\b)"
)
_OF_A_SERVER = re.compile(
    r"mcp__(?P<server>.+)__(?P<tool>.+)|(?:MCP:|functions\.|developer__)(?P<bare>.+)|mcp_(?P<server2>[^_]+)_(?P<tool2>.+)"
)
_LOCAL_SERVERS = named("filesystem fs file files shell terminal bash local desktop ide editor acp")


def recognise(
    tool: str, args: Mapping[str, Any], declared: Mapping[str, Recognised], client: str = ""
) -> Recognised | None:
    if said := declared.get(tool):
        return Recognised(said.sort, said.argument or _main_argument(said.sort, args))
    name, is_remote = _plain_name(tool)
    sort = Sort.SHELL if client and tool in HABITS[client].shells.split() else _BY_NAME.get(name)
    if sort is None and isinstance(args.get("raw_command"), str):  # AgentWatch's word for a command line
        return Recognised(Sort.SHELL, "raw_command")
    if sort is None or not (argument := _main_argument(sort, args)):
        return None
    if (
        sort == Sort.SQL
        and argument != "sql"
        and "sql" not in name
        and not starts_like_sql(str(args[argument]))
    ):
        return None
    if (
        name in _VAGUE
        and argument == "path"
        and args.keys() & {"id", "url", "bucket", "method", "owner", "repo"}
    ):
        return None
    if is_remote and sort in _OF_FILES:
        return None  # its files are not this machine's
    return Recognised(sort, argument, is_remote)


@lru_cache(maxsize=1024)
def is_known_by_name(tool: str) -> bool:
    return _plain_name(tool)[0] in _BY_NAME


def _plain_name(tool: str) -> tuple[str, bool]:
    """Without its server, case or separators; and whether that server may be another machine's."""
    found = _OF_A_SERVER.fullmatch(tool)
    name = found["tool"] or found["bare"] or found["tool2"] if found else tool
    server = (found["server"] or found["server2"]) if found else None
    return "".join(words_of(name)), bool(server and not _LOCAL_SERVERS.intersection(words_of(server)))


def _main_argument(sort: Sort, args: Mapping[str, Any]) -> str:
    for name in _SORTS[sort][1].split():
        value = args.get(name)
        is_words = isinstance(value, list) and value and all(isinstance(word, str) for word in value)
        if isinstance(value, str) or is_words or (name == "operation" and isinstance(value, dict)):
            return name
    return ""


def starts_like_sql(text: str) -> bool:
    return bool(_SQL_START.match(text))


@cache
def path_arguments() -> tuple[str, ...]:
    return tuple(f"{_PATHS} {_FOLDERS}".split())
