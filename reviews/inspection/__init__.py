"""Reading a call to say what it does. Pure: no Django, disk, network or clock, and nothing is ever run."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reviews.inspection import calls
from reviews.inspection.effects import Effect, Finding, Inspection
from reviews.inspection.paths import Workspace
from reviews.inspection.report import LimitReached, Report, Reporter
from reviews.inspection.shell.programs import Programs
from reviews.inspection.shell.walking import Walker
from reviews.inspection.tools import Recognised, Sort, recognise

__all__ = ["Declared", "Effect", "Finding", "Inspection", "Recognised", "Sort", "Workspace", "inspect"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Declared:
    """What admins have said of tools and programs of their own."""

    tools: Mapping[str, Recognised] = field(default_factory=dict)
    programs: Mapping[tuple[str, ...], Effect] = field(default_factory=dict)  # by a command's first words


def inspect(
    tool: str, args: Mapping[str, Any], workspace: Workspace | None = None, declared: Declared | None = None
) -> Inspection | None:
    """What the call does; None for a tool that cannot be read, such as `refund`."""
    workspace, declared = workspace or Workspace(), declared or Declared()
    if not (recognised := recognise(tool, args, declared.tools)):
        return None
    report = Report(replace(workspace, root="") if recognised.is_remote else workspace)
    reporter = Reporter(report, (workspace.cwd,), recognised.sort.value)
    try:
        for name in calls.FOLDER_ARGUMENTS if recognised.sort not in (Sort.LIST, Sort.SEARCH) else ():
            if isinstance(folder := args.get(name), str) and folder:
                reporter.folders = tuple(reporter.resolve(folder))
        calls.read(tool, args, recognised, reporter, Walker(report, Programs(declared.programs)))
    except LimitReached as limit:
        report.give_up(str(limit))
    except RecursionError:
        report.give_up("It is nested too deeply to read")
    except Exception:
        logger.exception("A call of %s could not be inspected", tool)
        report.give_up("The server failed to read it")
    return replace(report.inspection(recognised.argument), is_shell=recognised.sort == Sort.SHELL)
