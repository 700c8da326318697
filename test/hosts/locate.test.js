import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { findHostLocation } from "../../src/hosts/index.js";
import { locateRepository } from "../../src/hosts/locate.js";
import { createRefreshingAuthorization } from "../../src/hosts/logins.js";
import { parseOrigin } from "../../src/hosts/origin.js";
import { createScratchRepository } from "../support/environment.js";

const createGitHubLocation = (host) => ({ kind: "github", host, owner: "shop", repo: "cart" });
const createGitLabLocation = (web, named = true) => ({ kind: "gitlab", web, project: "shop/web/cart", named });
const createAzureLocation = (collection, project = "Web%20Store") => ({
  kind: "azure",
  collection,
  project,
  repo: "cart",
});
const CLOUD = "https://dev.azure.com/shop";

test.each([
  ["https://github.com/shop/cart", {}, createGitHubLocation("github.com")],
  ["https://me:secret@GitHub.com/shop/cart.git/", {}, createGitHubLocation("github.com")],
  ["git@github.com:shop/cart.git", {}, createGitHubLocation("github.com")],
  ["ssh://git@ssh.github.com:443/shop/cart", { GH_HOST: "code.example" }, createGitHubLocation("github.com")],
  ["shop@shop.ghe.com:shop/cart.git", {}, createGitHubLocation("shop.ghe.com")],
  ["git@code.example:shop/cart.git", { GH_HOST: "code.example" }, createGitHubLocation("code.example")],
  ["git@gitlab.com:shop/web/cart.git", {}, createGitLabLocation("https://gitlab.com")],
  [
    "ssh://git@code.example:2222/shop/web/cart.git",
    { GITLAB_HOST: "code.example" },
    createGitLabLocation("https://code.example"),
  ],
  [
    "https://code.example/lab/shop/web/cart",
    { GITLAB_HOST: "code.example/lab/" },
    createGitLabLocation("https://code.example/lab"),
  ],
  [
    "git@code.example:shop/web/cart",
    { GITLAB_HOST: "http://code.example:81/lab" },
    createGitLabLocation("http://code.example:81/lab"),
  ],
  ["https://shop@dev.azure.com/shop/Web%20Store/_git/cart", {}, createAzureLocation(CLOUD)],
  ["https://dev.azure.com/shop/_git/cart", {}, createAzureLocation(CLOUD, "cart")],
  ["git@ssh.dev.azure.com:v3/shop/Web Store/cart", {}, createAzureLocation(CLOUD)],
  ["shop@vs-ssh.visualstudio.com:v3/shop/Web%20Store/cart", {}, createAzureLocation(CLOUD)],
  ["https://shop.visualstudio.com/DefaultCollection/Web%20Store/_git/cart", {}, createAzureLocation(CLOUD)],
  [
    "ssh://code.example:22/tfs/Main/Web%20Store/_git/cart",
    { AZURE_DEVOPS_URL: "https://code.example:8080/tfs" },
    createAzureLocation("https://code.example:8080/tfs/Main"),
  ],
])("%s is recognised", (address, env, location) => {
  expect(locateRepository(parseOrigin(address), env)).toMatchObject(location);
});

test.each([
  "https://github.com.example/shop/cart",
  "git@gitlab.example:shop/cart.git",
  "https://other.example/Main/Store/_git/cart",
  "https://github.com/shop",
])("no host is guessed for %s", (address) => {
  expect(
    locateRepository(parseOrigin(address), { GH_HOST: "code.example", GITLAB_HOST: "code.example" }),
  ).toBeUndefined();
});

test.each(["/srv/cart.git", "../cart", "file:///srv/cart.git", "C:\\code\\cart"])("%s names no server", (address) => {
  expect(parseOrigin(address)).toBeUndefined();
});

function createRepositoryWithOrigin(address, programs = {}, env = {}) {
  const repo = createScratchRepository({}, { env });
  repo.git("remote", "add", "origin", address);
  for (const [name, script] of Object.entries({ gh: "exit 1", glab: "exit 1", ssh: "exit 1", ...programs })) {
    fs.writeFileSync(join(repo.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return repo;
}

test("an unknown host is named with the variables that configure its type, and without its password", async () => {
  const { message } = await findHostLocation(
    createRepositoryWithOrigin("https://me:hunter2@code.example/shop/cart.git"),
  ).catch((error) => error);
  expect(message).toMatch(/GH_HOST=code.example[\s\S]*GITLAB_HOST=[\s\S]*AZURE_DEVOPS_URL=/);
  expect(message).not.toContain("hunter2");
});

test("an ssh alias and an insteadOf shorthand are followed", async () => {
  expect(
    await findHostLocation(createRepositoryWithOrigin("git@work:shop/cart", { ssh: "echo hostname github.com" })),
  ).toEqual(createGitHubLocation("github.com"));
  const repo = createRepositoryWithOrigin("lab:shop/web/cart");
  repo.git("config", "url.https://gitlab.com/.insteadOf", "lab:");
  expect(await findHostLocation(repo)).toEqual(createGitLabLocation("https://gitlab.com"));
});

test("a CLI's login for exactly that host identifies the host type", async () => {
  expect(
    await findHostLocation(createRepositoryWithOrigin("https://code.example/shop/cart", { gh: "echo stored" })),
  ).toEqual(createGitHubLocation("code.example"));
  const glab = '[ "$*" = "config get token --host code.example" ] && echo stored';
  const location = await findHostLocation(createRepositoryWithOrigin("https://code.example/shop/web/cart", { glab }));
  expect(location).toEqual(createGitLabLocation("https://code.example", false));
});

test("a token that a CLI would give for any host identifies none", async () => {
  const programs = { gh: 'echo "$GH_ENTERPRISE_TOKEN"', glab: "echo global-token" };
  const repo = createRepositoryWithOrigin("https://code.example/shop/cart", programs, {
    GH_ENTERPRISE_TOKEN: "for-another",
  });
  await expect(findHostLocation(repo)).rejects.toThrow("GH_HOST");
});

test("a CLI's token is read again before it expires", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const tokens = ["first", "second"];
  const authorization = await createRefreshingAuthorization("a login", async () => tokens.shift());
  const early = await authorization();
  vi.advanceTimersByTime(300_000);
  const late = await authorization();
  vi.useRealTimers();
  expect([early, late]).toEqual(["Bearer first", "Bearer second"]);
});
