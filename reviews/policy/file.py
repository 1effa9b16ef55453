"""The policy as a TOML file."""

import re
import tomllib
from difflib import get_close_matches
from typing import Any

import tomli_w
from pydantic import ValidationError

from reviews.errors import Refused, invalid
from reviews.policy.problems import Place, problems
from reviews.text.marks import one_line
from reviews.triage.schema import (
    Budget,
    Condition,
    InspectionSettings,
    Learned,
    Learner,
    OwnProgram,
    OwnTool,
    Part,
    Policy,
    Rule,
    SortOfCall,
)

LARGEST_FILE = 4 * 1024 * 1024
_SAVE_AS_UTF8 = "Save the file as UTF-8. (In Windows PowerShell, `>` writes UTF-16.)"
_SCOPES = ("agent", "tool", "risk", "capability", "project", "effect", "operation", "range")
_ITEMS = {
    "rules": "rule",
    "when": "condition",
    "learned": "learned change",
    "tools": "tool",
    "programs": "program",
}
_TABLES: dict[str, type[Part]] = {
    "rules": Rule,
    "when": Condition,
    "budget": Budget,
    "inspection": InspectionSettings,
    "tools": OwnTool,
    "programs": OwnProgram,
    "learner": Learner,
    "learned": Learned,
    "does": SortOfCall,
}


def read(source: bytes) -> Policy:
    """Read a file. Raises Refused, naming each place that is wrong and why."""
    document = _parse(_decode(source))
    found = _empty_scopes(document)
    try:
        policy = Policy.model_validate(document)
    except ValidationError as error:
        found += problems(error)
    if found:
        raise invalid({_name(place, document): cause + _hint(place) for place, cause in found})
    return policy


def write(policy: Policy) -> str:
    settings = policy.inspection.model_dump(include={"raises", "rate"})
    settings |= policy.inspection.model_dump(exclude={"tools", "programs"}, exclude_defaults=True)
    top = policy.model_dump(include={"timeout", "claim_within", "thresholds"})
    top |= policy.model_dump(include={"joining_needs_admin"}, exclude_defaults=True)
    parts = [
        tomli_w.dumps(top),
        *(_item("rules", rule) for rule in policy.rules),
        tomli_w.dumps(policy.model_dump(include={"capabilities", "learner"})),
        tomli_w.dumps({"inspection": settings}),
        *(_item("inspection.tools", tool) for tool in policy.inspection.tools),
        *(_item("inspection.programs", program) for program in policy.inspection.programs),
    ]
    if policy.learned:
        parts.append("# Learned from reviewers' verdicts. What these let through is spot-checked.\n")
        parts += [_item("learned", change) for change in policy.learned]
    return "\n".join(parts)


def _item(table: str, item: Part) -> str:
    given = item.model_dump(exclude_defaults=True)
    for name in _SCOPES:
        if isinstance(given.get(name), tuple) and len(given[name]) == 1:
            given[name] = given[name][0]
    # Written as a table and then renamed: given a list of short tables, tomli-w puts each on one line.
    written = tomli_w.dumps({"item": given}).replace("[item]", f"[[{table}]]", 1)
    return re.sub(r"(?m)^(\[\[?)item\.", rf"\1{table}.", written)


def _decode(source: bytes) -> str:
    if len(source) > LARGEST_FILE:
        raise Refused("too_large", "A policy file may be 4 MiB at most.")
    try:
        text = source.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Refused("invalid", f"Line {line} is not UTF-8. {_SAVE_AS_UTF8}") from None
    if "\0" in text:
        raise Refused("invalid", f"This is not UTF-8 text. {_SAVE_AS_UTF8}")
    return re.sub(r"\r+\n|\r", "\n", text)


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise Refused("invalid", "Not valid TOML: it is nested too deeply.") from None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        shown = f" The line reads: {one_line(line, 120)}" if line else ""
        raise Refused("invalid", f"Not valid TOML: {error}.{shown}") from None


def _empty_scopes(document: dict[str, Any]) -> list[tuple[Place, str]]:
    """`tool = []` could mean no tool or every tool, and a wrong guess would let everything through."""
    rules = document.get("rules")
    return [
        (("rules", index, name), "is an empty list; leave it out to mean any")
        for index, rule in enumerate(rules if isinstance(rules, list) else [])
        for name in _SCOPES
        if isinstance(rule, dict) and rule.get(name) == []
    ]


def _name(place: Place, document: dict[str, Any]) -> str:
    """Such as `rule 2 ("refunds"), condition 1, op` or `thresholds.high`."""
    words: list[str] = []
    for step in place:
        if isinstance(step, str):
            words.append(one_line(step, 60))
        elif words[-1] == "rules" and isinstance(rule := document["rules"][step], dict) and rule.get("name"):
            words[-1] = f'rule {step + 1} ("{one_line(str(rule["name"]), 60)}")'
        elif words[-1] in _ITEMS:
            words[-1] = f"{_ITEMS[words[-1]]} {step + 1}"
    return (", " if any(isinstance(step, int) for step in place) else ".").join(words)


def _hint(place: Place) -> str:
    *tables, name = (step for step in place if isinstance(step, str))
    table = _TABLES.get(tables[-1]) if tables else Policy
    known = [field.alias or key for key, field in table.model_fields.items()] if table else []
    if table is None or name in known:
        return ""
    if close := get_close_matches(name.lower(), known, n=1):
        return f"; the nearest is {close[0]}"
    if name in Policy.model_fields:
        return "; move it above the first table"
    return f"; those are {', '.join(known)}"
