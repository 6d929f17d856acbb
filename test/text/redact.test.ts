import { expect, it } from "vitest";
import { scrubberFor } from "../../lib/core/text/redact.ts";

const scrub = scrubberFor([]);
// HandoffResult up, and put together here so that no scanner takes this file for a leak.
const random = "Zq3xV8mK1pL7wR4tY9bN2cH6dF0gJ5sA8eU1iO3k";
const pem = (end: string) => `-----BEGIN RSA ${"PRIVATE"} KEY-----\n${random}\n${random}==${end}`;

it.each([
  ...[
    "sk-ant-api03-",
    "sk-proj-",
    "sk-",
    "ghp_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "AIza",
    "npm_",
    "hf_",
    "sk_live_",
    "gsk_",
  ].map((prefix) => ["use % here", prefix + random]),
  ["id %", `AKIA${random.toUpperCase().slice(0, 16)}`],
  ["jwt %", `eyJ${random}.eyJ${random}.${random}`],
  ["postgres://app:%@db.internal:5432/app", "p@ss!w0rd"],
  ["redis://:%@localhost", "hunter"],
  ['curl -H "Authorization: Bearer %" x', random],
  ["curl -H 'authorization: Basic %'", "dXNlcjpwYXNz"],
  ["curl -H 'X-Api-Key: %'", random],
  ["curl -u admin:% x", "hunter2"],
  ["https://x.test/?a=1&access_token=%&b=2", random],
  ["mysql -u root -p% app", "hunter2"],
  ["cli --password % --verbose", "hunter2"],
  ["cli --password % --verbose", "swordfish"],
  ["cli --api-key=%", "abcdef"],
  ["DB_PASSWORD=%", "swordfish"],
  ["DB_PASSWORD=%", "123456"],
  ["export AWS_SECRET_ACCESS_KEY=%", `/${random}+x`],
  ['SECRET_KEY_BASE="%"', random],
  ["PASSWORD='%'", "two words"],
  ["STRIPE_KEY=%\nPORT=3000", random],
  ["GITHUB_TOKEN = %", random],
  ["TOKEN=%", random.repeat(20)],
  ['{"client_secret": "%", "id": 1}', random],
  ['{\\"password\\":\\"%\\"}', "hunter2"],
  ["PASSWORD=%", "my.pass(word)1"],
  ["SECRET=%", "MADE_UP_VALUE"],
  ["client_secret=%", "not-a-real-one"],
  ["api_key = '%'", "abcdefghij"],
  ["x-api-key: %", "abcdefghijklmnop"],
  ["  POSTGRES_PASSWORD: %", "swordfish"],
  ["<password>%</password>", "hunter22"],
  ["npm config set _authToken %", random],
  ["password: %", "hunter2"],
  ["Server=db;Password=%;User=sa", "swordfish"],
  ["//registry.test/:_authToken=%", random],
  ...[
    "`DB_PASSWORD`: `%`",
    "`DB_PASSWORD` is `%`.",
    "set `API_TOKEN` to `%`",
    "**Password:** %",
    "**API_KEY**: %",
    "GH_PAT=%",
    "Uid=a;Pwd=%;",
    "keytool -storepass % -list",
    'const apiKey: string = "%";',
    'os.getenv("API_KEY", "%")',
    'process.env.JWT_SECRET || "%"',
    "ENV API_TOKEN %",
    "- name: DB_PASSWORD\n  value: %",
    "echo % | docker login --password-stdin",
  ].map((template) => [template, random.slice(0, 16)]),
  ["AWS_SECRET_ACCESS_KEY=%", `/${random.slice(0, 12)}/${random.slice(14)}`],
  ["postgres://app:%@db/app", `ab/${random}`],
  ["the password is %.", "Tr0ub4dor&3"],
])("redacts %s", (template, secret) => {
  const redacted = template.replace("%", "[redacted]");
  expect(scrub(template.replace("%", secret))).toBe(redacted);
  expect(scrub(redacted)).toBe(redacted);
});

it.each([pem(`\n-----END RSA ${"PRIVATE"} KEY-----`), pem("")])(
  "redacts a private key, also one that was cut short",
  (key) => {
    expect(scrub(key)).toMatch(/^-----BEGIN.*\n\[redacted\](?:\n-----END.*)?$/);
  },
);

it.each([
  "commit 83378aad7e74a0e2bb8f37c007a9685fb4609d8a, session d703a1a9-1b7b-4fb1-b512-c9738b1fe617",
  "src/auth/token-manager.ts:12: export const token = getToken(user);",
  "src/token.ts:10-20 and auth:login and secrets/api_key.txt",
  "interface Login { password: string; token?: string; apiKey: ApiKey }",
  "const apiKey = process.env.API_KEY; client(password=password, token=self.token)",
  "MAX_TOKENS=4096 TOKEN_FILE=/run/token API_KEY=$API_KEY SECRET=<yours> PWD=/srv/app PRIMARY_KEY=id",
  "pass --token to the tool; the Authorization: header; task-runner-configuration-file-2024",
  "https://example.com:8080/a@b and git@example.com:org/repo.git and docker run -u 1000:1000",
  'TokenType = "urn:ietf:params:oauth:token-type:access_token"; if (token === "identifier") {}',
  'TOKEN=os.getenv("TOKEN"); login(token=access_token, password=pwd); API_KEY: string',
  'credentials: "same-origin", auth: oauth2. The token is base64-encoded. The secret is 256-bit.',
  "- `API_KEY`: required for uploads\n- `src/token.ts`: OAuth2 refresh\n- `API_TOKEN` is src/v2/env.ts's job",
  'FILE_PAT=*.txt SECRET=/Users/dev/Library/MyApp2/secrets/current; fields = ["token", "sha256", "password", "user_id"]',
  "http://localhost:port/@scope/a and echo $TOKEN | docker login --password-stdin",
  "The password is required. Use sk-learn-compatible-estimators-only.",
])("leaves %s", (text) => {
  expect(scrub(text)).toBe(text);
});

it("catches a known secret that is repeated without its name, unless it is an ordinary word", () => {
  const knowing = scrubberFor(["DB_PASSWORD=n0t-s0-secret\npostgres://postgres:postgres@db/app"]);
  expect(knowing("Log in to postgres with `n0t-s0-secret`.")).toBe("Log in to postgres with `[redacted]`.");
});

it.each(["token=", "-----BEGIN PRIVATE KEY-----", "sk-", "://a:", "eyJ", "mysql ", "--key ", " ", "a", "\u001b]"])(
  "gets through a long run of %j",
  (unit) => {
    expect(scrub(`${unit.repeat(300_000 / unit.length)}\nend`).endsWith("end")).toBe(true);
  },
);

it("removes control characters and escape sequences", () => {
  expect(scrub("\u001b[201~a\u001b[31mb\u0007\u009b0m\r\n\tc\u202e\0")).toBe("ab\n\tc");
});
