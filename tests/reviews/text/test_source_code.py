"""Secrets as programs and their settings hold them, and what only looks so. Model-written."""

import pytest

from reviews.text.masking import mask


def cases(text):
    """One a line, with ⏎ for a line break."""
    return [line.replace("⏎", "\n") for line in text.strip().splitlines()]


WAYS = cases(r"""
dataSource.setPassword("§");
client.SetToken("§")
user.set_password('§')
builder.withApiKey("§").build()
User.withUsername("bob").password("§").roles("USER")
$mail->setPassword('§');
config.setClientSecret(⏎    "§"⏎);
[client setPassword:@"§"];
const API_KEY: &str = "§";
static TOKEN: &'static str = "§";
const SECRET: &[u8] = b"§";
let password = String::from("§");
let token = Some("§".to_string());
let secret = r#"§"#;
password: "§".into(),
val password: String? = "§"
private const val API_KEY = "§"
let apiKey: String = "§"
var password string = "§"
password := "§"
var jwtKey = []byte("§")
Password: aws.String("§"),
char password[] = "§";
static const char wifi_pass[32] = "§";
const char *password = "§";
const wchar_t* password = L"§";
#define WIFI_PASSWORD "§"
NSString *const kApiKey = @"§";
private static final String DB_PASSWORD = "§";
private static final String DB_PASSWORD =⏎        "§";
String password = new String("§");
public string Password { get; set; } = "§";
var secret = Encoding.UTF8.GetBytes("§");
Dim password As String = "§"
private readonly apiKey: string | undefined = '§';
const secret = Buffer.from('§');
const key = process.env.API_KEY || "§";
const secret = process.env.SIGNING || '§';
const key = process.env["API_KEY"] ?? "§";
connect({ password: process.env.DB ?? '§' })
createClient(url, import.meta.env.VITE_TOKEN ||⏎  "§")
os.getenv("DB_PASSWORD", "§")
os.environ.get("API_KEY") or "§"
SECRET_KEY = os.environ.get("SIGNING", "§")
SECRET_KEY = env("SECRET_KEY", default="§")
SECRET_KEY = (⏎    "§"⏎)
os.environ.setdefault("API_TOKEN", "§")
password: SecretStr = SecretStr("§")
api_key: str = Field(default="§")
password = f"§"
parser.add_argument("--password", default="§")
parser.add_argument("--token", type=str, default="§")
flag.String("password", "§", "of the database")
os.Setenv("DB_PASSWORD", "§")
ENV.fetch("SECRET_KEY_BASE") { "§" }
ENV['API_TOKEN'] || '§'
@token ||= "§"
set :password, "§"
env::var("API_KEY").unwrap_or("§".into())
env::var("JWT_SECRET").unwrap_or_else(|_| "§".to_string())
System.getenv("DB_PASSWORD") ?: "§"
System.getenv().getOrDefault("DB_PASSWORD", "§")
props.put("password", "§");
props.setProperty("db.password", "§");
Environment.GetEnvironmentVariable("API_KEY") ?? "§"
'password' => env('DB_PASSWORD', '§'),
$password = getenv('DB') ?: '§';
my $password = '§';
  @api_key "§"
(def api-key "§")
{:user "bob" :password "§"}
password <- "§"
local password = "§"
DB_PASSWORD ?= "§"
release {⏎    storePassword "§"⏎}
v_password VARCHAR2(30) := '§';
$secure = ConvertTo-SecureString "§" -AsPlainText -Force
$env:API_KEY = "§"
psql "${DB_PASSWORD:-§}"
spring.datasource.password=${DB_PASSWORD:§}
pass: "{{ db_password | default('§') }}"
variable "db_password" {⏎  type    = string⏎  default = "§"⏎}
variable "token" {⏎  validation {⏎    condition = true⏎  }⏎  default = "§"⏎}
param adminPassword string = '§'
  DBPassword:⏎    Type: String⏎    NoEcho: true⏎    Default: §⏎
<key>APIKey</key>⏎<string>§</string>
<string name="api_key">§</string>
network={⏎  psk="§"⏎}
if password == "§":
if (password.equals("§")) {
await page.fill("#password", "§");
await page.getByLabel("Password").fill("§");
HTTPBasicAuth("bob", "§")
req.SetBasicAuth(user, "§")
client.get(url).basic_auth("bob", Some("§"))
new NetworkCredential("bob", "§")
new UsernamePasswordCredentials("bob", "§")
smtp.login("bob@example.com", "§")
DriverManager.getConnection(url, "root", "§");
new PDO($dsn, 'root', '§');
mysqli_connect("localhost", "root", "§", "shop");
jwt.sign({ id: user.id }, '§')
crypto.createHmac('sha256', '§')
<Map accessToken={"§"} />
std::string api_key{"§"};
define( 'DB_PASSWORD', '§' );
getenv( "API_KEY", "§" )
[{shop, [{password, "§"}]}].
set(API_TOKEN "§")
buildConfigField "String", "API_KEY", "\"§\""
buildConfigField("String", "API_KEY", "\"§\"")
proxy_set_header X-Api-Key "§";
$pw = ConvertTo-SecureString "§" -AsPlainText -Force
""")

ONLY_IF_RANDOM = cases(r"""
const STRIPE_KEY: &str = "§";
process.env.MAPS_KEY || "§"
variable "stripe_key" {⏎  default = "§"⏎}
secret = base64.b64decode("§")
Client::builder().token("§")
if token == "§":
API_TOKEN ?= §
""")

LOOKALIKES = cases(r"""
dataSource.setPassword(password);
dataSource.setPassword(System.getenv("DB_PASSWORD"));
setPassword("");
setToken(null)
setPasswordError("Too short")
setShowPassword("yes")
setCookie("theme", value)
setAuth("anonymous")
setTokenType("bearer")
getPassword("Enter it: ")
getpass("Password: ")
password = input("Password: ")
password = getpass.getpass("Your password")
get_secret("db-password")
secret = client.get_secret("prod/shop/db")
token = cookies.get("session")
getToken("https://graph.example.com/.default")
expectToken("identifier")
Token("NAME", text)
hasPassword("bob")
useAuth("admin")
prompt.password("Enter your password")
faker.internet.password()
validatePassword("short")
const API_KEY: &str = env!("API_KEY");
const API_KEY_HEADER: &str = "x-api-key";
const TOKEN_URL: &str = "https://example.com/token";
let password: String = read_line();
let token = String::from(raw);
let token = env::var("TOKEN").expect("TOKEN must be set");
fn login(password: &str, name: &str) -> bool {
val password: String? = null
var password string
func login(user, password string) error {
Password string `json:"password"`
char password[64];
#define TOKEN_MAX 128
#define PASSWORD_PROMPT "Password: "
public string Password { get; set; }
public string Password { get; set; } = string.Empty;
password?: string;
type Token = string;
const key = process.env.API_KEY || "";
const key = process.env.API_KEY ?? other.key;
const port = process.env.PORT || "3000";
const file = process.env.TOKEN_FILE || "token.txt";
const label = token ?? "none";
const kind = process.env.AUTH_MODE || "basic";
os.getenv("DB_PASSWORD")
os.getenv("DB_PASSWORD", "")
os.getenv("DB_PASSWORD", None)
os.getenv("TOKEN_TTL", "3600")
os.getenv("PRIVATE_KEY", "/etc/ssl/key.pem")
os.getenv("CACHE_KEY", "users")
password = request.form.get("password")
password = settings.get("password", fallback)
api_key: str = Field(alias="API_KEY")
api_key: str = Field(description="The key")
def login(password: str, user: str = "bob"):
def login(password, user="bob"):
log.info(token, "was refreshed")
if not token or "admin" in roles:
if token == "(":
if token === "identifier":
if kind == "password" or kind == "email":
fields = ("password", "email")
form.require("password", "username")
parser.add_argument("--password", help="of the database")
parser.add_argument("--token-file", default="token.txt")
flag.String("password", "", "of the database")
labels.put("password", "Password");
errors = {password: t("errors.short")}
'password' => env('DB_PASSWORD'),
'password' => Hash::make($request->password),
validates :password, presence: true
attr_accessor :token, :name
psql "${DB_PASSWORD:?must be set}"
psql "${DB_PASSWORD:-}"
echo "${TOKEN:+present}" "${TOKEN:0:4}"
auth:⏎  "method": basic
grep -r password "config"
variable "db_password" {⏎  type = string⏎}⏎variable "region" {⏎  default = "eu-west"⏎}
variable "db_password" {⏎  default = null⏎}
variable "key_name" {⏎  default = "deployer"⏎}
password = var.db_password
  DBPassword:⏎    Type: String⏎  Region:⏎    Default: europe⏎
  token:⏎    required: true⏎    default: ${{ github.token }}⏎
<key>CFBundleName</key>⏎<string>Shop</string>
<input type="password" name="login" placeholder="Type here">
await page.fill("#email", "someone");
await page.getByLabel("Password").fill(password);
HTTPBasicAuth(user, password)
smtp.login(user, os.environ["SMTP"])
DriverManager.getConnection(url, user, password);
jwt.sign(payload, secret, { expiresIn: "1h" })
jwt.decode(token, key, algorithms=["HS256"])
crypto.createHmac("sha256", secret)
withCredentials([string(credentialsId: 'deploy')])
sorted(rows, key=itemgetter("name"))
const sortKey = props.sortKey || "name";
<Map accessToken={token} />
<Field password={"Password"} />
const { password, "x": other } = form
set(API_TOKEN "$ENV{API_TOKEN}")
API_TOKEN ?= $(shell cat token)
API_TOKEN ?=⏎build: all
proxy_set_header Authorization $http_authorization;
proxy_set_header Authorization "Bearer $token";
errors.password = 'Password is required';
{"forgotPassword": "Forgot your password?"}
const RESET_PASSWORD = 'auth/RESET_PASSWORD';
'password' => 'required|min:8|confirmed',
{"jsonwebtoken": "^9.0.2"}
""")


@pytest.mark.parametrize("text", WAYS)
def test_a_secret_in_source_is_masked_however_plain_it_is(text):
    for secret in ("Zq7vK2mW9xLp", "Tr0ub4dor-3!", "swordfish"):
        assert mask(text.replace("§", secret)) == text.replace("§", "[masked:1]")


@pytest.mark.parametrize("text", ONLY_IF_RANDOM)
def test_where_the_place_only_hints_at_a_secret_a_random_value_is_masked(text):
    assert mask(text.replace("§", "Zq7vK2mW9xLp")) == text.replace("§", "[masked:1]")
    assert "orders" in mask(text.replace("§", "orders"))


@pytest.mark.parametrize(
    "secret", ["Password", "Password 123", "My secret key", "my password is long", "9.0.2"]
)
def test_a_weak_password_is_not_taken_for_a_description(secret):
    assert mask(f'password = "{secret}"') == 'password = "[masked:1]"'


@pytest.mark.parametrize("text", LOOKALIKES)
def test_what_only_looks_like_one_stays_readable(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "text",
    cases(r"""
check_token || "reboot"
TOKEN=abc || "reboot"
TOKEN= "reboot"
TOKEN= a || "reboot"
TOKEN=⏎"reboot"
token=⏎'reboot'
setPassword("$(reboot)")
setPassword("a"); reboot; f("b")
const API_KEY: &str = "`reboot`";
process.env.TOKEN || "x; reboot"
echo "${TOKEN:-$(reboot)}"
TOKEN ?= $(reboot)
TOKEN ?= abc; reboot
token={"$(reboot)"}
set(TOKEN "$(reboot)")
$token = Start-reboot
$env:API_TOKEN=Start-reboot -Force
"""),
)
def test_no_form_hides_a_command(text):
    assert "reboot" in mask(text)
