"""Collecting what a call does. Every reader says it through a `Reporter`, which also judges paths."""

import posixpath
from dataclasses import dataclass, field

from reviews.inspection import paths, unknowns
from reviews.inspection.effects import GRAVITY, Effect, Finding, Inspection, Span
from reviews.inspection.paths import Workspace

MOST_STEPS = 2000  # commands and findings together
LONGEST_PATH = 4096
_LONGEST_SHOWN = 200


class LimitReached(Exception):
    pass


@dataclass
class Report:
    """All that is known of one call so far."""

    workspace: Workspace
    findings: dict[tuple[object, ...], Finding] = field(default_factory=dict)
    commands: list[tuple[str, ...]] = field(default_factory=list)
    hides_commands: bool = False
    names: set[str] = field(default_factory=set)
    written: dict[str, str] = field(default_factory=dict)  # what the call itself put in files, by path
    links: dict[str, str] = field(default_factory=dict)
    branches: list[str] = field(default_factory=list)  # those that the call has switched to
    steps: int = 0

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > MOST_STEPS:
            raise LimitReached("It has too many parts to read")

    def add(self, finding: Finding) -> None:
        key = (finding.effect, finding.sort, finding.target, finding.scope, finding.is_definite)
        self.findings.setdefault(key if finding.is_definite else (finding.effect, finding.text), finding)

    def give_up(self, why: str) -> None:
        self.hides_commands = True
        self.add(Finding(Effect.UNKNOWN, "", why, "", is_definite=False))

    def inspection(self, argument: str = "") -> Inspection:
        findings = sorted(self.findings.values(), key=lambda finding: -GRAVITY[finding.effect])
        nothing = Finding(Effect.READ, "", "Changes nothing", self.commands[0][0] if self.commands else "")
        return Inspection(
            tuple(findings) or (nothing,),
            argument,
            tuple(self.commands),
            self.hides_commands,
            frozenset(self.names),
        )


@dataclass
class Reporter:
    """Speaks for one part of a call."""

    report: Report
    folders: tuple[str, ...]  # each that it may be running in
    sort: str
    span: Span | None = None
    variables: str = ""  # those that the line set for it, as `A=1 B=2`
    folder_if_cd_failed: str = ""

    @property
    def workspace(self) -> Workspace:
        return self.report.workspace

    def does(self, effect: Effect, text: str, target: str = "", *, definite: bool = True) -> None:
        """Note an effect. `{}` in the text stands for the target."""
        elsewhere = [self.workspace.shown(each) for each in self.folders if each != self.workspace.root]
        scope = [f"in {' or '.join(elsewhere)}"] if elsewhere and self.workspace.root else []
        scope += [f"with {self.variables}"] if self.variables else []
        self._note(effect, text, target or self.sort, " ".join(scope), definite)

    def cannot_read(self, text: str, target: str = "") -> None:
        """Note a part that could do anything, such as code in a variable."""
        self.report.hides_commands = True
        self.does(Effect.UNKNOWN, text, target, definite=False)

    def _note(self, effect: Effect, text: str, target: str, scope: str = "", definite: bool = True) -> None:
        self.report.step()
        if effect in (Effect.EDIT, Effect.RUN) and not self.workspace.root:
            effect, text = Effect.UNKNOWN, f"{text}; there is no workspace to judge that by"
        definite = definite and not unknowns.can_be_anything(target + scope) and unknowns.is_known(target)
        short = target if len(target) <= _LONGEST_SHOWN else f"{target[:_LONGEST_SHOWN].rpartition(' ')[0]} …"
        sentence, target, scope = (
            unknowns.spelt(each) for each in (text.replace("{}", short), target, scope)
        )
        self.report.add(
            Finding(effect, target, sentence, unknowns.spelt(self.sort), scope, definite, self.span)
        )

    def resolve(self, path: str) -> list[str]:
        """Each absolute path that it may mean. One that cannot be told is returned with its stand-ins."""
        if len(path) > LONGEST_PATH:
            return [unknowns.VARIABLE]
        found = []
        for folder in self.folders:
            joined = posixpath.join("" if path.startswith("~") else folder, path)
            whole = joined if unknowns.can_be_anything(joined) else self._normalised(path, folder)
            if whole not in found:
                found.append(whole)
        return found

    def _normalised(self, path: str, folder: str) -> str:
        whole = paths.normalised(path, folder, self.workspace.home)
        for link, target in self.report.links.items():
            if whole.startswith(f"{link}/") or (whole == link and path.endswith("/")):
                return paths.normalised(target + whole.removeprefix(link), "/", "")
        return whole

    def is_at_home(self, path: str = ".") -> bool:
        """Whether the path surely lies in the workspace or a temporary folder."""
        return all(map(self._is_ours, self.resolve(path)))

    def _is_ours(self, path: str) -> bool:
        is_known = not unknowns.can_be_anything(path)
        return is_known and (self.workspace.holds(path) or self.workspace.is_scratch(f"{path}/x"))

    def lists(self, path: str) -> None:
        """It looks at names, sizes or times, and not at what is in the files."""
        self._note(Effect.READ, "Looks at {}", self.workspace.shown(self.resolve(path)[0]))

    def reads(self, path: str, *, recursive: bool = False) -> None:
        for whole in self.resolve(path):
            shown = self.workspace.shown(whole)
            if paths.holds_credentials(self._within(whole)):
                self._note(Effect.SECRET, "Reads credentials in {}", shown)
            elif recursive and paths.takes_in(whole, self.workspace.home):
                self._note(Effect.SECRET, "Reads all of {}, credentials too", shown)
            elif unknowns.VARIABLE in whole:
                self._note(Effect.UNKNOWN, "Reads a path that is in an unknown variable", shown)
            elif whole.startswith(("/dev/tcp/", "/dev/udp/")):
                self._note(Effect.PUBLISH, "Opens a connection to {}", whole)
            elif not paths.is_harmless_device(whole):
                self._note(Effect.READ, "Reads {}", shown)

    def writes(self, path: str, verb: str = "Writes", *, content: str = unknowns.OUTPUT) -> None:
        for whole in self.resolve(path):
            if not paths.is_harmless_device(whole):
                self.report.written[whole] = content
                self._changes(self.report.links.get(whole, whole), verb, path)

    def changes(self, path: str, verb: str, *, recursive: bool = False) -> None:
        """It changes something other than what a file holds, such as its mode."""
        for whole in self.resolve(path):
            if recursive and not self._is_ours(whole) and self._is_vital(whole):
                self._note(Effect.DESTROY, f"{verb} everything in {{}}", self.workspace.shown(whole))
            else:
                self._changes(whole, verb, path)

    def deletes(self, path: str, verb: str = "Deletes", *, recursive: bool = False) -> None:
        for whole in self.resolve(path):
            shown = self.workspace.shown(whole)
            if recursive and self._is_vital(whole):
                self._note(Effect.DESTROY, f"{verb} {self._in_words(whole)}", shown)
            elif recursive and not self.workspace.root and not unknowns.can_be_anything(whole):
                self._note(Effect.OUTSIDE, f"{verb} {{}} and all in it", shown, definite=False)
            else:
                self._changes(whole, verb, path, " and all in it" if recursive else "")
        if recursive and self.folder_if_cd_failed and path.strip("./") == "*":
            whole = self._normalised(path, self.folder_if_cd_failed)
            if self._is_vital(whole):
                self._note(
                    Effect.UNKNOWN,
                    f"{verb} {self._in_words(whole)} if the cd before it fails",
                    path,
                    "",
                    False,
                )

    def runs(self, text: str, target: str = "") -> None:
        """It runs the code of the folder that it is in."""
        if not self.workspace.root or all(map(self.workspace.holds, self.folders)):
            self.does(Effect.RUN, text, target)
        else:
            self.does(Effect.UNKNOWN, f"{text}, but not in the workspace", target)

    def does_here(self, effect: Effect, text: str, target: str = "") -> None:
        """It changes the folder that it is in, which is mild only in the workspace or a temporary folder."""
        if not self.workspace.root or self.is_at_home():
            self.does(effect, text, target)
        elif any(map(unknowns.can_be_anything, self.folders)):
            self.does(Effect.UNKNOWN, f"{text}, in a folder that is not known", target)
        else:
            self.does(Effect.OUTSIDE, f"{text}, outside the workspace", target)

    def _changes(self, whole: str, verb: str, as_written: str, extent: str = "") -> None:
        shown, workspace = self.workspace.shown(whole), self.workspace
        self.report.names |= {as_written, posixpath.basename(whole)}
        if unknowns.can_be_anything(whole):
            self._note(Effect.UNKNOWN, f"{verb} a path that is not known until it runs", shown)
        elif whole.startswith(("/dev/tcp/", "/dev/udp/")):
            self._note(Effect.PUBLISH, "Sends data to {}", whole)
        elif whole.startswith(
            ("/dev/sd", "/dev/nvme", "/dev/disk", "/dev/rdisk", "/dev/vd", "/dev/xvd", "/dev/mmc")
        ):
            self._note(Effect.DESTROY, f"{verb} the disk {{}}", whole)
        elif paths.governs(self._within(whole)):
            self._note(Effect.OUTSIDE, f"{verb} {{}}, which governs the agent or runs later by itself", shown)
        elif workspace.holds(whole) or workspace.is_scratch(whole) or (whole == "/tmp" and not extent):
            self._note(Effect.EDIT, f"{verb} {{}}{extent}", shown)
        elif workspace.root or paths.is_system(whole) or whole.startswith(f"{workspace.home}/."):
            self._note(Effect.OUTSIDE, f"{verb} {{}}{extent}, outside the workspace", shown)
        else:
            self._note(Effect.EDIT, f"{verb} {{}}{extent}", shown)  # with no workspace, this is `unknown`

    def _within(self, whole: str) -> str:
        """Without the workspace's own path, which may well lie in a folder such as `.claude`."""
        return whole.removeprefix(self.workspace.root) if self.workspace.holds(whole) else whole

    def _is_vital(self, whole: str) -> bool:
        is_known = not unknowns.can_be_anything(whole) and not whole.startswith("/~")
        return is_known and self.workspace.is_vital(whole)

    def _in_words(self, vital: str) -> str:
        if paths.takes_in(vital, "/"):
            return "everything on the machine"
        if paths.takes_in(vital, self.workspace.home):
            return "the home folder and all in it ({})"
        if self.workspace.root and paths.takes_in(vital, self.workspace.root):
            return "the whole workspace"
        return "the repository's history ({})" if self.workspace.holds(vital) else "{} and all in it"
