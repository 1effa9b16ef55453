"""Telling code from prose in any tool's arguments, so that it can be shown as code."""

import posixpath
from collections.abc import Mapping
from typing import Any

from reviews.inspection.tools import path_arguments, starts_like_sql

_BY_NAME = dict.fromkeys(("command", "cmd", "raw_command", "script", "shell"), "bash")
_BY_NAME |= {"sql": "sql", "statement": "sql", "code": "python", "patch": "diff", "diff": "diff"}
_FILE_CONTENT = ("content", "contents", "file_text", "text", "source", "new_str", "code")
_BY_SUFFIX = {".py": "python", ".sh": "bash", ".sql": "sql", ".js": "javascript", ".ts": "typescript"}
_BY_SUFFIX |= {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".go": "go", ".rs": "rust"}


def language_of(name: str, content: str, siblings: Mapping[str, Any]) -> str:
    """Empty for what does not look like code."""
    paths = [path for argument in path_arguments() if isinstance(path := siblings.get(argument), str)]
    if name in _FILE_CONTENT and paths:
        return _BY_SUFFIX.get(posixpath.splitext(paths[0])[1], "")
    if name == "query" and starts_like_sql(content):
        return "sql"
    return _BY_NAME.get(name, "") if " " in content else ""
