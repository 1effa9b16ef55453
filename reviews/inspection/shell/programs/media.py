"""Programs that describe or convert pictures, sound and documents."""

from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.programs.rows import Table, not_known


def _name_files(command: Command, words: list[str]) -> bool:
    """These programs take `scheme:rest` for an address or a special source, and `@file` for more words."""
    if is_special := any(":" in word[2:] or word.startswith(("@", "|")) for word in words):
        not_known(command)
    return not is_special


def _describes(flags: str = "", valued: str = "") -> Row:
    def row(command: Command) -> None:
        found = command.strict_options(flags, valued, clusters=False)
        for path in found.operands if _name_files(command, found.operands) else ():
            command.reads(path)

    return row


def _converts(flags: str = "", valued: str = "", *, reads: str = "", writes: str = "") -> Row:
    """Without an option that `writes`, it writes its last operand, or each if an option `reads`."""

    def row(command: Command) -> None:
        found = command.strict_options(flags, f"{valued} {reads} {writes}", clusters=False)
        sources, targets = found.values(reads) + found.operands, found.values(writes)
        if reads and not writes:
            sources, targets = found.values(reads), found.operands
        elif not writes and len(sources) > 1:
            targets = [sources.pop()]
        if _name_files(command, sources + targets):
            for path in sources:
                command.reads(path)
            for path in targets:
                command.writes("/dev/stdout" if path == "-" else path)

    return row


PROGRAMS: Table = {
    "pdfinfo|identify|exiftool|mediainfo": _describes("-verbose -json -j -s", "-format"),
    "ffprobe": _describes(
        "-show_format -show_streams -hide_banner", "-v -of -print_format -select_streams -show_entries"
    ),
    "sips": _describes("-1 --oneLine", "-g --getProperty"),
    "pdftotext": _converts("-layout -raw -q", "-f -l -enc"),
    "ffmpeg": _converts(
        "-y -n -an -vn -hide_banner",
        "-v -loglevel -ss -t -to -r -c -c:v -c:a -crf -frames:v -pix_fmt",
        reads="-i",
    ),
    "rsvg-convert": _converts("-a", "-w -h -z -b -f", writes="-o --output"),
    "magick|convert": _converts(
        "-strip -trim -flatten", "-resize -crop -quality -background -density -rotate"
    ),
    "pandoc": _converts("-s --standalone --toc", "-f -t --from --to --wrap", writes="-o --output"),
    "dot": _converts("-Tpng -Tsvg -Tpdf", writes="-o"),
    "mmdc": _converts("-q", "-t -b -w -H -s", reads="-i --input", writes="-o --output"),
}
