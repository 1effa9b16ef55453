import pytest

from reviews.text.marks import marked


@pytest.mark.parametrize(
    "text",
    [
        "\u26a0\ufe0f Deploy",
        "\U0001f468\u200d\U0001f469\u200d\U0001f467 \U0001f3f3\ufe0f\u200d\U0001f308 1\ufe0f\u20e3",
        "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645",
        "\u0915\u094d\u200d\u0937",
        "\xab\xa0Rembourser 1\u202f200\xa0\u20ac\xa0?\xa0\xbb",
        "\u05e9\u05dc\u05d5\u05dd\u200f!",
    ],
)
def test_spelling_is_not_marked(text):
    assert marked(text) == text


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("invoice\u202efdp.exe", "U+202E"),
        ("ad\u200dmin", "U+200D"),
        ("pay\u200bpal", "U+200B"),
        ("a\ufe0f", "U+FE0F"),
        ("\u26a0\ufe0f\ufe0f", "U+FE0F"),
        ("\u0645\u200c\u200c\u062e", "U+200C"),
        ("\U0001f3f4\U000e0072\U000e006d\U000e007f", "U+E0072"),
        ("ls\xa0#; rm x", "U+00A0"),
        ("a\x1b[2Kb", "U+001B"),
    ],
)
def test_what_hides_or_reorders_is_marked(text, mark):
    assert mark in marked(text)


def test_in_code_every_odd_space_is_marked_and_an_emoji_is_not():
    assert marked("git\xa0commit -m '\u26a0\ufe0f'", code=True) == "git⟦U+00A0⟧commit -m '\u26a0\ufe0f'"


def test_in_a_long_text_each_is_marked_once_wherever_it_stands():
    assert marked("ab\u202e" * 70_000).count("ab⟦U+202E⟧") == 70_000
