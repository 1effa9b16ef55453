"""Programs that talk to other machines."""

import posixpath
import re

from reviews.inspection import http, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.programs.rows import Table, all_words, does, not_known, subcommands

_CURL_FLAGS = (
    "-s -S -L -f -i -I -v -k -G -O -J -N -g -4 -6 -# -q -R -Z -0 --silent --show-error --location --fail "
    "--fail-with-body --include --head --verbose --insecure --get --compressed --remote-name --no-buffer "
    "--globoff --progress-bar --http1.1 --http2 --tlsv1.2 --tlsv1.3 --create-dirs --retry-connrefused "
    "--retry-all-errors --no-progress-meter --ipv4 --parallel --fail-early --no-keepalive --path-as-is "
    "--http2-prior-knowledge --raw"
)
_CURL_SENDS = (
    "-d -F -T --data --data-raw --data-binary --data-ascii --data-urlencode --json --form --form-string "
    "--upload-file"
)
_CURL_WRITES = "-o -D -c --output --dump-header --cookie-jar --stderr --trace --trace-ascii"
_CURL_VALUED = (
    f"{_CURL_SENDS} {_CURL_WRITES} -X -H -A -e -u -b -m -w -r -C --request --header --user-agent --referer "
    "--user --cookie --max-time --connect-timeout --retry --retry-delay --retry-max-time --write-out "
    "--range --url --proto --max-redirs --cacert --continue-at --limit-rate --max-filesize --output-dir "
    "--oauth2-bearer --noproxy"
)
_WGET_SENDS = "--post-data --post-file --body-data --body-file"
_A_DOCUMENT = re.compile(r"[^-:][^:]*\.(?:html?|png|jpe?g|gif|webp|svg|pdf|md|txt|mp4)")
_METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")


def _call(
    command: Command, method: str, urls: list[str], *, sends: bool, carried: list[str], body: str = ""
) -> None:
    """`carried` is what else goes with the call, such as its headers."""
    for url in urls:
        http.read(
            command,
            method,
            url if "://" in url else f"http://{url}",
            sends=sends,
            carries=bool(carried),
            body=body,
        )
    if any(unknowns.VARIABLE in each or unknowns.OUTPUT in each for each in carried):
        command.does(Effect.UNKNOWN, "Sends values that are not known until it runs", definite=False)
    command.output = unknowns.DOWNLOAD


def _save(command: Command, path: str, urls: list[str], folder: str) -> None:
    names = [path] if path else [posixpath.basename(url.partition("?")[0]) or "index.html" for url in urls]
    for name in names:
        if name != "-":
            command.writes(posixpath.join(folder, name), content=unknowns.DOWNLOAD)


def _curl(command: Command) -> None:
    found = command.strict_options(_CURL_FLAGS, _CURL_VALUED)
    urls, sent = found.operands + found.values("--url"), found.values(_CURL_SENDS)
    carried = found.values("-H -A -e -u -b --header --user --cookie --oauth2-bearer")
    files = [match[1] for each in sent + carried if (match := re.match(r"(?:[\w.-]*=?)[@<]([^;]+)", each))]
    for path in files + found.values("-T --upload-file"):
        command.reads(path)
    is_query = found.has("-G --get") and not files
    sends = bool(files) or (bool(sent) and not is_query)
    method = found.value(
        "-X --request", "PUT" if found.has("-T --upload-file") else "POST" if sends else "GET"
    )
    _call(
        command, method, urls, sends=sends, carried=carried + (sent if is_query else []), body="&".join(sent)
    )
    for path in found.values(_CURL_WRITES) + ([""] if found.has("-O --remote-name") else []):
        _save(command, path, urls, found.value("--output-dir"))


def _wget(command: Command) -> None:
    found = command.strict_options(
        "-q -c -S -n -v -N -4 --quiet --continue --spider --server-response --no-verbose "
        "--no-check-certificate --show-progress --no-clobber",
        f"{_WGET_SENDS} -O -P -o -T -t -U --output-document --directory-prefix --timeout --tries --header "
        "--method --user-agent --progress --user --password",
    )
    sends = found.has(_WGET_SENDS)
    for path in found.values("--post-file --body-file"):
        command.reads(path)
    method = found.value("--method", "POST" if sends else "GET")
    _call(command, method, found.operands, sends=sends, carried=found.values("--header --password"))
    if not found.has("--spider"):
        _save(
            command, found.value("-O --output-document"), found.operands, found.value("-P --directory-prefix")
        )
    for path in found.values("-o"):
        command.writes(path)


def _httpie(command: Command) -> None:
    found = command.strict_options(
        "-j -f -h -b -v -q -F --json --form --headers --body --follow --ignore-stdin", "-a -p"
    )
    has_method = "".join(found.operands[:1]).upper() in _METHODS
    url, *items = found.operands[has_method:] or [""]
    sends = bool(command.stdin) or any(re.match(r"[^:=@]*(?:=(?!=)|:=|@)", item) for item in items)
    for path in [item.partition("@")[2] for item in items if re.match(r"[^:=@]*:?=?@", item)]:
        command.reads(path)
    method = found.operands[0] if has_method else "POST" if sends else "GET"
    _call(command, method, [f"localhost{url}" if url.startswith(":") else url], sends=sends, carried=items)


def _ssh(command: Command) -> None:
    found = command.options("-i -p -o -l -F -J -L -R -D -E -S -W -b -c -m", stop=True)
    host, *words = found.operands or [""]
    remote = " ".join(words) or command.stdin.strip()
    command.does(Effect.UNKNOWN, "Runs commands on another machine ({})", f"{host} {remote}".strip())
    if remote:  # read for the worst in it, though its paths are not this machine's
        command.folders, command.stdin = ("/home/~",), ""
        command.call_script(remote)


def _looks_up_host(command: Command) -> None:
    if any(map(unknowns.can_be_anything, command.args)):
        command.does(Effect.UNKNOWN, "Sends values that are not known until it runs", definite=False)
    command.does(Effect.FETCH, "Reads from the network with {}", sends=True)
    command.output = unknowns.DOWNLOAD


def _netcat(command: Command) -> None:
    found = command.options("-w -p -e -c")
    if found.has("-z") and not found.has("-e -c -l"):
        return _looks_up_host(command)
    command.does(Effect.PUBLISH, "Opens a raw connection ({})", all_words(command))
    command.output = unknowns.DOWNLOAD


def _openssl(command: Command) -> None:
    found = command.options("-in -out -keyout -connect", clusters=False)
    for path in found.values("-in") + found.operands * command.operation.endswith(("dgst", "sha256")):
        (command.lists if command.operation.endswith(("x509", "dgst", "sha256")) else command.reads)(path)
    for path in found.values("-out -keyout"):
        command.writes(path)
    command.output = unknowns.NAME if command.operation.endswith("rand") else command.output


def _opens(command: Command) -> None:
    """In the user's browser or viewer. Any other file may be a program."""
    for word in command.args:
        if word.startswith(("http://", "https://")):
            http.read(command, "GET", word)
        elif _A_DOCUMENT.fullmatch(word) and command.is_at_home(word):
            command.reads(word)
        else:
            return not_known(command)


PROGRAMS: Table = {
    "open|xdg-open": _opens,
    "curl": _curl,
    "wget": _wget,
    "http|https|xh": _httpie,
    "ssh|mosh": _ssh,
    "ping|ping6|dig|nslookup|host|traceroute|whois": _looks_up_host,
    "nc|ncat|netcat|socat|telnet|ftp|sftp": _netcat,
    "mail|mailx|sendmail|mutt|msmtp": does(Effect.PUBLISH, "Sends mail"),
    "ngrok|cloudflared": does(Effect.PUBLISH, "Opens this machine to the internet"),
    "openssl": subcommands(
        {"rand|x509|dgst|sha256|base64|version|req|genrsa|genpkey|rsa|pkey": _openssl}, other=not_known
    ),
}
