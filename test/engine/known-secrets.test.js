import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listKnownSecrets } from "../../src/engine/known-secrets.ts";
import { createScratchRepository } from "../support/environment.js";

test("collects secrets from the environment, included files, git config and the home directory", async () => {
  const repo = createScratchRepository({}, { env: { DB_PASS: "fakeEnvironment1" } });
  const basicCredentials = btoa("x-access-token:fakeHeader1");
  repo.write({
    "app/.env.local": "PORT=3000\nexport PAYMENT_KEY='fakeDotenv1'\n",
    "production.env": "DATABASE_URL=postgres://app:fakeDatabase1@db.invalid/app\n",
    ".env.excluded": "API_TOKEN=notIncluded1\n",
    "../home/.netrc": "machine git.invalid\n  login user\n  password fakeNetrc1\n",
    "../home/.npmrc": "//registry.invalid/:_authToken=fakeNpm1\n//other.invalid/:_authToken=$NPM_TOKEN\n",
    "../home/.pypirc": "[pypi]\nusername = __token__\npassword = fakePypi1\n",
    "../home/.git-credentials": "https://user:fakeStore1@git.invalid\n",
  });
  repo.git("remote", "add", "origin", "https://user:fakeRemote1@git.invalid/a.git");
  repo.git("config", "url.https://oauth2:fakeRewrite1@git.invalid/.insteadOf", "git@git.invalid:");
  repo.git("config", "http.https://git.invalid/.extraheader", `AUTHORIZATION: basic ${basicCredentials}`);
  const names = ["Environment", "Dotenv", "Database", "Netrc", "Npm", "Pypi", "Store", "Remote", "Rewrite", "Header"];
  const secrets = await listKnownSecrets(repo, ["app/.env.local", "production.env"]);
  expect(secrets.toSorted()).toEqual([...names.map((name) => `fake${name}1`), basicCredentials].toSorted());
});

test("skips included paths that are missing, directories or named pipes", async () => {
  const repo = createScratchRepository({ ".env/bin/python": "" });
  execFileSync("mkfifo", [join(repo.root, ".env.pipe")]);
  expect(await listKnownSecrets(repo, [".env", ".env.pipe", ".env.missing"])).toEqual([]);
});

test("collects keys and credential fields from included files of at most 1 MB", async () => {
  const files = {
    "master.key": "fakeSecret0\n",
    "a.json": '{"db":{"apiKey":"fakeSecret1","name":"ordinaryValue1","password":"Enter a new password"}}',
    "a.yml": "db:\n  password: fakeSecret2 # comment\n",
    "a.toml": "[db]\ntoken = 'fakeSecret3'\n",
    "a.ini": "[db]\nclient_secret = fakeSecret4\n",
    "a.properties": "spring.datasource.password=fakeSecret5\n",
    "large.json": `{"token":"fakeSecret6"}${" ".repeat(2 ** 20)}`,
    "node_modules/a/a.json": '{"token":"fakeSecret7"}',
  };
  const secrets = await listKnownSecrets(createScratchRepository(files), Object.keys(files));
  expect(secrets).toEqual([0, 1, 2, 3, 4, 5].map((index) => `fakeSecret${index}`));
});
