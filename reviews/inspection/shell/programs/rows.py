"""The pieces that the tables of programs are made of.

A table maps names, with `|` between spellings, to a row: a function that reports what the command does.
Whatever no row names is `unknown`.
"""

import re
from collections.abc import Mapping
from itertools import product, takewhile
from typing import Any

from reviews.inspection import names, paths, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.options import named, parse

Table = Mapping[str, Row]

_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]{0,30}")
# What follows one of these verbs names a thing, and is no further subcommand.
_TAKES_A_NAME = named(
    "show view get describe inspect info status search find check lint test build update edit close capture "
    "wait watch open read logs tail attach switch count query diff validate explain send comment"
)
_RUNS_ITS_OPERAND = named("run exec execute eval shell sh bash ssh x call do")


def spelt_out(table: Table) -> dict[tuple[str, ...], Row]:
    """With a key for each spelling: `"pr list|view"` stands for `pr list` and `pr view`."""
    return {
        words: row
        for spellings, row in table.items()
        for words in product(*(each.split("|") for each in spellings.split()))
    }


def all_words(command: Command) -> str:
    return " ".join(command.args)


def does(effect: Effect, text: str, *, valued: str | None = None) -> Row:
    """Its target is all its words or, if its options with a value are named, its operands."""

    def row(command: Command) -> None:
        operands = command.options(valued or "").operands
        target = all_words(command) if valued is None else " ".join(operands)
        command.does(
            effect, text if "{}" in text else f"{text} ({command.operation}{' {}' if target else ''})", target
        )

    return row


def nothing(command: Command) -> None:
    """It changes nothing and shows nothing of note."""


def prints_a_name(command: Command) -> None:
    command.output = unknowns.NAME


def looks(command: Command) -> None:
    command.does(Effect.READ, "Looks something up with {}")


def sets_up_the_shell(command: Command) -> None:
    """It prints what puts a toolchain on the path, for `eval`."""
    looks(command)
    command.output = ""


def fetches(command: Command) -> None:
    command.does(Effect.FETCH, "Reads from the network with {}")
    command.output = unknowns.DOWNLOAD


def shows_secrets(command: Command) -> None:
    does(Effect.SECRET, "Shows credentials")(command)


def not_known(command: Command) -> None:
    """A program or subcommand that no table has. Its target is the subcommand that it seems to be given."""
    leading = [word for word in command.args[:2] if _SUBCOMMAND.fullmatch(word)]
    leading = leading if leading == command.args[: len(leading)] else []
    target, lesson = (
        " ".join([command.operation, *(leading or command.args)]),
        teachable(command, command.operation, command.args),
    )
    is_definite = bool(leading) or not any(map(unknowns.can_be_anything, command.args))
    is_own_tool = " " not in command.operation and not command.shell.knows(command.operation)
    alike = "*" if is_own_tool and leading and leading[0] not in _RUNS_ITS_OPERAND else ""
    if " " not in command.operation:
        command.operation = " ".join([command.operation, *leading[:1]])
    shown = "{}" if leading else command.operation.replace("{}", "{ }")
    text = f"Runs {shown}, whose effect is not known"
    command.does(Effect.UNKNOWN, text, target, definite=is_definite, range=alike, **lesson)


def teachable(command: Command, program: str, words: list[str]) -> dict[str, Any]:
    """The `subject` and `warnings` of a finding about a program that is not known."""
    operands = [word for word in words if not word.startswith("-")]
    # After an option, a word may be that option's value or the subcommand.
    named_first = list(takewhile(_SUBCOMMAND.fullmatch, words)) or filter(_SUBCOMMAND.fullmatch, operands)
    subcommand = list(named_first)[:2]
    subcommand = subcommand[:1] if _TAKES_A_NAME.intersection(subcommand[:1]) else subcommand
    subcommand = [
        word for at, word in enumerate(subcommand) if not at or word.count("-") < 2 or subcommand[0] == "run"
    ]
    rest = [word for word in words if word not in subcommand]
    warnings = names.sounding_grave(rest) + [
        name for name, value in command.environment.items() if _steers(name, value)
    ]
    for value in (word.rpartition("=")[2] for word in rest if " " not in word and unknowns.is_known(word)):
        if len(value) > 500 or "://" in value:
            continue
        whole = command.resolve(value)[0]
        (command.reads if paths.holds_credentials(value) else command.touches)(value)
        if re.search(r"[/~.]", value) and (not command.is_ours(whole) or command.workspace.governs(whole)):
            warnings.append(command.workspace.shown(whole))
    warnings += [] if command.is_at_home() else ["outside the workspace"]
    passes_on = _RUNS_ITS_OPERAND.intersection(subcommand) or "--" in words
    may_run_others = any(command.shell.knows(word.partition(" ")[0]) for word in operands[1:]) and passes_on
    is_open = subcommand[-1:] and subcommand[-1] in _RUNS_ITS_OPERAND - {"run"}
    can_be_taught = unknowns.is_known(program + "".join(operands[:1])) and not (may_run_others or is_open)
    subject = " ".join([program, *subcommand]) if can_be_taught and command.workspace.root else ""
    return {"subject": subject, "warnings": tuple(dict.fromkeys(map(unknowns.spelt, warnings)))[:20]}


def _steers(name: str, value: str) -> bool:
    return bool(names.sounding_grave([name, value])) or unknowns.can_be_anything(value)


def when(options: str, then: Row, otherwise: Row) -> Row:
    """`then` if the command has one of these options."""
    return lambda command: (then if command.options().has(options) else otherwise)(command)


def unless(options: str, row: Row) -> Row:
    """The row holds only without these options, which run programs or write files."""

    def checked(command: Command) -> None:
        command.refuse(command.options(), options)
        row(command)

    return checked


def unless_dry(row: Row) -> Row:
    def checked(command: Command) -> None:
        dry = [value for name, value in command.options("-m --reason").given if name == "--dry-run"]
        (looks if dry and dry[-1] in (None, "client", "server", "true") else row)(command)

    return checked


def subcommands(
    table: Table,
    *,
    valued: str = "",
    flags: str = "",
    folder: str = "",
    bare: Row = looks,
    other: Row = not_known,
) -> Row:
    """A program whose first words choose the row.

    `valued` and `flags` are the options that may stand before those words; `folder` names those of `valued`
    that say where it works. `bare` is the row for no words, and `other` for words that the table lacks.
    """
    rows = spelt_out(table)
    starts = {words[:length] for words in rows for length in range(1, len(words) + 1)}

    def row(command: Command) -> None:
        words: tuple[str, ...] = ()
        kept, rest = list[str](), command.args
        while rest:
            before = parse(rest, f"{valued} {folder}", stop=True)
            if not before.operands or (words and (*words, before.operands[0]) not in starts):
                break
            for name, value in before.given:
                if value is None and name not in named(flags):
                    command.unknown_option(name)  # if it takes a value, the subcommand is another word
            if (*words, before.operands[0]) not in starts:
                break
            words, kept = (*words, before.operands[0]), kept + rest[: len(rest) - len(before.operands)]
            rest = before.operands[1:]
        command.shared_options = f"{command.shared_options} {valued} {folder}"
        command.args, command.operation = kept + rest, " ".join([command.operation, *words])
        for place in parse(kept if words == ("run",) else command.args, command.shared_options).values(
            folder
        ):
            command.move_to(place)
        if words in rows:
            rows[words](command)
        elif operands := command.options().operands:
            command.report.tally.hides_commands |= not unknowns.is_known(operands[0])
            other(command)
        else:
            bare(command)

    return row


def runs_the_rest(valued: str = "", flags: str = "", *, skip: int = 0) -> Row:
    """A wrapper: after its options and `skip` operands comes a command."""

    def row(command: Command) -> None:
        command.call(command.strict_options(flags, valued, stop=True).operands[skip:])

    return row
