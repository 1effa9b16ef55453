"""Splitting code into styled pieces."""

from typing import Any

from reviews.text.masking import MARKER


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
