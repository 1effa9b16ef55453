"""gh and glab."""

import re
from collections.abc import Iterator

from reviews.inspection import graphql, unknowns
from reviews.inspection.effects import CURRENT_BRANCH, Effect
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.programs.git_remotes import current_branch, what_it_sends
from reviews.inspection.shell.programs.rows import Table, does, not_known, shows_secrets, subcommands, when

# What is written, as opposed to what it is written on. Any other option is part of the target.
_WORDING = "-b -t -m -F -n --body --title --message --description --notes --body-file --notes-file --comment"
# A reply in any of its threads is a comment on the pull request or issue, which is then the target.
_COMMENTS = re.compile(
    r"(?:repos|projects)/(?P<repository>.+)/(?P<kind>pulls|merge_requests|issues)/(?P<number>\d+)"
    r"/(?:comments(?:/\w+/replies)?|notes|discussions(?:/\w+/notes)?)"
)
_NUMBER = re.compile(r"(?<![^ /])\d+(?![^ /])")


def _looks(command: Command) -> None:
    command.does(Effect.READ, "Reads from the forge ({})")


def _without_wording(args: list[str], wording: list[str]) -> Iterator[str]:
    """By place, since a comment's text can equal a word that matters: `gh pr comment 5 -b 5`."""
    words = iter(args)
    for word in words:
        if word in wording:
            next(words, None)
        elif word.partition("=")[0] not in wording:
            yield word


def _any_number(target: str) -> str:
    return _NUMBER.sub("#", target) if _NUMBER.search(target) else ""


def _branch_behind(command: Command) -> str:
    """Of a pull request that is not named by its number or address."""
    found = command.options(
        f"{_WORDING} -B -H -l -a -r --base --head --label --assignee --reviewer --subject"
    )
    if found.operands and not command.operation.endswith("create"):
        return ""
    name, source = (found.value("-H --head"),) * 2 if found.has("-H --head") else current_branch(command)
    if not source:
        return name
    asked = {"source": source, "remote": "", "branch": "" if name == CURRENT_BRANCH else name}
    shows = command.operation.endswith(("create", "new", "merge"))
    sent = what_it_sends(command, base=found.value("-B --base"), **asked) if shows else None
    return sent.branch if sent else name


def _changes(text: str, wording: str = _WORDING) -> Row:
    def row(command: Command) -> None:
        found = command.options(wording)
        for path in found.values("-F --body-file --notes-file") if wording else ():
            command.reads(path)
        kind = command.operation.split()[1]
        for path in found.operands[kind == "release" :] if kind in ("gist", "release", "snippet") else ():
            command.reads(path)
        target = " ".join(_without_wording(command.args, wording.split()))
        branch = _branch_behind(command) if kind in ("pr", "mr") else ""
        of = f" for {branch}" if branch and branch != CURRENT_BRANCH else ""
        sentence = f"{text}{of} ({command.operation}{' {}' if target else ''})"
        names_a_repository = found.has("-R --repo") or "://" in target
        alike = _any_number(target)
        command.does(
            Effect.PUBLISH, sentence, target, branch=branch, range=alike, is_elsewhere=names_a_repository
        )

    return row


def _api(command: Command) -> None:
    found = command.options(
        "-X -f -F -H -q -t -p --method --field --raw-field --header --jq --template --input --hostname "
        "--cache --preview"
    )
    fields, endpoint = found.values("-f -F --field --raw-field"), "".join(found.operands[:1]).lstrip("/")
    files = [
        field.partition("=@")[2] for field in found.values("-F --field") if "=@" in field
    ] + found.values("--input")
    method = found.value("-X --method", "POST" if fields or files else "GET").upper()
    host = "".join(f" at {name}" for name in found.values("--hostname"))
    for path in files:
        command.reads(path)
    if endpoint == "graphql":
        queries = [field.partition("=")[2] for field in fields if field.startswith("query=")]
        query = " ".join(queries)
        if found.has("--input") or not all(map(graphql.is_a_document, queries or [""])):
            return command.cannot_read("Sends the forge a GraphQL query that is not known until it runs")
        if not graphql.changes_something(query):
            return command.does(Effect.READ, "Reads from the forge ({})", sends=bool(files))
        names = graphql.mutations(query)
        return command.does(
            Effect.PUBLISH, "Changes something on the forge ({})", " ".join(names), definite=bool(names)
        )
    if unknowns.can_be_anything(method) or endpoint.startswith(unknowns.VARIABLE):
        command.cannot_read("Calls the forge in a way that is not known until it runs")
    elif method in ("GET", "HEAD") and "://" not in endpoint:
        _looks(command)
    elif method == "POST" and (on := _COMMENTS.fullmatch(endpoint)):
        kind = "issue" if on["kind"] == "issues" else "pull request"
        target = f"{kind} {on['number']} of {on['repository']}{host}"
        command.does(Effect.PUBLISH, "Comments on {}", target, range=_any_number(target))
    elif method == "DELETE" and re.fullmatch(
        r"(?:repos/[^/]+|projects|orgs|groups)/[^/]+/?|.*/git/refs/.*", endpoint
    ):
        command.does(Effect.DESTROY, "Deletes {} on the forge", endpoint)
    else:
        target = f"{method} {endpoint}{host}"
        command.does(Effect.PUBLISH, "Changes something on the forge ({})", target, range=_any_number(target))


def _downloads(command: Command) -> None:
    found = command.options("-D -O -n -p --dir --output --name --pattern")
    command.does(Effect.FETCH, "Downloads from the forge ({})")
    place = "".join(found.operands[1:2]) if command.operation.endswith("clone") else ""
    command.changes(found.value("-D -O --dir --output", place or "…"), "Writes")
    if found.after_dashes and any(
        word.startswith(("-c", "-u", "--config", "--upload", "--templ")) for word in found.after_dashes
    ):
        not_known(command)


def _checks_out(command: Command) -> None:
    command.does(Effect.FETCH, "Downloads from the forge ({})")
    command.report.branches.append((CURRENT_BRANCH, ""))
    command.does_here(Effect.COMMIT, "Switches branch")


_THINGS = "pr|mr|issue|incident|repo|run|workflow|release|gist|snippet|label|milestone|project|cache|ci"
_KEPT_THINGS = "label|milestone|project|secret|variable|cache|ssh-key|gpg-key"
_FORGE = subcommands(
    {
        f"{_THINGS}|pipeline|ruleset|org|schedule list|ls|view|status|get": _looks,
        "discussion|codespace list|view": _looks,
        "attestation|release|ruleset verify|check": _looks,
        "extension|alias|config|ssh-key|gpg-key list|get": _looks,
        "pr|mr diff|checks|issues|approvers": _looks,
        "run watch": _looks,
        "ci trace|lint": _looks,
        "project item-list|field-list": _looks,
        "secret|variable list": _looks,
        "search|status|version|help|completion": _looks,
        "auth status": when("-t --show-token", shows_secrets, _looks),
        "auth token|git-credential": shows_secrets,
        "variable get|export": shows_secrets,
        "auth login|logout|refresh|switch|setup-git": does(
            Effect.OUTSIDE, "Changes how it signs in to the forge"
        ),
        "api": _api,
        "repo|gist clone": _downloads,
        "run|release download": _downloads,
        "pr|mr checkout": when("-f --force", does(Effect.DISCARD, "Replaces a local branch"), _checks_out),
        "pr|mr create|new": _changes("Opens a pull request"),
        "pr|mr merge": _changes("Merges a pull request", ""),
        "pr|mr review|approve|revoke": _changes("Reviews a pull request", "-b -F --body --body-file"),
        "pr|mr|issue comment|note": _changes("Posts a comment"),
        "pr|mr|issue edit|update|close|reopen|ready|lock|unlock|pin|transfer|update-branch|rebase": _changes(
            "Changes a pull request or an issue"
        ),
        "issue create|new|develop": _changes("Opens an issue"),
        "release create|edit|upload": _changes("Publishes a release"),
        "gist|snippet create|edit": _changes("Publishes files", ""),
        "repo create|edit|fork|rename|archive|unarchive|sync|deploy-key": _changes(
            "Changes a repository", ""
        ),
        "run|workflow|ci|pipeline run|rerun|retry|cancel|enable|disable|trigger": _changes(
            "Starts or stops CI", ""
        ),
        "project item-add|item-create|item-edit|item-archive|link": _changes("Changes a project's board"),
        f"{_KEPT_THINGS} create|add|edit|set|delete|remove": _changes("Changes something on the forge"),
        "repo|release|issue|mr|gist|run delete|delete-asset": does(
            Effect.DESTROY, "Deletes it on the forge for good"
        ),
    },
    valued="-R --repo",
)

PROGRAMS: Table = {"gh|glab": _FORGE}
