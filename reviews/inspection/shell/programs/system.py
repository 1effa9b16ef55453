"""Programs that look at the machine, or change its processes, services and disks."""

import re

from reviews.inspection import stakes, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.facts import Names
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.programs.rows import (
    Table,
    does,
    looks,
    shows_secrets,
    subcommands,
    unless,
    when,
)

_CHANGES = does(Effect.SYSTEM, "Changes the machine")
_ON_PORT = f"{unknowns.OUTPUT}port:"  # as output: the ids of the processes that use a port
_SERVICES = does(Effect.SYSTEM, "Changes a service")
_SCHEDULES = does(Effect.OUTSIDE, "Changes what runs later by itself")


def _date(command: Command) -> None:
    found = command.options("-d -r -f -v -s --date --reference")
    sets = found.has("-s --set") or (
        not found.has("-j") and any(not word.startswith("+") for word in found.operands)
    )
    if sets:
        _CHANGES(command)
    command.output = unknowns.NAME


def _hostname(command: Command) -> None:
    if command.options().operands:
        _CHANGES(command)
    command.output = unknowns.NAME


def _signals(command: Command) -> None:
    if command.args[:1] in (["-0"], ["-l"]):
        return looks(command)
    if _are_the_runs_own(command):
        return command.runs("Stops a process that this run started ({})")
    does(Effect.SYSTEM, "Stops or signals processes")(command)


def _are_the_runs_own(command: Command) -> bool:
    words = command.args[2:] if command.args[:1] == ["-s"] else command.args
    words = words[1:] if re.fullmatch(r"-(?:\d{1,2}|[A-Z]{3,7})", "".join(words[:1])) else words
    if command.program == "kill":
        others = [word for word in words if word != unknowns.JOB and not re.fullmatch(r"%\d?", word)]
        if words and not others:
            return True
        chosen = {"ids": others} if all(word.isdigit() for word in others) else None
        if len(others) == 1 and (port := re.fullmatch(rf"{_ON_PORT}(\d+)", others[0])):
            chosen = {"port": [port[1]]}
    else:
        is_plain = (
            len(words) == 1 + (words[:1] == ["-f"]) and unknowns.is_known(words[-1]) and words[-1][:1] != "-"
        )
        chosen = {"pgrep": words} if is_plain and command.program in ("pkill", "killall") else None
    found = command.report.ask(Names, {"ask": "strangers", **chosen}) if chosen and words else None
    if found and found.names:
        command.report.stakes.append(stakes.listing("Processes that this run did not start", found.names))
    return found is not None and not found.names


def _lsof(command: Command) -> None:
    looks(command)
    if port := re.fullmatch(r"(?:-t -i|-ti) ?(?:tcp)?:(\d+)|-i ?:(\d+) -t", " ".join(command.args)):
        command.output = _ON_PORT + (port[1] or port[2])


def _ps(command: Command) -> None:
    """`ps e` and `ps -E` add each process's environment."""
    first = "".join(command.args[:1])
    (shows_secrets if (first.isalpha() and "e" in first) or "-E" in command.args else looks)(command)


def _service(command: Command) -> None:
    (looks if command.args[-1:] in (["status"], ["--status-all"]) else _SERVICES)(command)


def _sysctl(command: Command) -> None:
    (
        _CHANGES
        if any("=" in word for word in command.args) or command.options().has("-w -p --system")
        else looks
    )(command)


def _network_setup(command: Command) -> None:
    operands = command.options().operands
    shows = operands[1] in ("show", "list", "get") if operands[1:] else operands != ["flush"]
    (looks if shows else _CHANGES)(command)


def _nvidia_smi(command: Command) -> None:
    found = command.options(clusters=False)
    others = found.others("-q -L -l -lms -i -d -x -u -h --id --loop --format --display --list-gpus")
    monitors = command.args[:1] in (["dmon"], ["pmon"], ["topo"]) and not found.has("-f --filename")
    (looks if monitors or all(name.startswith("--query") for name in others) else _CHANGES)(command)


def _bare_or_changes(command: Command) -> None:
    (_CHANGES if command.args else looks)(command)


PROGRAMS: Table = {
    "pgrep|pidof|pstree|netstat|top|htop|uptime|free": looks,
    "vmstat|iostat|vm_stat|w|who|last|lscpu|lsblk|lsb_release": looks,
    "sw_vers|ldd|system_profiler|mdfind|locate|findmnt|procs": looks,
    "nvidia-smi": _nvidia_smi,
    "ss|fuser": when("-K -k --kill", _signals, looks),
    "journalctl": unless("--rotate --vacuum-size --vacuum-time --vacuum-files --flush", looks),
    "dmesg": when(
        "-C -c -D -E -n --clear --read-clear --console-off --console-on --console-level", _CHANGES, looks
    ),
    "ps": _ps,
    "lsof": _lsof,
    "date|gdate": _date,
    "hostname": _hostname,
    "kill|pkill|killall|renice": _signals,
    "systemctl|launchctl|supervisorctl|pm2": subcommands(
        {
            "status|list|ls|show|cat|print|logs|is-active|is-enabled|is-failed": looks,
            "list-units|list-unit-files|list-timers": looks,
        },
        flags="--user --no-pager --now -q",
        other=_SERVICES,
    ),
    "service": _service,
    "sysctl": _sysctl,
    "ip|ifconfig|route": _network_setup,
    "mount": _bare_or_changes,
    "crontab": when("-l", looks, _SCHEDULES),
    "at|batch": _SCHEDULES,
    "defaults": subcommands({"read": looks}, other=_CHANGES),
    "shutdown|reboot|halt|poweroff|umount|swapoff|modprobe": _CHANGES,
    "chroot|chattr|iptables|nft|ufw|pfctl|firewall-cmd": _CHANGES,
    "useradd|adduser|userdel|usermod|groupadd|passwd": _CHANGES,
    "chpasswd|chsh|visudo|setcap|nginx|apachectl|pg_ctl": _CHANGES,
    "mkfs|mkswap|wipefs|fdisk|sfdisk|parted|blkdiscard": does(Effect.DESTROY, "Erases or divides a disk"),
    "ssh-add|ssh-keygen|gpg|keytool|history": shows_secrets,
}
