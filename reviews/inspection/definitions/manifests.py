"""Tasks that are kept as JSON, TOML or YAML."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable
from functools import reduce
from typing import Any

from reviews.inspection.definitions.recipes import UNKNOWN, Include, Recipe
from reviews.inspection.shell.options import named

_TOML_TABLES = (
    "tasks scripts tool.poe.tasks tool.pdm.scripts tool.rye.scripts "
    "tool.pixi.tasks tool.hatch.envs.default.scripts"
)
_RUNS = ("run", "cmd", "cmds", "command", "shell", "defer", "status", "preconditions", "sh")
_NAMES_TASKS = sorted(
    named("depends depends_post depends-on deps dependencies sequence chain composite task ref")
)
_ONLY_DESCRIBES = named(
    "description desc help summary sources outputs inputs generates alias aliases silent hide"
)
_TEMPLATE = re.compile(r"\{\{.*?\}\}")


def _table(load: Callable[[str], Any], text: str, places: str) -> dict[str, Any]:
    try:
        document = load(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}

    def part(outer: Any, key: str) -> Any:
        return outer.get(key) if isinstance(outer, dict) else None

    tables = (reduce(part, place.split("."), document) for place in places.split())
    return {name: task for table in tables if isinstance(table, dict) for name, task in table.items()}


def _recipe(
    tasks: dict[str, Any], name: str, arguments: list[str], around: tuple[str, ...] = ()
) -> Recipe | None:
    """`around` has the patterns of the names of the tasks that run before and after it."""
    if name not in tasks:
        return None
    recipe = Recipe()
    before, after = (
        [each] if (each := pattern.format(name)) in tasks else [] for pattern in around or ("", "")
    )
    for each in (*before, name):
        _visit(recipe, tasks, each)
    if arguments and recipe.lines:
        recipe.lines[-1] += f" {shlex.join(arguments)}"
    for each in after:
        _visit(recipe, tasks, each)
    return recipe


def _visit(recipe: Recipe, tasks: dict[str, Any], name: str) -> None:
    if name not in tasks:
        recipe.is_whole = False
    elif recipe.enter(name):
        _add(recipe, tasks, tasks[name], "")


def _add(recipe: Recipe, tasks: dict[str, Any], part: Any, folder: str, *, names_tasks: bool = False) -> None:
    if isinstance(part, str) and (names_tasks or part.startswith("@")) and part.lstrip("@") in tasks:
        _visit(recipe, tasks, part.lstrip("@"))
    elif isinstance(part, str):
        line = _TEMPLATE.sub(UNKNOWN, f"cd {shlex.quote(folder)} || exit; {part}" if folder else part)
        recipe.lines.append(line.strip().removeprefix("@"))
    elif isinstance(part, list) and len(recipe.lines) + len(part) < 1000:
        for each in part:
            _add(recipe, tasks, each, folder, names_tasks=names_tasks)
    elif isinstance(part, dict):
        folder = str(part.get("dir") or part.get("cwd") or folder)
        settings = part["env"] if isinstance(part.get("env"), dict) else {}
        exports = "".join(f"export {name}={shlex.quote(str(value))}; " for name, value in settings.items())
        for key in (key for key in _NAMES_TASKS if key in part):
            _add(recipe, tasks, part[key], "", names_tasks=True)
        first = len(recipe.lines)
        for key in (key for key in _RUNS if key in part):
            is_words = key == "cmd" and isinstance(part[key], list)
            _add(recipe, tasks, shlex.join(map(str, part[key])) if is_words else part[key], folder)
        recipe.lines[first:] = [exports + line for line in recipe.lines[first:]]
        recipe.is_whole &= not part.keys() - {*_RUNS, *_NAMES_TASKS, *_ONLY_DESCRIBES, "dir", "cwd", "env"}
    else:
        recipe.is_whole = False


def package_json(text: str, name: str, arguments: list[str], _: Include) -> Recipe | None:
    scripts = _table(json.loads, text, "scripts")
    if name == "install":  # what installing runs of the project's own
        hooks = ["preinstall", "install", "postinstall", "prepare"]
        return _recipe(scripts | {"": {"sequence": [each for each in hooks if each in scripts]}}, "", [])
    return _recipe(scripts, name, arguments, ("pre{}", "post{}"))


def composer_json(text: str, name: str, arguments: list[str], _: Include) -> Recipe | None:
    return _recipe(_table(json.loads, text, "scripts"), name, arguments)


def deno_json(text: str, name: str, arguments: list[str], _: Include) -> Recipe | None:
    return _recipe(_table(json.loads, text, "tasks"), name, arguments)


def toml_tasks(text: str, name: str, arguments: list[str], _: Include) -> Recipe | None:
    return _recipe(_table(tomllib.loads, text, _TOML_TABLES), name, arguments, ("pre_{}", "post_{}"))


def taskfile(text: str, name: str, arguments: list[str], _: Include) -> Recipe | None:
    import yaml  # slow to import, and seldom needed

    def load(source: str) -> Any:
        try:
            return (
                None if re.search(r"[:-] \*\w", source) else yaml.safe_load(source)
            )  # an alias can be a bomb
        except yaml.YAMLError:
            return None

    return _recipe(_table(load, text, "tasks"), name or "default", [])
