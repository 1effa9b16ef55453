"""Telling a credential from what only stands where one could: a path, a recipient, a command, code."""

import re

from reviews.text.masking.names import is_secret_name, words_of

SHELL_SYNTAX = re.compile(r"[\s;|&<>()`]")

_PATH = re.compile(r"(?:~|\.{1,2}|\$\{?\w+\}?)?/[\w./ *~-]*|[A-Za-z]:\\.*|~|\.{1,2}")
_RECIPIENT = re.compile(
    r"[\w.+-]+@[A-Z]?[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}|[a-z][a-z+]*://.*|\+\d[\d -]{6,}"
)
_COMMAND = re.compile(r"^[;|&<>]|[;|&<>]\s|\s[;|&<>/~-]|\$[({]|`|\n|\w\([\w'\"].*\)")
_COMMAND_LINE = re.compile(r"[a-z./][\w./-]* (?:.* )?(?:--?[a-zA-Z]|[/~][\w/]|&& )|&&|\|\|")
_FILE_OR_ACCOUNT = re.compile(
    r"[\w-]+\.(?:ya?ml|json|toml|ini|conf|env|txt|py|js|ts|sh)|[A-Z]{2}\d{2}[A-Z\d]{11,30}"
)
_RANDOM_RUN = re.compile(
    r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{12}|(?:[a-z]{1,2}[A-Z]++){3}"
)
_REFERENCE = re.compile(
    r"\$(?:ENV)?\{.*|(?:Bearer )?\$[A-Za-z_]\w*|\$\d|%\(?\w+\)?[s%]?|\{.*\}|<.*>|\*+|[xX]{3,}|\.{3}"
    r"|process\.env\.\w+"
)
_DESCRIPTION = re.compile(
    r"Password (?:is|must|should|cannot|does)(?: [a-z\d]+)+\.?|[A-Z][a-z]+ your(?: new)? password[.?]?"
    r"|(?:required|nullable)\|[\w|:,]+"  # a form's rules
    r"|[\^~]\d+\.\d+\.\d+"  # a dependency's version
)
_CLIENTS_STAND_IN = re.compile(r"\[secret:\d+\]")  # the client keeps the real value in its own process
_WORD = r"(?:(?:[A-Za-z][a-z]*|[A-Z]+)\d*|\d+)"
_WORDS_AND_NUMBERS = re.compile(rf"{_WORD}(?:[-_.:/]{_WORD})*")
_IDENTIFIER = re.compile(r"[*&!]{0,2}[A-Za-z_][\w.]*")
_KEYWORDS = frozenset(
    "none null nil true false undefined yes no on off str string int integer bool boolean bytes text any "  # noqa: SIM905
    "number optional required secretstr await new lambda function self this not write read inherit "
    "include omit same-origin option flag argument and the for".split()
)


def is_path(value: str) -> bool:
    """A key in base64 can start with a slash too, but is random."""
    return bool(_PATH.fullmatch(value)) and not _RANDOM_RUN.search(value.lstrip("/").partition("/")[0])


def is_place(value: str) -> bool:
    """Whether it is a path, an address, a recipient or an account."""
    return len(value) < 1024 and (
        is_path(value) or bool(_RECIPIENT.fullmatch(value) or _FILE_OR_ACCOUNT.fullmatch(value))
    )


def is_command_line(value: str) -> bool:
    """Whether it plainly is one, so that no name makes it a secret."""
    return bool(_COMMAND_LINE.match(value[:500]))


def is_command(value: str) -> bool:
    """Whether it could be a command, or code."""
    return bool(_COMMAND.search(value))


def is_reference(value: str) -> bool:
    """Whether it only points at a secret, as `$TOKEN` and `<your key>` do."""
    return bool(_REFERENCE.fullmatch(value)) and not looks_made_up(value)


def is_stand_in(value: str) -> bool:
    return bool(_CLIENTS_STAND_IN.fullmatch(value))


def is_keyword(value: str) -> bool:
    return value.lower() in _KEYWORDS


def is_label(value: str) -> bool:
    """Whether a string only speaks of a secret, as "Password: " and "API_KEY" do."""
    is_a_name = (
        value.replace("_", "").isalpha() and is_secret_name(value) and (value.isupper() or value.istitle())
    )
    words = value.split()
    is_a_sentence = len(words) > 1 and value[0].isupper() and any(map(is_secret_name, words))
    return is_keyword(value) or is_a_name or is_a_sentence or value.endswith((":", " "))


def is_description(name: str, value: str) -> bool:
    """Whether what is assigned to a secret's name is a message, a rule, a version or that name again.

    Narrower than `is_label`, because here "Password" may well be the password.
    """
    is_own_name = "_" in name and name.isupper() and value.rpartition("/")[2] == name
    return is_own_name or bool(_DESCRIPTION.fullmatch(value))


def is_variable(value: str) -> bool:
    """Whether it reads as a name in a program, such as `user_password` or `args.token`."""
    if not _IDENTIFIER.fullmatch(value) or _RANDOM_RUN.search(value):
        return False
    return "." in value or any(is_secret_name(word) and len(word) < 12 for word in words_of(value)[-1:])


def is_distinctive(value: str) -> bool:
    """Whether it is unlike a word, a name or a number, so that where it appears again it is the secret."""
    if len(value) < 6 or SHELL_SYNTAX.search(value) or is_place(value) or value.startswith("-"):
        return False
    named_so = (
        len(words := words_of(value)) > 1 and any(map(is_secret_name, words)) and not is_variable(value)
    )
    return named_so or not _WORDS_AND_NUMBERS.fullmatch(value)


def is_random(value: str) -> bool:
    return len(value) >= 20 and bool(_RANDOM_RUN.search(value))


def looks_made_up(value: str) -> bool:
    """Whether it holds a run of letters and digits that no person would choose as a name."""
    return bool(_RANDOM_RUN.search(value)) and is_distinctive(value)
