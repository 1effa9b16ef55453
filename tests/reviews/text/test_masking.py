import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.text import exact_json
from reviews.text.masking import Masker, mask

BODY = "A1b2C3d4" * 5


@pytest.mark.parametrize(
    "text",
    [
        f"curl -H 'Authorization: Bearer {BODY}'",
        f"Authorization: Basic {BODY}==",
        f"postgres://app:{BODY}@db/prod",
        f"key sk-{BODY}",
        f"git push https://ghp_{BODY}@example.com",
        f"PGPASSWORD={BODY} psql",
        f'{{"api_key": "{BODY}"}}',
        f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}\nA1b2==\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_found_by_their_shape(text):
    assert "A1b2" not in mask(text)


@pytest.mark.parametrize("name", ["password", "apiKey", "X-Api-Key", "client_secret", "access_token", "pin"])
def test_secrets_are_found_by_their_name(name):
    args = {"outer": [{name: 1234}]}
    assert Masker(args).value(args) == {"outer": [{name: "[masked:1]"}]}


def test_ordinary_values_stay_readable():
    args = {
        "max_tokens": 9000,
        "key": "user:1",
        "author": "Ada",
        "passengers": ["Mia"],
        "note": "the bearer of it",
    }
    assert Masker(args).value(args) == args


@pytest.mark.parametrize("start", ["Bearer abc123abc", "TOKEN=abc123abc", "-----BEGIN PRIVATE KEY-----\n"])
def test_a_mask_cannot_swallow_a_command(start):
    assert "rm -rf /srv" in mask(f"{start}$(rm -rf /srv)\n-----END PRIVATE KEY-----")


words = st.sampled_from(
    ["password", "a", "hunter22", "[masked:1]", "[masked:2]", f"Bearer {BODY}", " ", "masked"]
)
texts = st.lists(words, max_size=3).map("".join)
values = st.recursive(
    texts | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(values)
def test_what_is_masked_and_left_alone_is_restored_exactly(value):
    shown = Masker(value).value(value)
    assert exact_json.dumps(Masker(value).restore(shown)) == exact_json.dumps(value)
