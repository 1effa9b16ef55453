"""Infrastructure tools, and the clients of clouds and hosting services."""

import re

from reviews.inspection import paths, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.options import named
from reviews.inspection.shell.programs.project import BUILDS, CHECKS, FORMATS
from reviews.inspection.shell.programs.rows import (
    Table,
    does,
    looks,
    not_known,
    shows_secrets,
    subcommands,
    when,
)
from reviews.text.masking.names import words_of

_CHANGES = does(Effect.PUBLISH, "Changes something in the cloud")
_DEPLOYS = does(Effect.PUBLISH, "Deploys")
_DESTROYS = does(Effect.DESTROY, "Deletes something in the cloud for good")

_READING = named(
    "describe list ls get show status logs log tail info whoami version head search lookup filter scan wait "
    "validate read inspect history releases ps"
)
_DESTROYING = named("delete destroy terminate purge rb reset wipe drop remove rm deregister")
_CHANGING = named(
    "create update deploy set put add up start stop restart scale apply push modify run invoke publish send "
    "attach detach enable disable rollback upload promote unset import restore reboot resize patch submit "
    "execute launch ssh authorize revoke tag copy cp mv sync login logout change register cancel"
)
_CREDENTIALS = re.compile(
    r"secret|password|token|credential|keyvault|decrypt|\bkeys?\b|connection string|assume role|configure get"
    r"|\b(?:env|variables|appsettings)\b|^config\b(?! list)"
)
_GLOBAL_OPTIONS = (
    "-a -g -n -o -s --profile --region --output --query --endpoint-url --project --zone --format "
    "--subscription --app --name --resource-group --account --stage --scope --config"
)


def _by_verb(command: Command) -> None:
    """These clients have thousands of commands, named alike: some nouns, then a verb."""
    operands = command.options(_GLOBAL_OPTIONS).operands[:5]
    operands = operands[:2] if command.program == "aws" else operands
    for at, operand in enumerate(operands):
        words = words_of(operand)
        own = [operand.partition("-")[0]] if ":" not in operand else words[1:]
        verbs = (
            set(own) - {"run", "logs", "deploy", "config"}
            if at == 0 and operands[1:] and command.program in ("aws", "gcloud", "az")
            else set(own)
        )
        if not unknowns.is_known(operand):
            break
        said = " ".join(word for each in operands[: at + 1] for word in words_of(each))
        is_secret = bool(_CREDENTIALS.search(said)) and (
            command.program != "gcloud" or not said.startswith("config")
        )
        row = (
            _DESTROYS
            if verbs & _DESTROYING
            else _CHANGES
            if verbs & _CHANGING
            else looks
            if verbs & _READING
            else None
        )
        if (
            row is looks
            and ((is_secret and not _only_names(said)) or command.options().has("--with-decryption"))
        ) or (row is None and is_secret and (at == len(operands) - 1 or verbs & {"access", "print", "pull"})):
            row = shows_secrets
        if row:
            command.operation = " ".join([command.operation, *operands[: at + 1]])
            command.args = [word for word in command.args if word not in operands[: at + 1]]
            return row(command)
    not_known(command)


def _only_names(said: str) -> bool:
    return bool(re.search(r"secrets? (?:list|describe|ls)|(?:list|describe) secrets?$", said))


def _copies_objects(command: Command) -> None:
    found = command.options(f"{_GLOBAL_OPTIONS} --exclude --include --acl --content-type --cache-control")
    *sources, target = found.operands or [""]
    if "://" in target or command.operation.endswith(("mv", "move")) or re.match(r"[\w-]+:", target):
        deletes = (
            found.has("--delete -d --delete-unmatched-destination-objects")
            or command.operation == "rclone sync"
        )
        (_DESTROYS if deletes else _CHANGES)(command)
    else:
        command.does(Effect.FETCH, "Downloads {}", " ".join(sources))
        command.output = unknowns.DOWNLOAD
        if found.has("--delete -d") or command.operation == "rclone sync":
            command.deletes(target, "May delete", recursive=True)
        command.writes(target if target != "-" else "/dev/stdout", content=unknowns.DOWNLOAD)
    for source in sources:
        if "://" not in source or paths.holds_credentials(source):
            command.reads(source.rpartition("://")[2], recursive=True)


def _get_object(command: Command) -> None:
    command.does(Effect.FETCH, "Downloads an object ({})")
    command.writes("".join(command.args[-1:]), content=unknowns.DOWNLOAD)


def _terraform(command: Command) -> None:
    for word in command.args:
        if word.startswith("-chdir="):
            command.move_to(word.partition("=")[2])
    command.args = [word for word in command.args if not word.startswith("-chdir=") and word != "run-all"]
    _TERRAFORM(command)


def _applies(command: Command) -> None:
    (_DESTROYS if {"-destroy", "--destroy"} & set(command.args) else _CHANGES)(command)


def _plans(command: Command) -> None:
    command.runs("Plans changes without making them ({})")


def _output(command: Command) -> None:
    """Values marked as sensitive are hidden only in the plain listing."""
    (
        shows_secrets
        if {"-json", "-raw"} & set(command.args) or (command.operation.endswith("output") and command.args)
        else looks
    )(command)


_TERRAFORM = subcommands(
    {
        "fmt": FORMATS,
        "validate|graph|providers|version|get": CHECKS,
        "init": lambda command: (
            _CHANGES if {"-migrate-state", "-force-copy"} & set(command.args) else BUILDS
        )(command),
        "plan": _plans,
        "show|output": _output,
        "state|workspace list|show": looks,
        "state pull": shows_secrets,
        "apply": _applies,
        "import|taint|untaint|refresh|force-unlock|test|state|workspace": _CHANGES,
        "destroy": _DESTROYS,
        "workspace delete": _DESTROYS,
    }
)


def _hosting(table: Table, *, bare: Row = looks) -> Row:
    return subcommands(
        table,
        valued=_GLOBAL_OPTIONS,
        flags="-y --yes --prod --debug --no-cli-pager --quiet",
        bare=bare,
        other=_by_verb,
    )


_CHANGES_MACHINES = does(Effect.PUBLISH, "Changes machines")
_LOCAL = {"dev|build|synth|package|types|lint": BUILDS}

PROGRAMS: Table = {
    "terraform|tofu|terragrunt": _terraform,
    "pulumi|cdk|sam|serverless|sls|sst": _hosting(
        {
            **_LOCAL,
            "preview|diff": _plans,
            "stack": when("--show-secrets", shows_secrets, _by_verb),
            "down": _DESTROYS,
        }
    ),
    "ansible-playbook": when("--syntax-check --list-tasks --list-hosts", CHECKS, _CHANGES_MACHINES),
    "ansible|cap|kamal|skaffold": _CHANGES_MACHINES,
    "argocd|flux": subcommands(
        {"app list|get|history|logs": looks, "get|check|logs|version": looks}, other=_CHANGES_MACHINES
    ),
    "aws": _hosting(
        {
            "s3 cp|sync|mv": _copies_objects,
            "s3api get-object": _get_object,
            "dynamodb query": looks,
            "s3 mb": _CHANGES,
        }
    ),
    "gcloud": _hosting({"storage cp|rsync|mv": _copies_objects}),
    "gsutil|rclone": subcommands(
        {"cp|rsync|mv|copy|sync|move": _copies_objects, "du|stat|lsd|lsl|size": looks},
        flags="-m -q",
        other=_by_verb,
    ),
    "az|doctl|hcloud|linode-cli|eksctl|heroku|railway|stripe": _hosting({}),
    "fly|flyctl|netlify|wrangler|firebase|supabase|amplify|eb|render": _hosting(
        {**_LOCAL, "deploy|publish": _DEPLOYS}
    ),
    "vercel|vc|surge": _hosting({**_LOCAL, "deploy|redeploy|promote": _DEPLOYS}, bare=_DEPLOYS),
    "vault": subcommands({"status|version": looks}, other=shows_secrets),
    "op|bw|pass|doppler|sops|security|secret-tool|ansible-vault|infisical": shows_secrets,
}
