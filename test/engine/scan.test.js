import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scanCommit } from "../../src/engine/gates/scan.ts";
import { listChanges } from "../../src/git/objects.ts";
import { createScratchRepository } from "../support/environment.js";

const TOKEN = `ghp_${"A1".repeat(18)}`;
/** Only secretlint has a rule for this format. */
const SHOPIFY_TOKEN = `shpat_${"b2".repeat(16)}`;
const CONFLICT = "<<<<<<< HEAD\nleft\n=======\nright\n>>>>>>> topic\n";
const HUGE = Buffer.alloc(10 * 1024 * 1024 + 1, "a");

const createKey = () => generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });

async function scanHead(repo, { parents = ["HEAD~"], ...request } = {}) {
  const changes = await listChanges(repo, parents[0], "HEAD");
  return scanCommit(repo, { commit: "HEAD", parents, changes, secrets: [], ...request });
}

function scanChange(before, after, request) {
  const repo = createScratchRepository(before);
  repo.commit(after);
  return scanHead(repo, request);
}

function commitSymlinks(repo, links) {
  for (const [path, target] of Object.entries(links)) {
    fs.mkdirSync(dirname(join(repo.root, path)), { recursive: true });
    fs.rmSync(join(repo.root, path), { force: true });
    fs.symlinkSync(target, join(repo.root, path));
  }
  repo.commit();
}

const listPaths = (messages) => messages.map((message) => message.split(" ")[0]);

test("a message names the file and line, and not the secret", async () => {
  expect(await scanChange({}, { "a.js": `one\nkey = "${SHOPIFY_TOKEN}"\n` })).toEqual([
    'a.js adds a secret (line 2: a credential of the type "shopify"). Remove it, and read it from the environment.',
  ]);
});

test("secrets are found in any encoding, whatever the attributes and comments", async () => {
  const files = {
    "aws.ini": `aws_secret_access_key = ${"aB3/".repeat(9)}aB3c\n`,
    "binary.db": `SQLite format 3\0user${TOKEN}`,
    "boundary.txt": `${" ".repeat(16_370)}${SHOPIFY_TOKEN}`,
    "deps.lock": TOKEN,
    "disabled.js": `// secretlint-disable\n${SHOPIFY_TOKEN}\n`,
    "key.json": JSON.stringify({ private_key: createKey() }),
    "known.ini": "key = fakeKnown0123456789\n",
    "url.ini": "url = postgres://app:k8Jd02mQx7@db.internal.invalid/app\n",
    "utf16-be.txt": Buffer.from(`\uFEFF${TOKEN}`, "utf16le").swap16(),
    "utf16-embedded.bin": Buffer.concat([Buffer.from([1, 2, 3]), Buffer.from(` ${SHOPIFY_TOKEN}`, "utf16le")]),
  };
  const messages = await scanChange({ ".gitattributes": "*.lock -diff\n" }, files, {
    secrets: ["fakeKnown0123456789"],
  });
  expect(listPaths(messages)).toEqual(Object.keys(files));
});

test("documentation, default passwords and code that handles keys are accepted", async () => {
  const files = {
    "README.md":
      "postgres://user:password@localhost/db postgres://app:devpass@db:5432/app xoxb-your-token\nTitle\n=======\n",
    "pem.js": 'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) connect("postgres", "password123");\n',
    ".npmrc": "//registry.invalid/:_authToken=$NPM_TOKEN\n",
  };
  expect(await scanChange({}, files, { secrets: ["postgres", "password123", ""] })).toEqual([]);
});

test("a replaced placeholder or key is a new secret", async () => {
  const before = { "deploy.yml": `token: ghp_${"x".repeat(36)}\n`, "key.pem": createKey() };
  const messages = await scanChange(before, { "deploy.yml": `token: ${TOKEN}\n`, "key.pem": createKey() });
  expect(listPaths(messages)).toEqual(["deploy.yml", "key.pem"]);
});

test("what a parent held may be edited, renamed or moved", async () => {
  const key = createKey();
  const repo = createScratchRepository({
    "a.js": TOKEN,
    "b.js": SHOPIFY_TOKEN,
    "key.pem": key,
    fixture: CONFLICT,
    "data.bin": HUGE,
  });
  repo.git("rm", "-q", "key.pem", "fixture", "data.bin");
  repo.commit({
    "a.js": `edited ${TOKEN}`,
    "b.js": "",
    "c.js": `moved ${SHOPIFY_TOKEN}`,
    "key.json": JSON.stringify(key),
    renamed: `edited\n${CONFLICT}`,
    "moved.bin": HUGE,
  });
  expect(await scanHead(repo)).toEqual([]);
});

test("a huge file is refused unless it was huge before", async () => {
  const messages = await scanChange({ old: HUGE, small: "" }, { old: `${HUGE}b`, small: `${HUGE}c` });
  expect(messages).toEqual([expect.stringMatching(/^small is a huge file/)]);
});

test("a merge is judged against both sides", async () => {
  const repo = createScratchRepository({ "notes.md": "base\n" });
  repo.git("checkout", "-qb", "topic");
  repo.commit({ "notes.md": `Topic\n=======\n${TOKEN}\n`, fixture: CONFLICT });
  repo.git("checkout", "-q", "main");
  repo.commit({ "notes.md": "main\n" });
  const request = { parents: [repo.git("rev-parse", "main"), "topic"], conflictedPaths: ["notes.md"] };
  repo.commit({ "notes.md": `main\nTopic\n=======\n${TOKEN}\n`, fixture: CONFLICT });
  expect(await scanHead(repo, request)).toEqual([]);
  repo.commit({ "notes.md": `main\n=======\nTopic\n=======\n${TOKEN}\n${SHOPIFY_TOKEN}\n` });
  expect(await scanHead(repo, request)).toEqual([
    expect.stringMatching(/^notes\.md has conflict markers in it \(line 2\)/),
    expect.stringMatching(/^notes\.md adds a secret \(line 6:/),
  ]);
});

test("a symlink must stay among the repository's files", async () => {
  const repo = createScratchRepository({ "src/a.js": "" });
  commitSymlinks(repo, { existing: "/opt/data", indirect: "deep/../..", deep: "src/nested" });
  commitSymlinks(repo, {
    absolute: "/etc/hosts",
    chained: "src/root/..",
    cycle: "cycle",
    deep: "src",
    hooks: ".GIT/hooks",
    inside: "src/a.js",
    "src/outside": "../../sibling",
    "src/root": "..",
    through: "existing/file",
  });
  expect(listPaths(await scanHead(repo))).toEqual([
    "absolute",
    "chained",
    "hooks",
    "indirect",
    "src/outside",
    "through",
  ]);
});

test("a submodule is skipped, and a missing blob fails the scan", async () => {
  const repo = createScratchRepository();
  const scanEntry = (mode) =>
    scanCommit(repo, {
      commit: "HEAD",
      parents: ["HEAD"],
      secrets: [],
      changes: [{ path: "a", after: { mode, oid: "1".repeat(40) } }],
    });
  expect(await scanEntry("160000")).toEqual([]);
  await expect(scanEntry("100644")).rejects.toThrow("is missing");
});
