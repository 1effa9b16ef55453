"""The pieces that the tables of programs are made of.

A table maps names, with `|` between spellings, to a row: a function that reports what the command does.
Whatever no row names is `unknown`.
"""

import re
from collections.abc import Mapping
from itertools import product

from reviews.inspection import unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.options import named, parse

Table = Mapping[str, Row]

_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]{0,30}")


def spelt_out(table: Table) -> dict[tuple[str, ...], Row]:
    """With a key for each spelling: `"pr list|view"` stands for `pr list` and `pr view`."""
    return {
        words: row
        for names, row in table.items()
        for words in product(*(n.split("|") for n in names.split()))
    }


def all_words(command: Command) -> str:
    return " ".join(command.args)


def does(effect: Effect, text: str, *, valued: str | None = None) -> Row:
    """Its target is all its words or, if its options with a value are named, its operands."""

    def row(command: Command) -> None:
        operands = command.options(valued or "").operands
        target = all_words(command) if valued is None else " ".join(operands)
        command.does(
            effect, text if "{}" in text else f"{text} ({command.sort}{' {}' if target else ''})", target
        )

    return row


def nothing(command: Command) -> None:
    """It changes nothing and shows nothing of note."""


def prints_a_name(command: Command) -> None:
    command.output = unknowns.NAME


def looks(command: Command) -> None:
    command.does(Effect.READ, "Looks something up with {}")


def fetches(command: Command) -> None:
    command.does(Effect.FETCH, "Reads from the network with {}")
    command.output = unknowns.DOWNLOAD


def shows_secrets(command: Command) -> None:
    does(Effect.SECRET, "Shows credentials")(command)


def not_known(command: Command) -> None:
    """A program or subcommand that no table has. Its target is the subcommand that it seems to be given."""
    leading = [word for word in command.args[:2] if _SUBCOMMAND.fullmatch(word)]
    leading = leading if leading == command.args[: len(leading)] else []
    target = " ".join([command.sort, *(leading or command.args)])
    is_definite = bool(leading) or not any(map(unknowns.can_be_anything, command.args))
    if " " not in command.sort:
        command.sort = " ".join([command.sort, *leading[:1]])
    shown = "{}" if leading else command.sort.replace("{}", "{ }")
    command.does(Effect.UNKNOWN, f"Runs {shown}, whose effect is not known", target, definite=is_definite)


def when(names: str, then: Row, otherwise: Row) -> Row:
    """`then` if the command has one of these options."""
    return lambda command: (then if command.options().has(names) else otherwise)(command)


def unless(names: str, row: Row) -> Row:
    """The row holds only without these options, which run programs or write files."""

    def checked(command: Command) -> None:
        command.refuse(command.options(), names)
        row(command)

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
        command.args, command.sort = kept + rest, " ".join([command.sort, *words])
        for place in parse(kept if words == ("run",) else command.args, command.shared_options).values(
            folder
        ):
            command.move_to(place)
        if words in rows:
            rows[words](command)
        elif operands := command.options().operands:
            command.report.hides_commands |= not unknowns.is_known(operands[0])
            other(command)
        else:
            bare(command)

    return row


def runs_the_rest(valued: str = "", flags: str = "", *, skip: int = 0) -> Row:
    """A wrapper: after its options and `skip` operands comes a command."""

    def row(command: Command) -> None:
        command.call(command.strict_options(flags, valued, stop=True).operands[skip:])

    return row
