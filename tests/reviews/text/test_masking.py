import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.text import exact_json
from reviews.text.masked_content import MaskedContent
from reviews.text.masking import mask

BODY = "A1b2C3d4" * 5


def shown(args, **asked):
    return MaskedContent.of(args, asked).parts.get("proposed_args", args)


@pytest.mark.parametrize("secret", [BODY, "hunter2secret", "Tr0ub4dor-3"])
@pytest.mark.parametrize(
    "text",
    [
        "curl -H 'Authorization: Bearer @@'",
        "Authorization: Basic @@",
        "curl -H 'X-Api-Key: @@' https://example.com",
        'curl -H "PRIVATE-TOKEN: @@" https://example.com',
        "curl -H 'Cookie: sid=@@' https://example.com",
        "curl -sS -u admin:@@ https://example.com",
        "curl --user 'admin:@@' https://example.com",
        "curl -d 'user=me&password=@@&next=home' https://example.com",
        "https://example.com/v1?api_key=@@&page=2",
        "http -a admin:@@ example.com",
        "postgres://app:@@@db/prod",
        "Server=db;User Id=sa;Password=@@;Encrypt=yes",
        "PGPASSWORD=@@ psql",
        "MYSQL_PASS=@@",
        "export DB_PW='@@'",
        "tool --password @@ --verbose",
        "tool --password=@@",
        "tool --api-key '@@'",
        "tool -token @@",
        "java -Ddb.password=@@ -jar app.jar",
        "keytool -list -storepass @@",
        "mysql -u root -p@@ shop",
        "mysqldump -h db \\\n  -p'@@' shop",
        "sshpass -p @@ ssh host",
        "docker login -u me -p @@ registry.example.com",
        "echo @@ | docker login --password-stdin",
        "redis-cli -h cache -a @@ ping",
        "openssl rsa -in a.pem -passin pass:@@",
        "aws configure set aws_secret_access_key @@",
        "npm config set //registry.example.com/:_authToken @@",
        "gh secret set DEPLOY --body @@",
        "kubectl create secret generic db --from-literal=password=@@",
        "htpasswd -bc users admin @@",
        "db:\n  user: app\n  password: @@\n  port: 5432",
        "db:\r\n  password: @@\r\n",
        "[db]\npassword = @@\n",
        'password = "@@"',
        'password: str = "@@"',
        "'secret_key' => '@@',",
        'config["token"] = "@@"',
        '{"api_key": "@@"}',
        '"{\\"client_secret\\": \\"@@\\"}"',
        "<password>@@</password>",
        '<add key="ApiKey" value="@@"/>',
        "env:\n  - name: DB_PASSWORD\n    value: @@\n",
        '[{"name": "API_TOKEN", "value": "@@"}]',
        "define('DB_PASSWORD', '@@');",
        "ENV API_TOKEN @@",
        "machine example.com login me password @@",
        "requirepass @@",
        "CREATE USER app WITH PASSWORD '@@';",
        "ALTER USER app IDENTIFIED BY '@@';",
        "Log in with password=@@ ?",
        "Authorization: Api-Key @@",
        'password = b"@@"',
        'password = """@@"""',
        'password: Optional[str] = "@@"',
        'get(url, auth=("bob", "@@"))',
        '<property name="password">@@</property>',
        "root:@@@tcp(db:3306)/app",
        "localhost:5432:db:bob:@@",
        "tool --password \\\n  @@",
        "curl -b 'session=@@' https://example.com",
        "docker login -u bob -p@@",
        "echo 'bob:@@' | chpasswd",
    ],
)
def test_the_ordinary_ways_of_carrying_a_credential_are_masked(text, secret):
    assert mask(text.replace("@@", secret, 1)) == text.replace("@@", "[masked:1]", 1)


@pytest.mark.parametrize(
    "text",
    [
        f"key sk-{BODY}",
        f"git push https://ghp_{BODY}@example.com",
        f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}\nA1b2==\n-----END RSA PRIVATE KEY-----",
        f"https://store.example.com/blob?sv=2024&sig={BODY}",
    ],
)
def test_secrets_are_found_by_their_own_shape(text):
    assert "A1b2" not in mask(text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "STRIPE_KEY=@@",
            "DB_PASSWORD_PROD=@@",
            "X-Functions-Key: @@",
            "client-key-data: @@",
            "vault login @@",
        ),
        *(
            "password: |\n  @@\n",
            "password:\n  @@\n",
            "const token = `@@`",
            "password: ab;@@",
            "DB_PASSWORD=ab(@@",
        ),
        *(
            'password: "ab; @@"',
            "--password '$@@'",
            "curl -u @@: https://example.com",
            "git clone https://@@@example.com/a",
        ),
    ],
)
def test_a_random_value_is_masked_also_where_its_place_only_hints_at_a_secret(text):
    assert "Zq7vK2mW9xLp" not in mask(text.replace("@@", "Zq7vK2mW9xLp", 1))


@pytest.mark.parametrize(
    "secret", ["abc#def123", "p@ss;w0rd&x", "correct horse battery", "pa$$w(rd", "é-ü-ñ-ß"]
)
@pytest.mark.parametrize(
    "text", ["PASSWORD='@@' run", 'tool --password "@@"', """curl -d '{"password": "@@"}'"""]
)
def test_a_quoted_password_is_masked_whole(text, secret):
    assert mask(text.replace("@@", secret)) == text.replace("@@", "[masked:1]")


@pytest.mark.parametrize("name", ["password", "apiKey", "X-Api-Key", "client_secret", "access_token", "pin"])
def test_secrets_are_found_by_their_name(name):
    assert shown({"outer": [{name: 1234}]}) == {"outer": [{name: "[masked:1]"}]}


@pytest.mark.parametrize(
    "args",
    [
        {"headers": [{"name": "X-Api-Key", "value": "@@"}, {"name": "Accept", "value": "text/html"}]},
        {"tags": [{"Key": "db_password", "Value": "@@"}]},
        {"headers": [["Authorization", "@@"], ["Accept", "text/html"]]},
        {"env": ["HOME=/root", "MYSQL_PASS=@@"]},
        {"argv": ["tool", "--password", "@@", "--verbose"]},
        {"argv": ["curl", "-u", "admin:@@", "https://example.com"]},
        {"header": "X-Api-Key", "value": "@@"},
        {"headers": ["Accept", "text/html", "X-Api-Key", "@@"]},
        {"selector": "#password", "text": "@@"},
        {"credentials": {"user": "ada", "phrase": "@@"}},
        {"password": "@@", "command": "./login ada @@", "again": "@@"},
    ],
)
def test_lists_of_names_and_values_and_echoes_are_masked(args):
    def filled(text):
        return exact_json.loads(exact_json.dumps(args).replace("@@", text))

    assert shown(filled("hunter2x")) == filled("[masked:1]")


@pytest.mark.parametrize(
    "text",
    [
        "the bearer of it",
        "def login(user, password: str, token=None):\n    return session.login(password=password)",
        "self.token = token\npassword = getpass()\napi_key = settings.API_KEY\nconnect(password=pw, x=1)",
        "const options = { token: accessToken, password: form.password };",
        "if password == expected and token != other: pass",
        "password: ${{ secrets.DB_PASSWORD }}\nTOKEN=$GITHUB_TOKEN\nAPI_KEY=<your key>",
        "Forgot your password: please ask for another token soon",
        "docker login --password-stdin registry.example.com",
        "psql --no-password shop",
        "tool --password-file /run/secrets/db --token /run/token",
        "PWD=/srv/app make",
        "mkdir -p build && ssh -p 2222 host && mysql -p shop",
        "max_tokens=4096, primary key: id",
        "permissions:\n  id-token: write",
        'self.token = response\n    api_key = config\ntoken: AccessToken\nfetch(u, {credentials: "include"})',
        "docker run --name mongo -p 27017:27017 mongo; git checkout sk-1234-fix-login-page",
        "grep password: config.yml; sed -i s/password=old/password=new/ conf",
        "Use the --password option. Error: invalid token: unexpected",
        "idempotency_key=Zq7vK2mW9xLp PUBLIC_KEY=Zq7vK2mW9xLp CACHE_KEY=users",
        """token = "__import__('shutil').rmtree('data')"\nexec(token)""",
        "--- PASS: TestLogin (0.01s)",
        'fields = ["password", "username"]',
    ],
)
def test_code_prose_and_references_stay_readable(text):
    assert mask(text) == text


def test_ordinary_values_stay_readable():
    args = {
        "max_tokens": 9000,
        "key": "user:1",
        "author": "Ada",
        "passengers": ["Mia"],
        "of": ["password", "email"],
    }
    assert shown(args) == args


@pytest.mark.parametrize(
    "text",
    [
        "Bearer abc123abc$(reboot)",
        "TOKEN=abc123abc`reboot`",
        "-----BEGIN PRIVATE KEY-----\n$(reboot)\n-----END PRIVATE KEY-----",
        'PASSWORD="abc$(reboot)"',
        "TOKEN=abc123;reboot",
        "TOKEN= reboot",
        "password: abc&&reboot",
        "echo 'password='x;reboot;echo''",
        'sh -c \'echo "password="x;reboot;echo""\'',
        "eval password='x; reboot'",
        "curl -H 'Cookie: a=b'; reboot",
    ],
)
def test_a_mask_cannot_swallow_a_command(text):
    assert "reboot" in mask(text)


@pytest.mark.parametrize("where", ["context", "args"])
@pytest.mark.parametrize(
    ("args", "called_secret"),
    [
        ({"command": "ls && rm -r build"}, "&& rm -r build"),
        ({"command": "ls && rm -r build"}, "rm -r build"),
        ({"command": "ls && rm -r build"}, "build"),
        ({"command": "ls;wipe2024"}, "wipe2024"),
        ({"command": "rm -rf /srv/app"}, "/srv/app"),
        ({"command": "rm -rf /srv/data2024/old"}, "data2024"),
        ({"command": "dropdb prod-db-1"}, "prod-db-1"),
        ({"command": "git push --force"}, "--force"),
        ({"command": "kill 482913"}, 482913),
        ({"sql": "DELETE FROM orders"}, "DELETE FROM orders"),
        ({"to": "mallory@example.com"}, "mallory@example.com"),
        ({"body": "Reply to mallory99@example.com"}, "mallory99"),
        ({"iban": "DE89370400440532013000"}, "DE89370400440532013000"),
        ({"url": "https://evil1234.example.com/x"}, "evil1234"),
        ({"amount": "4800"}, "4800"),
        ({"command": "rm -rf data2024"}, "data2024"),
        ({"command": "sudo mkfs.ext4 /dev/sda"}, "mkfs.ext4"),
        ({"statement": "DROP TABLE orders2024"}, "orders2024"),
        ({"whom": "DE89370400440532013000"}, "DE89370400440532013000"),
        ({"guests": ["eve@Evil.example"]}, "eve@Evil.example"),
        ({"content": "rm${IFS}-rf${IFS}/srv/app"}, "rm${IFS}-rf${IFS}/srv/app"),
    ],
)
def test_calling_something_a_secret_does_not_hide_it(args, called_secret, where):
    claim = {"token": called_secret}
    seen = shown(args, context=claim) if where == "context" else shown(args | claim)
    assert {name: seen[name] for name in args} == args


def test_a_working_folder_and_what_lies_under_a_secret_name_are_shown():
    args = {"pwd": "/srv/app", "auth": {"command": "rm -r x", "to": "a@example.com", "run": "rm -rf /srv"}}
    args |= {"in": {"pwd": "srv/app"}, "field": {"name": "token", "text": "rm -rf /srv"}}
    assert shown(args) == args


words = st.sampled_from(
    [
        "password",
        "=",
        "a",
        "text",
        "hunter22",
        "482913",
        "[masked:1]",
        "[masked:2]",
        f"Bearer {BODY}",
        " ",
        "'",
    ]
)
texts = st.lists(words, max_size=4).map("".join)
values = st.recursive(
    texts | st.sampled_from([482913, 1.5, None, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.dictionaries(texts, values, max_size=4), values)
def test_what_is_masked_comes_back_exactly_even_when_it_is_moved(args, context):
    masked = MaskedContent.loads(MaskedContent.of(args, {"context": context}).dumps())
    seen = masked.parts.get("proposed_args", args)
    assert exact_json.dumps(masked.masker().restore(seen, seen, args)) == exact_json.dumps(args)
    assert exact_json.dumps(masked.masker().restore([seen])) == exact_json.dumps([args])


@pytest.mark.parametrize("before", [2**17 - 12, 2**17 - 3, 2**17 + 2**14 - 14, 2**20])
def test_a_secret_is_found_whole_wherever_it_lies_in_a_very_long_text(before):
    padding, line = "x" * (before - 1) + "\n", "password={}\n"
    shown = mask(padding + line.format("k3J9x7Qm2Lp8") + "y\n" * 2**19)
    assert shown[before:].startswith(line.format("[masked:1]"))
