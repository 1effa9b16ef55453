"""Telling code from prose, and splitting it into styled pieces."""

from pathlib import PurePosixPath
from typing import Any

from reviews.text.masking import MARKER

_BY_NAME = dict.fromkeys(("command", "cmd", "raw_command", "script", "shell"), "bash")
_BY_NAME |= {"sql": "sql", "statement": "sql", "code": "python", "patch": "diff", "diff": "diff"}
_FILE_CONTENT = ("content", "contents", "file_text", "text", "source", "new_str", "code")
_BY_SUFFIX = {".py": "python", ".sh": "bash", ".sql": "sql", ".js": "javascript", ".ts": "typescript"}
_BY_SUFFIX |= {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".go": "go", ".rs": "rust"}
_SQL_VERBS = ("select ", "insert ", "update ", "delete ", "drop ", "alter ", "create ", "truncate ")


def language_of(name: str, content: str, siblings: dict[str, Any]) -> str:
    """Empty for what does not look like code."""
    path = siblings.get("path") or siblings.get("file_path")
    if name in _FILE_CONTENT and isinstance(path, str):
        return _BY_SUFFIX.get(PurePosixPath(path).suffix, "")
    if name == "query" and content[:20].lower().startswith(_SQL_VERBS):
        return "sql"
    return _BY_NAME.get(name, "") if " " in content else ""


def tokens(code: str, language: str) -> list[tuple[str, str]]:
    """Pairs of a style and a piece. The pieces always add up to the code."""
    if not language:
        return [("", code)]
    from pygments import lexers, token

    styles: dict[Any, str] = {token.Comment: "comment", token.String: "quote", token.Keyword: "keyword"}
    styles |= {token.Name.Builtin: "keyword", token.Operator: "operator", token.Punctuation: "operator"}
    # A marker is lexed as one word, so that it stays whole; the unprocessed stream keeps line ends.
    lexed = MARKER.sub(lambda marker: "x" * len(marker[0]), code)
    pieces, done = [], 0
    for _, kind, piece in lexers.get_lexer_by_name(language).get_tokens_unprocessed(lexed):
        style = next((style for kin, style in styles.items() if kind in kin), "")
        pieces.append((style, code[done : done + len(piece)]))
        done += len(piece)
    return [*pieces, ("", code[done:])]
