"""Containers, Kubernetes and Helm."""

import re

from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.options import parse
from reviews.inspection.shell.programs.project import BUILDS, CHECKS, check_paths
from reviews.inspection.shell.programs.rows import (
    Table,
    all_words,
    does,
    fetches,
    looks,
    not_known,
    shows_secrets,
    subcommands,
    unless_dry,
    when,
)

_CONTAINERS = does(Effect.SYSTEM, "Starts, stops or removes containers")
_VOLUMES = does(Effect.DESTROY, "Deletes volumes and the data in them")
_PUSHES = does(Effect.PUBLISH, "Publishes an image")
_CHANGES_CLUSTER = does(Effect.PUBLISH, "Changes the cluster")
_DELETES_IN_CLUSTER = does(Effect.DESTROY, "Deletes from the cluster for good")
_HOLDS_DATA = re.compile(
    r"(?:ns|namespaces?|pvc?|persistentvolume\w*|crds?|customresource\w+|nodes?|statefulsets?|sts|all)\b"
)
_RUN_VALUED = (
    "-e -v -p -w -u -c -n -l -m --env --volume --publish --workdir --user --name --network --entrypoint "
    "--env-file --mount --platform --container --namespace --label --memory --cpus --restart"
)


def _runs_inside(command: Command) -> None:
    """What runs there is read for the worst in it, though its paths are not this machine's."""
    found = command.options(_RUN_VALUED, stop=True)
    effect = Effect.PUBLISH if command.program in ("kubectl", "oc", "k") else Effect.SYSTEM
    command.does(effect, f"Runs something in a container ({command.operation} {{}})", all_words(command))
    words = command.args[command.args.index("--") + 1 :] if "--" in command.args else found.operands[1:]
    command.folders = ("/container/~",)
    if words and words[0] != "." and command.shell.knows(words[0]):
        command.call(words)


def _builds_image(command: Command) -> None:
    found = command.options("-o --output")
    if found.has("--push") or any(
        "push=true" in each or "registry" in each for each in found.values("-o --output")
    ):
        _PUSHES(command)
    command.refuse(found, "--secret --ssh")
    if any("://" in word for word in found.operands):
        not_known(command)
    command.runs("Builds an image ({})")
    check_paths(command, found.operands)


def _takes_down(command: Command) -> None:
    (_VOLUMES if parse(command.args).has("-v --volumes") else _CONTAINERS)(
        command
    )  # here `-f` takes no value


def _get(command: Command) -> None:
    found = command.options("-o -l -f --output --selector")
    wants_secrets = any(re.search(r"(?:^|[,/])secrets?(?:$|[,/.])", word) for word in found.operands)
    shows_values = found.has("--raw --template") or found.value("-o --output", "wide") not in ("wide", "name")
    (shows_secrets if wants_secrets and shows_values else looks)(command)


def _delete(command: Command) -> None:
    found = command.options("-f -l -k --filename --selector")
    is_broad = found.has("--all -A --all-namespaces") or any(
        map(_HOLDS_DATA.match, "".join(found.operands[:1]).split(","))
    )
    unless_dry(_DELETES_IN_CLUSTER if is_broad else _CHANGES_CLUSTER)(command)


_COMPOSE = {
    "ps|logs|ls|images|top|port|version|events|stats": looks,
    "config|convert": when(
        "-q --quiet --services --volumes --profiles --images --no-interpolate", looks, shows_secrets
    ),
    "build": _builds_image,
    "pull": fetches,
    "up|start|stop|restart|kill|pause|unpause|create|cp|watch": _CONTAINERS,
    "down|rm": _takes_down,
    "run|exec": _runs_inside,
    "push|publish": _PUSHES,
}
_COMPOSE_PROGRAM = subcommands(
    _COMPOSE, valued="-f -p --file --project-name --profile --env-file --project-directory"
)

PROGRAMS: Table = {
    "docker|podman|nerdctl": subcommands(
        {
            "ps|images|logs|inspect|version|info|stats|top|history|port|diff|events": looks,
            "container|image|volume ls|list|inspect|logs|show|df|info|history": looks,
            "network|context|system|buildx ls|list|inspect|logs|show|df|info|history": looks,
            "manifest inspect": fetches,
            "buildx imagetools inspect": fetches,
            "build": _builds_image,
            "image|buildx build": _builds_image,
            "pull|search": fetches,
            "run|exec": _runs_inside,
            "container run|exec": _runs_inside,
            "start|stop|restart|kill|rm|rmi|create": _CONTAINERS,
            "pause|unpause|cp|tag|load|commit|rename|update": _CONTAINERS,
            "container|image|network|builder start|stop|restart|kill": _CONTAINERS,
            "container|image|network|builder rm|prune|create|tag|connect": _CONTAINERS,
            "volume create": _CONTAINERS,
            "volume rm|remove|prune": _VOLUMES,
            "system prune": when(
                "--volumes", _VOLUMES, does(Effect.SYSTEM, "Deletes what Docker is not using")
            ),
            "push": _PUSHES,
            "image|manifest push": _PUSHES,
            "stack|service deploy|update|create|rm|scale": _CHANGES_CLUSTER,
            "login|logout": does(Effect.OUTSIDE, "Changes how it signs in to a registry"),
            "compose": _COMPOSE_PROGRAM,
        },
        valued="-H --host --context",
    ),
    "docker-compose|podman-compose": _COMPOSE_PROGRAM,
    "kubectl|oc": subcommands(
        {
            "get": _get,
            "describe|logs|top|explain|version|cluster-info": looks,
            "api-resources|api-versions|events|diff|wait|kustomize": looks,
            "rollout status|history": looks,
            "auth can-i|whoami": looks,
            "config current-context|get-contexts|get-clusters": looks,
            "config view": when("--raw --flatten", shows_secrets, looks),
            "config": does(Effect.OUTSIDE, "Changes which cluster later commands reach"),
            "create token": shows_secrets,
            "apply|create|patch|replace|edit|scale|autoscale": unless_dry(_CHANGES_CLUSTER),
            "rollout|set|label|annotate|expose|run|cp": unless_dry(_CHANGES_CLUSTER),
            "cordon|uncordon|drain|taint|certificate": _CHANGES_CLUSTER,
            "delete": _delete,
            "exec|debug|attach": _runs_inside,
            "port-forward|proxy": does(Effect.SYSTEM, "Opens a way into the cluster"),
        },
        valued="-n --namespace --context --kubeconfig --cluster --user --as",
        flags="-A --all-namespaces",
    ),
    "helm": subcommands(
        {
            "list|ls|status|history|show|search|version|env": looks,
            "repo list": looks,
            "lint|template": when("--post-renderer", not_known, CHECKS),
            "package|create|dependency|dep": BUILDS,
            "unittest": CHECKS,
            "pull": fetches,
            "repo update": fetches,
            "repo add|remove": does(Effect.OUTSIDE, "Changes Helm's settings"),
            "get": shows_secrets,
            "install|upgrade|rollback|test|push": unless_dry(_CHANGES_CLUSTER),
            "uninstall|delete|del|un": _DELETES_IN_CLUSTER,
        },
        valued="-n --namespace --kube-context --kubeconfig",
    ),
    "kustomize": subcommands({"build|edit": when("--enable-exec --enable-alpha-plugins", not_known, BUILDS)}),
    "kind|minikube|k3d|colima|vagrant": subcommands(
        {"get|status|list|version|ip": looks, "create|start|stop|up|halt|load|delete|destroy": _CONTAINERS}
    ),
}
