import { expect, onTestFinished } from "vitest";
import { startService } from "../services/serve.js";
import { createFakeAzure } from "./azure.js";
import { createForge } from "./forge.js";
import { createFakeGitHub } from "./github.js";
import { createFakeGitLab } from "./gitlab.js";

export const HOST_TOKEN = "host-token-0123456789";

/** Each is a server of the user's own on loopback, so no request can reach a public host. */
export const HOSTS = {
  github: { fake: createFakeGitHub, path: "shop/cart.git", address: "GITHUB_API_URL", token: "GH_TOKEN" },
  gitlab: { fake: createFakeGitLab, path: "shop/web/cart.git", address: "GITLAB_HOST", token: "GITLAB_TOKEN" },
  azure: {
    fake: createFakeAzure,
    path: "shop/Web%20Store/_git/cart",
    address: "AZURE_DEVOPS_URL",
    token: "AZURE_DEVOPS_PAT",
  },
};

/**
 * Gives `repo` an origin on a fake host, with `fakes` on the same server. Git reaches the bare repository through
 * `insteadOf`. The test fails on a force-push, or a push to the default branch.
 */
export async function attachFakeHost(kind, repo, rules = {}, ...fakes) {
  const { fake, path, address, token } = HOSTS[kind];
  const forge = createForge(repo, { log: "expected 2, got 3", hasCi: Boolean(rules.ci), ...rules });
  const server = await startService(...fake(forge, HOST_TOKEN), ...fakes);
  repo.git("remote", "add", "origin", `${server.url}/${path}`);
  repo.git("config", `url.${forge.bare}.insteadOf`, `${server.url}/${path}`);
  Object.assign(repo.env, { [address]: server.url, [token]: HOST_TOKEN, ORCH_CHECKS_GRACE: "0" });
  onTestFinished(() => expect(forge.forbiddenPushes()).toEqual([]));
  return { forge, server };
}
