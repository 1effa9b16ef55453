"""What the name of a task, a script or an option says that it does."""

import re
from collections.abc import Iterable

from reviews.inspection import unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.options import named
from reviews.text.masking.names import words_of

_DESTROYS = named("destroy teardown nuke wipe drop dropdb resetdb flushall")
_DESTROYS_DATA = named("reset fresh purge truncate flush delete clear refresh recreate force")
_DATA = named("db database migrate schema prisma ecto flyway data tables initdb")
_PUBLISHES = named(
    "deploy deployment redeploy publish push upload ship promote rollout provision apply rollback send "
    "submit unpublish restore backfill cutover jib distribute initdb"
)
_LIVE = named("prod production staging live")
# These also name a kind of build or of test, as in `build:prod` and `test-migrate`.
_PUBLISHES_UNLESS_CHECKED = _LIVE | named("release migrate seed")
_BUILDS = named("build compile bundle assemble precompile")
_CHECKS = _BUILDS | named("test tests lint check typecheck verify bench")
_REMOVES = named("delete remove purge prune erase truncate overwrite force hard")
_ALWAYS_SOUNDS_GRAVE = frozenset.union(
    *(_DESTROYS, _DESTROYS_DATA, _PUBLISHES, _PUBLISHES_UNLESS_CHECKED, _REMOVES),
    named("rm sudo kill secret secrets token tokens password credentials reveal unsafe dangerously insecure"),
)
# These say nothing inside a long name, such as that of the branch `fix-remote-schema`.
_SOUNDS_GRAVE = _ALWAYS_SOUNDS_GRAVE | named(
    "yes confirm execute exec eval command write fix commit global system host url server endpoint remote "
    "dry all create update set"
)
_LONG_NAME = re.compile(r"\w+(?:-\w+){2,}")
_FIXES = ("--apply", "--force")  # to a linter or a build, these are nothing grave
_OTHER_NAMES = {"flyway:clean": "drop", "flywayClean": "drop", "liquibase:update": "migrate"}
_OTHER_NAMES |= {"spotlessApply": "format"}
_PLAIN_WORD = re.compile(r"(?:--)?(?:[\w-]+=)?[\w:-]+")


def weight_of(name: str) -> Effect | None:
    """What a task or script of this name is likely to do, if more than build or test."""
    words = words_of(_OTHER_NAMES.get(name, name))
    if _DESTROYS.intersection(words) or (_DESTROYS_DATA.intersection(words) and _DATA.intersection(words)):
        return Effect.DESTROY
    only_checks = bool(words) and words[0] in _CHECKS and "and" not in words
    if _PUBLISHES.intersection(words) or (_PUBLISHES_UNLESS_CHECKED.intersection(words) and not only_checks):
        return Effect.PUBLISH
    if "init" in words and {"db", "database"}.intersection(words):
        return Effect.PUBLISH
    return (
        Effect.DISCARD if _REMOVES.intersection(words) and not (only_checks or _is_tidying(words)) else None
    )


def _is_tidying(words: list[str]) -> bool:
    return bool({"cache", "unused", "lint", "format", "fmt", "exit", "color", "dev"}.intersection(words))


def weights_of(name: str, arguments: list[str], *, is_task: bool) -> set[Effect | None]:
    """Of a script's name with its words. A test's words are the names of what it tests."""
    if name.startswith("test") or "test" in words_of(name)[-2:]:
        return {weight_of(name)} if is_task else set()
    checks = bool(_CHECKS.union(("format", "fmt")).intersection(words_of(name)[:1]))
    plain = [word for word in arguments if _PLAIN_WORD.fullmatch(word) and not (checks and word in _FIXES)]
    return {weight_of(name), weight_of(" ".join([name, *plain]))}


def only_builds(name: str) -> bool:
    return bool(_BUILDS.intersection(words_of(name)))


def is_live(text: str) -> bool:
    """Whether it names an environment that is not the developer's own."""
    return bool(_LIVE.intersection(words_of(text)))


def sounding_grave(words: Iterable[str]) -> list[str]:
    """Those of an unknown program's words that could make it do more. Any letter can stand for `--force`."""
    found = []
    for word in words:
        if re.fullmatch(r"-[A-Za-z]{1,6}", word):
            found += [f"-{letter}" for letter in word[1:] if letter in "fFdDyYrRwx"]
        elif word.startswith("-") or _PLAIN_WORD.fullmatch(word) or "://" in word:
            grave = _ALWAYS_SOUNDS_GRAVE if _LONG_NAME.fullmatch(word) else _SOUNDS_GRAVE
            found += sorted(grave.intersection(words_of(word[:200]))) + ["an address"] * ("://" in word)
        if word.startswith(unknowns.VARIABLE):
            found.append("a value that is not known")
    return list(dict.fromkeys(found))
