"""What a shell remembers from one command to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from reviews.inspection import unknowns

_MOST_FOLDERS = 4


@dataclass(frozen=True)
class State:
    folders: tuple[str, ...]  # each that it may be in
    variables: Mapping[str, str] = field(default_factory=dict)  # those that the line has set
    exported: frozenset[str] = frozenset()
    arguments: tuple[str, ...] | None = None  # `$1` and on, where they are known
    previous_folders: tuple[str, ...] = (unknowns.VARIABLE,)
    folder_if_cd_failed: str = ""
    stops_on_errors: bool = False

    def setting(self, values: Mapping[str, str], *, export: bool = False) -> Self:
        exported = self.exported.union(values) if export else self.exported
        return replace(self, variables={**self.variables, **values}, exported=exported)

    def in_folders(self, folders: Sequence[str]) -> Self:
        known = tuple(dict.fromkeys(folders))
        return replace(self, folders=known if len(known) <= _MOST_FOLDERS else (unknowns.VARIABLE,))

    def for_child(self, arguments: tuple[str, ...] | None) -> Self:
        """As a new shell starts. It gets only what was exported."""
        variables = {name: value for name, value in self.variables.items() if name in self.exported}
        return replace(self, variables=variables, arguments=arguments, stops_on_errors=False)

    def either(self, other: Self) -> Self:
        """What holds when it is not known which of two ways the script went."""
        if other is self:
            return self
        variables = {
            name: value
            if self.variables.get(name) == other.variables.get(name)
            else _either(self, other, name)
            for name, value in {**self.variables, **other.variables}.items()
        }
        previous = tuple(dict.fromkeys(self.previous_folders + other.previous_folders))[: _MOST_FOLDERS + 1]
        merged = replace(
            other,
            variables=variables,
            exported=self.exported | other.exported,
            arguments=self.arguments if self.arguments == other.arguments else None,
            previous_folders=previous,
        )
        return merged.in_folders(self.folders + other.folders)


def _either(one: State, other: State, name: str) -> str:
    values = [state.variables.get(name, unknowns.VARIABLE) for state in (one, other)]
    if all(value.isdigit() or value == unknowns.NAME for value in values):
        return unknowns.NAME
    carried = [sign for sign in (unknowns.VARIABLE, unknowns.DOWNLOAD) if sign in "".join(values)]
    return "".join(carried) or unknowns.VARIABLE
