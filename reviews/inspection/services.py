"""The tools of MCP servers, which are known only by their names."""

import re
from collections.abc import Mapping
from typing import Any

from reviews.inspection import clients, http, paths, sql
from reviews.inspection.effects import Effect
from reviews.inspection.reporter import Reporter
from reviews.inspection.shell.options import named
from reviews.inspection.tools import starts_like_sql
from reviews.text.masking.names import words_of

_JOINED = re.compile(r"mcp__(.+?)__(.+)")
_READS = named(
    "get list search find read retrieve fetch describe show view lookup inspect count browse history details "
    "stats status logs info summary"
)
# These are verbs wherever they stand.
_WRITES = named(
    "create add update edit patch put write delete remove destroy "
    "purge drop insert upsert send reply publish "
    "cancel approve reject assign invite upload move rename archive restore reset revoke rotate execute exec "
    "apply install uninstall enable disable dismiss submit finalize manage modify append clear consume claim "
    "mark save pay"
)
# These can be nouns too, as in `get_commit`, and count only before a word that reads, or after an "and".
_WRITES_IF_FIRST = named(
    "set post push merge rebase commit comment close reopen fork star unstar run start stop restart pause "
    "resume trigger deploy scale clone copy refund charge transfer schedule request switch sync lock unlock "
    "unresolve reprioritize import share grant book order pop"
)
_DELETES_FOR_GOOD = named(
    "repository repo project database table bucket cluster namespace account organization"
)
_CREDENTIALS = re.compile(
    r"\b(?:secrets?|passwords?|credentials?|tokens?|cookies?|vault|env"
    r"|kubeconfig|connection (?:string|uri|url)"
    r"|environment variables?|(?:api|access|private|ssh|signing"
    r"|service) keys?)\b(?! (?:scanning|usage|count))"
)
_TITLES = {"github": "GitHub", "gitlab": "GitLab", "posthog": "PostHog"}
_WITH_AN_ADDRESS = ("url", "uri", "urls")

# What the common servers' tools do where their verbs do not tell.
_KNOWN: dict[str, Effect] = {
    **dict.fromkeys(
        named(
            "browser_snapshot browser_console_messages browser_network_requests browser_network_request "
            "browser_take_screenshot browser_wait_for nodes_log nodes_top pods_log pods_top vm_troubleshoot "
            "kiali_manage_istio_config_read conversations_replies conversations_unreads open_nodes "
            "directory_tree confirm_cost generate_typescript_types insight_query query_run "
            "query_generate_hogql_from_question property_definitions resolve_library_id query_docs "
            "sequentialthinking ask_question"
        ),
        Effect.READ,
    ),
    "configuration_view": Effect.SECRET,
    "resolve_review_thread": Effect.PUBLISH,
}


def split(tool: str, client: str) -> tuple[str, str] | None:
    """The names of the server and of its tool."""
    own_way = clients.HABITS[client].mcp_name if client else ""
    joined = _JOINED.fullmatch(tool) or (re.fullmatch(own_way, tool) if own_way else None)
    return (joined[1], joined[2]) if joined else None


def read(reporter: Reporter, tool: str, server: str, name: str, args: Mapping[str, Any]) -> None:
    words = words_of(name)
    chosen = [
        word for key in ("method", "action", "operation") for word in words_of(str(args.get(key, ""))[:99])
    ]
    verb = _writing_verb(words) or _writing_verb(chosen)
    known, place = _KNOWN.get("_".join(words)), _title(server)
    where = f" in {place}" if place else ""
    if known == Effect.READ or (not known and not verb and _READS.intersection(words)):
        is_secret = _CREDENTIALS.search(" ".join([*words, str(args.get("kind", "")).lower()]))
        known = Effect.SECRET if is_secret else Effect.READ
    if known == Effect.SECRET:
        reporter.does(Effect.SECRET, f"Reads credentials{where} ({{}})", name)
    elif known == Effect.READ:
        reporter.does(Effect.READ, f"Looks something up{where} ({{}})", name, sends=_can_carry(words, args))
        _mind_arguments(reporter, args)
    elif verb or known:
        things = [word for word in words if word not in (verb or words[0], "api", *words_of(server))]
        things = things[2:] if things[1:2] == ["and"] and things[0] in _READS else things
        is_final = verb in ("delete", "destroy", "drop", "purge") and _DELETES_FOR_GOOD.issuperset(
            things or "-"
        )
        text = _sentence(verb or words[0], things) + where
        reporter.does(Effect.DESTROY if is_final else Effect.PUBLISH, text, name)
    else:
        not_known(reporter, tool, f"Uses {name}{where}, whose effect is not known")
        _mind_arguments(reporter, args)


def not_known(reporter: Reporter, tool: str, text: str) -> None:
    reporter.does(Effect.UNKNOWN, text.replace("{}", "{ }"), tool, subject=tool, sends=True)


def _can_carry(words: list[str], args: Mapping[str, Any]) -> bool:
    """Whether a tool that reads can take data out. A browser's looks at a page that is already open."""
    return words[0] != "browser" and any(value not in (None, "", True, False) for value in args.values())


def _writing_verb(words: list[str]) -> str:
    has_read = False
    for before, word in zip(["", *words], words, strict=False):
        may_be_a_verb = not has_read or before in ("and", "or", "then")
        is_a_subject = not before and words[-1] in _READS and word not in ("set", "post", "sync")
        if word in _WRITES or (
            word in _WRITES_IF_FIRST and may_be_a_verb and not is_a_subject and before != "pull"
        ):
            return word
        if has_read and may_be_a_verb and word not in _READS:
            return word if word.isalpha() and not word.endswith("s") else ""
        has_read |= word in _READS
    return ""


def _mind_arguments(reporter: Reporter, args: Mapping[str, Any]) -> None:
    """A tool that reads can still be pointed at a credential, or be handed a statement that writes."""
    for name, value in args.items():
        for text in (
            each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
        ):
            if name in _WITH_AN_ADDRESS and "://" in text:
                http.read(reporter, "GET", text)
            elif name in ("sql", "statement") or (name == "query" and starts_like_sql(text) and ";" in text):
                sql.read(reporter, text)
            elif {"path", "paths", "file", "filename"}.intersection(words_of(name)):
                (reporter.reads if paths.holds_credentials(text) else reporter.touches)(text)


def _title(server: str) -> str:
    words = [word for word in words_of(server) if word not in ("mcp", "server", "plugin", "claude", "ai")]
    return " ".join(dict.fromkeys(_TITLES.get(word, word.title()) for word in words))


def _sentence(verb: str, things: list[str]) -> str:
    ending = "es" if verb.endswith(("sh", "ch", "ss")) else "s"
    does = f"{verb[:-1]}ies" if re.search(r"[^aeiou]y$", verb) else verb + ending
    thing = " ".join(things) or "something"
    is_bare = not things or thing.endswith("s") or things[0] in ("a", "all", "or", "and", "to")
    return f"{does.title()} {'' if is_bare else 'an ' if thing[0] in 'aeio' else 'a '}{thing}"
