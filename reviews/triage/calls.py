"""A call as the policy sees it."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from reviews.inspection import Finding, Inspection, Workspace, inspect
from reviews.inspection.calls import METADATA_ARGUMENTS
from reviews.inspection.effects import Reach
from reviews.text import exact_json
from reviews.triage.words import Source


@dataclass(frozen=True)
class Origin:
    """Where the run got one of the call's values."""

    arg: str  # its dotted path
    source: Source
    is_recipient: bool


@dataclass(frozen=True)
class Call:
    agent: str
    tool: str
    args: Mapping[str, Any]
    risk: str  # as the agent gave it
    capability: str = ""
    require_human: bool = False
    inspection: Inspection | None = None  # None if the tool cannot be read
    workspace: Workspace | None = None
    origins: tuple[Origin, ...] | None = None  # None if the run's history is not known
    asks_again: str = ""  # why a person who saw an earlier form of it must see this one
    is_owned: bool = False  # its agent belongs to a person

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Worst first."""
        return self.inspection.findings if self.inspection else ()

    @property
    def is_read(self) -> bool:
        """Whether the findings come from its arguments, and not only from its tool's name."""
        return bool(self.inspection and self.inspection.argument)

    @property
    def essential_args(self) -> Mapping[str, Any]:
        """Without those that only say why or for how long. Of a tool that is not read, any may matter."""
        if not self.is_read:
            return self.args
        return {name: value for name, value in self.args.items() if name not in METADATA_ARGUMENTS}

    @cached_property
    def identity(self) -> str:
        """Equal for calls that do the same: with another description, more spaces, or 40.0 for 40."""
        return fingerprint(self.tool, _plainly(self.essential_args), None, None, None)

    @cached_property
    def reach(self) -> Reach | None:
        """A stored inspection lacks it, so a past call is read again if a rule asks."""
        found = self.inspection
        if found and self.is_read and not found.reach:
            found = inspect(self.tool, self.args, self.workspace)
        return found.reach if found else None

    @property
    def has_doubtful_recipient(self) -> bool:
        return any(each.is_recipient and each.source.is_doubtful for each in self.origins or ())

    def doing_only(self, *findings: Finding) -> Self:
        assert self.inspection
        return replace(self, inspection=replace(self.inspection, findings=findings))


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(exact_json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _plainly(value: Any) -> Any:
    if isinstance(value, str):
        value = value.strip()
        return re.sub(" {2,}", " ", value) if "  " in value and len(value) < 1000 else value
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(value)
    if isinstance(value, int):
        return value
    if isinstance(value, dict | Mapping):
        return {name: _plainly(item) for name, item in value.items() if item is not None}
    return list(map(_plainly, value)) if isinstance(value, list) else value
