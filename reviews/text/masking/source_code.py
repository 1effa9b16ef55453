"""Where a program's source puts a secret: in a string that it declares, falls back on, compares or passes."""

import re
from collections.abc import Iterator

from reviews.text.masking.names import words_of

_STRING = r"(?:[bruf@L]|r#)?(?=[\"'])"
_AROUND_A_STRING = r'"(?=\\"[^"\\\n]{1,200}\\"")'  # source within source: "\"...\""
_ARGUMENT = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.$]{1,60}|\{[^{}\n]{0,200}\}),\s{0,40}"""
_TYPE = (
    r"\??: ?(?:&(?:'static )?|\w{1,12}[<\[])?(?:\w{0,12}[sS]tr\w{0,6}|\[u8[^\]\n]{0,6}\])"
    r"[>\]?]?(?: \| \w{4,9})?"
    r"| {1,40}(?i:as |constant )?(?i:string|text|n?varchar2?)(?:\(\w{1,4}\))?"
    r"|\[\w{0,20}\]| \{ get;[\w; ]{0,20}\}"
)
_SIGN = r"[ \t]{0,60}(?:=>|<-|(?:\|\||\?\??|:)?=(?!=)|:)"
_BECOMES = rf"(?:[\"']\]?)?(?:{_TYPE})?{_SIGN}"
_GAP = r"(?<![\w\"'\]]=)(?!(?<=:)\s{0,60}\n)\s{1,60}+"  # to a shell, `TOKEN= "reboot"` is a command
_WRAPPER = (
    r"(?:new )?(?:(?:\w{1,12}\.)?(?:String|Secret\w{0,6}|Buffer)(?:(?:::|\.)(?:from|new|of))?"
    r"|Some|\[\]byte|bytes|str|Field|useState|ref|[\w.]{0,20}\.GetBytes|(?=\(\s))\(\s{0,40}(?:default ?= ?)?"
)
_OR = (
    r"\s{0,40}(?:\|\||\?\?|\?:|or\b|\| ?default[( ]|\{(?= )"
    r"|\.(?:unwrap_or(?:_else)?|orElse|getOrElse)\((?:\|_?\|)?)\s{0,40}"
)
_LOOK_UP = r"(?:get_?env\w{0,9}|env|fetch|config|get|getProperty|getOrDefault)"
_DEFAULT = r"(?:default\w{0,6} ?[=:] ?)"
_EXPRESSION = r"""[\w.$:]{1,80}+(?:[(\[]["'][\w.:-]{1,80}["'][)\]])?"""

# What can follow a secret's name, up to its value.
_AFTER_A_NAME = re.compile(
    "|".join(
        f"(?P<{form}>{pattern})"
        for form, pattern in {
            "declared": rf"{_BECOMES}(?:{_GAP}|(?![\"']))(?:{_WRAPPER}){{0,3}}{_STRING}",
            "fallback": rf"{_BECOMES}{_GAP}(?:{_EXPRESSION}{_OR}"
            rf"|[\w.]{{0,30}}?(?i:{_LOOK_UP})\({_ARGUMENT}{_DEFAULT}?){_STRING}",
            "converted": rf"{_BECOMES} {{0,4}}(?:new )?[\w.:]{{1,40}}+\({_STRING}",
            "braced": r"=?\{(?=\"[^\"\n]{0,200}\"\})",
            "terraform": rf"\" ?\{{(?:[^{{}}]|\{{[^{{}}]{{0,400}}+\}}){{0,400}}?\bdefault *= *{_STRING}",
            "parameter": r":\r?\n(?P<indent> {1,20})(?:[A-Za-z]{1,20}: [^\n]{0,200}\n(?P=indent)){1,6}?"
            r"(?:[dD]efault|value): ",
            "plist": r"</key>\s{0,40}<string>",
            "typed_in": rf"[\"']\]?[\"']?\)\)?\.(?:fill|type|send_?[kK]eys)\({_STRING}",
            "otherwise": rf"(?:[\"'][)\]])?{_OR}{_STRING}",
            "second": rf"[\"']?, ?{_DEFAULT}?(?:{_AROUND_A_STRING}|{_STRING})",
            "option": rf"[\"'], ?(?:\w{{1,12}}=\w{{1,12}}, ?){{1,3}}{_DEFAULT}{_STRING}",
            "called": rf"\(\s{{0,40}}(?:{_WRAPPER})?{_STRING}",
            "compared": rf"(?: [=!]==? |\.[eE]quals\(){_STRING}",
            "next": rf"[ \t]{{1,60}}{_STRING}",
        }.items()
    )
)
# The forms that say nothing by themselves, and what must stand before the name.
_BEFORE_THE_NAME = {
    "terraform": re.compile(r'variable "\Z'),
    "plist": re.compile(r"<key>\Z"),
    "second": re.compile(
        rf"(?i:{_LOOK_UP}|put|set(?:env|Property|default|Header|Item)|define|fill|add_argument|option|flag\.String)"
        r"\( ?[\"'][#:]?\Z|(?:\bset :|\{|buildConfigField.\"String\", ?\")\Z"
    ),
    "next": re.compile(r"(?:#define +|\(def |\bset\(|(?m:^) *@|[ {]:)\Z"),
}
_IN_GRADLE = re.compile(r"(?m:^)[ \t]+(?:store|key)?[pP]assword\Z")
_SETS = re.compile(r"(?:set|with)_.*|password|api_key|client_secret")

# Functions, in lower case, with the number of arguments before the secret.
_TAKEN_BY = {
    name: re.compile(rf"{re.escape(name)}\s{{0,40}}(?:{_ARGUMENT}){{{skipped}}}(?:some\(|-string )?{_STRING}")
    for skipped, names in enumerate(
        (
            "secretstr( secretkeyspec( hmac.new( hmac256( hashpw( bcrypt.hash( convertto-securestring",
            "basicauth( basic_auth( credential( credentials( credentials.basic( passwordauthentication( "
            ".login( .auth( createhmac( jwt.sign( jwt.verify( jwt.encode( jwt.decode(",
            "getconnection( pdo( mysqli( mysqli_connect(",
        )
    )
    for name in names.split()
}


def passed_strings(lowered: str) -> Iterator[int]:
    """Where the strings begin that well-known functions take as a secret."""
    for name, pattern in _TAKEN_BY.items():
        if name in lowered:
            yield from (found.end() for found in pattern.finditer(lowered))


def string_after(name: str, text: str, at: int, before: str) -> tuple[int, bool] | None:
    """Where the value begins of the name that ends here, and whether even a plain word there is secret."""
    if not (found := _AFTER_A_NAME.match(text, at)):
        return None
    form = found.lastgroup or ""
    if form == "next" and _IN_GRADLE.search(before + name):
        return found.end(), True
    if form in _BEFORE_THE_NAME and not _BEFORE_THE_NAME[form].search(before):
        return None
    if form == "otherwise" and found[0].strip() == "||" and "env." not in name:
        return None  # to a shell, `check_token || "reboot"` is two commands
    if form == "called":
        words = words_of(name.rpartition(".")[2])
        return found.end(), bool(_SETS.fullmatch("_".join(words))) and words[-1] not in ("cookie", "auth")
    if form == "compared":
        return found.end(), "passw" in name.lower()
    return found.end(), form != "converted" and found[0].strip() != "or"
