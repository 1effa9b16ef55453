"""Programs that read and transform text."""

import posixpath
import re

from reviews.inspection import patches, searches, unknowns
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.expanding import names_a_credential
from reviews.inspection.shell.programs import git_discards
from reviews.inspection.shell.programs.rows import Table

_ADDRESS = r"(?:[\d~$+]+|/(?:[^/\\\n]|\\.)*/[IM]*|\\(?P<{0}>[^\n])(?:(?!(?P={0}))[^\\\n]|\\.)*(?P={0})[IM]*)"
# One command of sed that neither runs a program (e) nor touches another file (r, w).
_HARMLESS_SED = re.compile(
    rf"[\s;]*(?:{_ADDRESS.format('a')}(?:\s*,\s*{_ADDRESS.format('b')})?)?[\s!]*"
    r"(?:[sy](?P<d>[^\n\\])(?:(?:(?!(?P=d))[^\\]|\\.)*(?P=d)){2}[gpiImM\d]*(?=[\s;}]|\Z)"
    r"|[aic](?:[^\n\\]|\\.)*|[:btT][ \t]*\w*|[qQl] ?\d*|[{}=dDgGhHnNpPxzF]|#[^\n]*|\Z)",
    re.DOTALL,
)
_SED_TEXTS = re.compile(
    r"(?<![A-Za-z])s(?P<d>[/|#,@~!:])(?P<old>(?:\\.|(?!(?P=d)).)*+)(?P=d)(?P<new>(?:\\.|(?!(?P=d)).)*+)(?P=d)"
    r"|(?<=[$/\d])[aic][ \\]\s*(?P<added>.+)"
)
_LONGEST_AWK = 2000  # telling its patterns from its divisions takes quadratic time at worst
_AWK_DATA = re.compile(r'"(?:[^"\\\n]|\\.)*"|(?<![\w)\]])(?<![\w)\]] )/(?:[^/\\\n]|\\.)+/')
_AWK_ESCAPES = re.compile(r"\bsystem\b|\bARG[VC]\b|\bgetline\b[^;}\n]*<|(?<!\|)\|(?!\|)|@")
_AWK_WRITES = re.compile(r"\bprintf?\b[^;}\n]*>")
_PERL_MATCH = r"/(?:[^/\\]|\\.)*/[gimsx]*"
# Substitutions, and printing what matches.
_PLAIN_PERL = re.compile(
    r"(?:\s*(?:s([/|#,!:])(?:(?:(?!\1)[^\\]|\\.)*\1){2}[gimsx]*|s(?:\{(?:[^{}\\]|\\.)*\}){2}[gimsx]*"
    r'|print(?: \$\d| "[^"]*")? (?:if|unless|while) '
    rf"{_PERL_MATCH}(?: ?\.\. ?{_PERL_MATCH})?)\s*(?:;|\Z))+\s*",
    re.DOTALL,
)
_PERL_INTERPOLATES_CODE = re.compile(
    r"[@$]\{(?!\w+\})|[@$]\{?(?:[\w:]+|[-+!$])\}?(?:->)?[\[{]|\((?:\?\??|\*)\{"
)


def _read_all(command: Command, paths: list[str], *, recursive: bool = False) -> None:
    for path in paths:
        if path != "-":
            command.reads(path, recursive=recursive)
    if any(unknowns.DOWNLOAD in (command.content_of(path) or "") for path in paths):
        command.output = unknowns.DOWNLOAD


def _reader(valued: str = "", *, refused: str = "", writes: str = "", keeps_lines: bool = False) -> Row:
    """Its operands are files that it reads. `writes` names the options that say where its output goes."""

    def row(command: Command) -> None:
        found = command.options(f"{valued} {writes}")
        if refused:
            command.refuse(found, refused)
        _read_all(command, found.operands, recursive=found.has("-r") and command.program == "diff")
        for path in found.values(writes):
            command.writes(path)
        if keeps_lines and not found.operands and not found.has("-c"):
            command.output = command.stdin

    return row


def _cat(command: Command) -> None:
    found = command.options()
    _read_all(command, found.operands)
    if not found.given:
        command.output = "".join(
            command.content_of(path) or unknowns.OUTPUT for path in found.operands or ["-"]
        )


def _input_then_output(valued: str) -> Row:
    def row(command: Command) -> None:
        found = command.options(valued)
        _read_all(command, found.operands[:1])
        for path in found.operands[1:]:
            command.writes(path)
        if command.program == "uniq" and not found.operands and not found.given:
            command.output = command.stdin

    return row


def _tee(command: Command) -> None:
    found = command.options()
    for path in found.operands:
        before = (command.content_of(path) or unknowns.OUTPUT) if found.has("-a --append") else ""
        command.writes(path, content=before + command.stdin, is_new=not before)
    command.output = command.stdin


def _search(command: Command) -> None:
    is_grep = command.program.endswith("grep")
    own = (
        "-d -D"
        if is_grep
        else "-g -t -T -j -M -r -E --glob --iglob --type --type-not --replace --max-depth --sort"
    )
    found = command.options(
        "-e -f -m -A -B -C --regexp --file --max-count --context --include --exclude --exclude-dir --pre "
        f"{own}"
    )
    paths = (
        found.operands
        if found.has("-e -f --regexp --file") or "--files" in command.args
        else found.operands[1:]
    )
    patterns = found.values("-e --regexp") or found.operands[:1]
    if not is_grep:
        found.operands = []
        command.refuse(found, "--pre --hostname-bin --pager")
    recursive = found.has("-r -R --recursive") if is_grep else bool(paths) or not command.stdin
    paths = paths or (["."] if recursive else [])
    globs = [glob for glob in found.values("--include -g --glob --iglob") if not glob.startswith("!")]
    matches = (
        [posixpath.join(path, glob) for path in paths for glob in globs or ["*"]] if recursive else paths
    )
    if found.has("-l -L -c -q --files-with-matches --count --quiet") or "--files" in command.args:
        for path in paths:
            command.lists(path)
        command.output = "\n".join(each.replace("*", unknowns.NAME) for each in matches) or unknowns.NAME
        return
    _read_all(command, paths + (matches if globs else []), recursive=recursive)
    for path in paths if recursive and not found.has("-t --type") else ():
        searches.check(command, patterns, path, globs)
    if not paths and not found.has("-o -n"):
        command.output = command.stdin


def _sed(command: Command) -> None:
    # BSD's `-i` takes a suffix as the next word, and GNU's as the rest of the same one.
    original = command.args
    words = [re.sub(r"^(-[nErsuz]*i).+", r"\1", word) if word[:2] != "--" else word for word in command.args]
    command.args = [
        word for before, word in zip(["", *words], words, strict=False)
        if not (re.fullmatch(r"-[nE]*i", before) and re.fullmatch(r"(?:\.\w+)?", word))
    ]  # fmt: skip
    found = command.strict_options(
        "-n -E -r -s -u -z -i --quiet --silent --regexp-extended --in-place --null-data --separate --posix",
        "-e --expression -l",
    )
    scripts = found.values("-e --expression") or found.operands[:1]
    paths = found.operands if found.has("-e --expression") else found.operands[1:]
    if (
        not _is_harmless_sed(unknowns.spelt("\n".join(scripts), "1"))
        or unknowns.VARIABLE in "".join(scripts)[:1]
    ):
        command.cannot_read("Gives sed a script that may run a program or use other files")
    else:
        _spell_out_texts(command, scripts, paths if found.has("-i --in-place") else [])
    _read_or_change(command, paths, in_place=found.has("-i --in-place"))
    suffix = next(
        (each[1] for word in original if (each := re.fullmatch(r"(?:-[nErsuz]*i)?(\.\w+)", word))), ""
    )
    for path in paths if suffix and found.has("-i") else ():
        command.report.made.update(command.resolve(path + suffix))


def _spell_out_texts(command: Command, scripts: list[str], paths: list[str]) -> None:
    """What a script of sed adds, and what it replaces unless that is a pattern."""
    found = [each for script in scripts[:50] for each in _SED_TEXTS.finditer(script[:4096])][:50]
    olds = [
        old for each in found if (old := (each["old"] or "").strip("^$")) and not re.search(r"[*[+]", old)
    ]
    for text in filter(None, olds + [each["new"] or each["added"] for each in found]):
        for path in paths[:20]:
            command.spells_out(path, text)


def _is_harmless_sed(script: str) -> bool:
    at = 0
    while at < len(script):
        if not (found := _HARMLESS_SED.match(script, at)):
            return False
        at = found.end()
    return True


def _read_or_change(command: Command, paths: list[str], *, in_place: bool) -> None:
    for path in paths:
        if not in_place:
            _read_all(command, [path])
        elif command.content_of(path) is None:
            command.rewrites(path)
        else:
            command.writes(path, "Changes", is_new=False)


def _awk(command: Command) -> None:
    found = command.strict_options("", "-F -v -i", stop=True)
    program, *paths = found.operands or [""]
    if set(found.values("-i")) - {"inplace"}:
        command.unknown_option("-i")
    if len(program) > _LONGEST_AWK:
        return command.report.give_up("Its awk program is too long to read")
    bare = _AWK_DATA.sub('""', re.sub(r'> ?"/dev/std(?:err|out)"(?=\s*(?:[;}]|$))', "", program))
    bare = re.sub(r"([\\,&|?:])[ \t]*(?:#.*)?\n\s*", r"\1", bare)  # after these, a line goes on
    writes = _AWK_WRITES.search(re.sub(r"\([^();{}]*\)", " ", bare))  # in brackets, `>` compares
    if writes or _AWK_ESCAPES.search(bare) or unknowns.can_be_anything(program):
        command.cannot_read("Gives awk a program that may run commands or use other files")
        for code in re.findall(r'system\s*\(\s*"((?:[^"\\]|\\.)*)"\s*\)', program):
            command.call_script(code)
    _mind_environment(command, re.findall(r'ENVIRON(?:\["(\w+)"\])?', program))
    _read_or_change(command, [path for path in paths if "=" not in path], in_place=found.has("-i"))


def _mind_environment(command: Command, names: list[str]) -> None:
    if any(not name or names_a_credential(name) for name in names):
        command.uses_credential("Reads the environment, which can hold credentials", "the environment")


def _jq(command: Command) -> None:
    words, rest = [], iter(command.args)
    for word in rest:
        if word in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            _, value = next(rest, ""), next(rest, "")
            _read_all(command, [value] if word.endswith("file") else [])
        else:
            words.append(word)
    command.args = words
    found = command.options(
        "--indent -L" if command.program == "jq" else "-o -p -I --output-format --input-format"
    )
    operands = found.operands[1:] if found.operands[:1] in (["e"], ["eval"], ["eval-all"]) else found.operands
    query, *paths = operands or [""]
    code = re.sub(r'"(?:[^"\\]|\\[^(])*"', '""', query)
    _mind_environment(command, re.findall(r"(?:\$ENV|(?<![\w.$])(?:str)?env)\b(?:[.(](\w+))?", code))
    if command.program == "yq" and (found.has("-s --split-exp") or re.search(r"\b(?:load|system)", code)):
        command.cannot_read("Gives yq an expression that uses other files")
    _read_or_change(command, paths, in_place=found.has("-i --inplace --in-place"))


def _perl(command: Command) -> None:
    command.args = [re.sub(r"^(-[0-9pnlwa]*i)\.\w+$", r"\1", word) for word in command.args]
    found = command.options("-e -E -I -M", stop=True)
    code = ";".join(found.values("-e -E"))
    opens_more = any(re.search(r"[|<>]", path) for path in found.operands)  # to perl, `ls|` is a command
    is_plain = _PLAIN_PERL.fullmatch(code) and not (opens_more or _PERL_INTERPOLATES_CODE.search(code))
    if not (
        is_plain and found.has("-p -n") and not found.has("-M -I") and not unknowns.can_be_anything(code)
    ):
        command.readable(code or command.stdin)
        command.cannot_read("Runs perl code that is not read")
    _read_or_change(command, found.operands, in_place=found.has("-i"))


def _patch(command: Command) -> None:
    found = command.options("-p -i -d -o -F -r -z --strip --input --directory --output")
    command.move_to(found.value("-d --directory", "."))
    if not found.has("--dry-run"):
        if found.has("-R --reverse"):
            git_discards.reverses_a_patch(command)
        patches.applies(command, command.content_of(found.value("-i --input", "-")) or "")
        for path in found.operands[:1] + found.values("-o -r --output"):
            command.rewrites(path, "Patches")


def _apply_patch(command: Command) -> None:
    patches.read(command, "".join(command.args[:1]) or command.stdin)


def _sd(command: Command) -> None:
    found = command.strict_options("-p -F -s --preview --fixed-strings --string-mode", "-f -n --flags")
    _read_or_change(command, found.operands[2:], in_place=not found.has("-p --preview"))


def _split(command: Command) -> None:
    found = command.options("-a -b -l -n -C")
    command.refuse(found, "--filter")
    _read_all(command, found.operands[:1])
    command.changes("".join(found.operands[1:2]) or "x", "Creates files named")


def _translate(command: Command) -> None:
    is_tidying = "-d" in command.args and not re.search(
        r"[a-z./]", re.sub(r"\\.|\[:space:\]", "", command.args[-1])
    )
    command.output = command.stdin if is_tidying and command.stdin == unknowns.NAME else command.output


PROGRAMS: Table = {
    "cat|zcat|bzcat|xzcat": _cat,
    "head|tail": _reader("-n -c --lines --bytes", keeps_lines=True),
    "tac|rev|nl|fold|fmt|expand|unexpand|column|paste|pr": _reader("-w -s -d"),
    "od|hexdump|strings|cmp|comm|join|more|tsort|numfmt": _reader("-w -s -d -N -j -A"),
    "cut": _reader("-d -f -c -b --delimiter --fields --characters"),
    "diff|colordiff|diffstat": _reader("-U -C -x -I -W --exclude --label"),
    "nm|objdump|readelf|otool|size|c++filt|addr2line|difft|csvlook|csvstat": _reader(),
    "sd": _sd,
    "dos2unix|unix2dos": lambda command: _read_or_change(
        command, command.strict_options("-q -k").operands, in_place=True
    ),
    "less|bat": _reader("-l -r", refused="-o -O --log-file --pager"),
    "sort": _reader(
        "-k -t -S -T --key", refused="--compress-program", writes="-o --output", keeps_lines=True
    ),
    "shuf": _reader("-n -i", writes="-o --output"),
    "base64|base32|iconv|xmllint": _reader("-w -f -t --xpath", writes="-o --output"),
    "uniq": _input_then_output("-f -s -w"),
    "xxd": _input_then_output("-c -g -l -s -o"),
    "tr": _translate,
    "tee|sponge": _tee,
    "grep|egrep|fgrep|zgrep|ggrep|rg|ag|ack": _search,
    "sed|gsed": _sed,
    "awk|gawk|mawk|nawk": _awk,
    "jq|yq": _jq,
    "perl": _perl,
    "patch": _patch,
    "apply_patch|applypatch": _apply_patch,
    "split": _split,
}
