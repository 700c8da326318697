import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { createMask, listEnvironmentSecrets } from "../../src/support/secrets.ts";

const VALUE = "fakeValue0123456789";

test.each([
  "PGPASSWORD",
  "DB_PASS",
  "MYSQL_PWD",
  "SYSTEM_ACCESSTOKEN",
  "STRIPE_KEY",
  "SECRET_KEY_BASE",
  "REDISCLI_AUTH",
  "npm_config__authToken",
  "AZURE_DEVOPS_EXT_PAT",
])("%s is a credential", (name) => expect(listEnvironmentSecrets({ [name]: VALUE })).toEqual([VALUE]));

test("locations, limits, public keys and default passwords are not secrets", () => {
  const env = {
    SSH_AUTH_SOCK: "/tmp/ssh-abc/agent.123",
    MAX_TOKENS: "40960000",
    PWD: "/home/user/project",
    GOOGLE_APPLICATION_CREDENTIALS: "/home/user/key.json",
    TOKEN_FILE: "config/token.txt",
    STRIPE_PUBLISHABLE_KEY: VALUE,
    JWT_PUBLIC_KEY: VALUE,
    CACHE_KEY: VALUE,
    GIT_CONFIG_KEY_0: "core.hooksPath",
    GIT_ASKPASS: "askpass-helper",
    TOKENIZERS_PARALLELISM: "disabled",
    PGPASSWORD: "postgres",
    API_KEY: "your-api-key-here",
  };
  expect(listEnvironmentSecrets(env)).toEqual([]);
});

test("passwords inside values are secrets, both encoded and decoded", () => {
  const env = {
    DATABASE_URL: "postgres://app:fake%40Password1@db.invalid/app",
    CONNECTION: `Server=db;Password=${VALUE};Encrypt=true`,
    SERVICE_CREDENTIALS: '{\n"type": "service_account",\n"client_secret": "fakeJson0123456789"\n}',
  };
  expect(listEnvironmentSecrets(env)).toEqual(["fake%40Password1", "fake@Password1", VALUE, "fakeJson0123456789"]);
});

test.each([
  ["a known-value here", "a [secret] here"],
  [`token ghp_${"a1".repeat(18)}.`, "token [secret]."],
  ["origin https://user:p@ss1@git.invalid/a.git (fetch)", "origin https://user:[secret]@git.invalid/a.git (fetch)"],
  ["A=1\nDB_PASS=hunter2\nB=2", "A=1\nDB_PASS=[secret]\nB=2"],
  ['declare -x GPG_PASSPHRASE="two words"', 'declare -x GPG_PASSPHRASE="[secret]"'],
  [String.raw`{"out":"A=1\nLINEAR_API_KEY=abcdef\nB=2"}`, String.raw`{"out":"A=1\nLINEAR_API_KEY=[secret]\nB=2"}`],
  [`.env:3:STRIPE_KEY=${VALUE}`, ".env:3:STRIPE_KEY=[secret]"],
  [`OUTPUT="STRIPE_KEY=${VALUE}"`, 'OUTPUT="STRIPE_KEY=[secret]"'],
])("masks %j", (text, expected) => expect(createMask(["known-value"])(text)).toBe(expected));

test("masks the body of a private key", () => {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  expect(createMask([])(key)).toBe("[secret]\n-----END PRIVATE KEY-----\n");
});

test.each([
  'API_KEY=os.environ["API_KEY"]',
  "API_KEY=process.env.API_KEY",
  'export GH_TOKEN="$(gh auth token)"',
  "DB_PASSWORD=$PASSWORD_2",
  "API_KEY=your-key-here",
  "MAX_TOKENS=4096",
  'STORAGE_KEY="user-preferences"',
  "+    connect(SECRET_KEY=secret_key, timeout=3)",
  "const token = readToken(); if (TOKEN==other) return;",
  "postgres://user:password@localhost/postgres",
  "http://localhost:3000?email=a@b.invalid",
  'pem.startsWith("-----BEGIN PRIVATE KEY-----")',
])("does not change %j", (text) => expect(createMask(["postgres", "abc"])(text)).toBe(text));
