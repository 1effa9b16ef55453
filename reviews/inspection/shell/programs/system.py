"""Programs that look at the machine, or change its processes, services and disks."""

from reviews.inspection import unknowns
from reviews.inspection.effects import Effect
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
    does(Effect.SYSTEM, "Stops or signals processes")(command)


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
    (looks if len(operands) < 2 or operands[1] in ("show", "list", "get") else _CHANGES)(command)


def _bare_or_changes(command: Command) -> None:
    (_CHANGES if command.args else looks)(command)


PROGRAMS: Table = {
    "pgrep|pidof|pstree|lsof|netstat|top|htop|uptime|free": looks,
    "vmstat|iostat|vm_stat|w|who|last|lscpu|lsblk|lsb_release": looks,
    "sw_vers|nvidia-smi|ldd|system_profiler|mdfind|locate|findmnt": looks,
    "ss|fuser": when("-K -k --kill", _signals, looks),
    "journalctl|dmesg": unless(
        "-C --clear --rotate --vacuum-size --vacuum-time --vacuum-files --flush", looks
    ),
    "ps": _ps,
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
