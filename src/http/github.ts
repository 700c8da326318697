import { execa } from "execa";
import { InputError } from "../support/errors.js";
import { type ClientOptions, HttpClient } from "./client.js";
import { ERROR_CLASSIFIERS } from "./rules.js";
import { readBaseUrl, readSetting, validateToken } from "./settings.js";

export interface GitHubClient {
  client: HttpClient;
  /** For `client.graphql(query, variables, { path })`. */
  graphqlUrl: string;
}

/** The API of `host`, which the caller knows to be GitHub. No token is an InputError. */
export async function openGitHub(
  env: NodeJS.ProcessEnv,
  host = "github.com",
  options?: ClientOptions,
): Promise<GitHubClient> {
  const api = readBaseUrl(env, "GITHUB_API_URL", isCloud(host) ? `https://api.${host}` : `https://${host}/api/v3`);
  const { token, tokenSource } = await findToken(env, host);
  const service = {
    name: "GitHub",
    baseUrl: api,
    headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
    authorization: `Bearer ${validateToken(tokenSource, token)}`,
    credential: tokenSource,
    rule: ERROR_CLASSIFIERS.github,
  };
  return { client: new HttpClient(service, options), graphqlUrl: `${api.replace(/\/v3$/, "")}/graphql` };
}

const isCloud = (host: string): boolean => host === "github.com" || host.endsWith(".ghe.com");

async function findToken(env: NodeJS.ProcessEnv, host: string): Promise<{ token: string; tokenSource: string }> {
  // GH_TOKEN is usually for github.com, so another server receives it only if the user has configured that server.
  const isHostConfigured = readSetting(env, "GITHUB_API_URL") || readSetting(env, "GH_HOST") === host;
  const variables = [
    ...(isCloud(host) ? [] : ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]),
    ...(isCloud(host) || isHostConfigured ? ["GH_TOKEN", "GITHUB_TOKEN"] : []),
  ];
  for (const tokenSource of variables) {
    const token = readSetting(env, tokenSource);
    if (token) return { token, tokenSource };
  }
  const ghResult = await execa("gh", ["auth", "token", "--hostname", host], {
    env,
    extendEnv: false,
    stdin: "ignore",
    timeout: 30_000,
    reject: false,
  });
  if (!ghResult.failed && ghResult.stdout.trim())
    return { token: ghResult.stdout.trim(), tokenSource: "your `gh auth login`" };
  throw new InputError(`GitHub needs a token for ${host}. Set ${variables.join(" or ")}, or run: gh auth login`);
}
