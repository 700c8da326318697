import { execa } from "execa";
import { validateToken } from "../http/settings.js";

/** The trimmed stdout of `program`, or undefined if it is missing, fails or prints nothing. */
export async function readCommandOutput(
  env: NodeJS.ProcessEnv,
  program: string,
  ...args: string[]
): Promise<string | undefined> {
  const result = await execa(program, args, { env, extendEnv: false, stdin: "ignore", timeout: 60_000, reject: false });
  return result.failed ? undefined : result.stdout.trim() || undefined;
}

/** gh and glab return a token from the environment regardless of the requested host. */
const removeTokenVariables = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !/^(?:GH|GITHUB|GITLAB|OAUTH)_\w*TOKEN$/.test(name)));

export const hasGhLogin = async (env: NodeJS.ProcessEnv, host: string): Promise<boolean> =>
  (await readCommandOutput(removeTokenVariables(env), "gh", "auth", "token", "--hostname", host)) !== undefined;

export async function readGlabToken(env: NodeJS.ProcessEnv, web: string, project: string): Promise<string | undefined> {
  const runGlab = (...args: string[]): Promise<string | undefined> =>
    readCommandOutput(removeTokenVariables(env), "glab", ...args);
  const { host } = new URL(web);
  // The helper, new in glab 1.85, reads the keyring and renews an OAuth token.
  const helperToken = parseHelperOutput(
    await runGlab("auth", "credential-helper", "--repo", `${web}/${project}`),
    host,
  );
  if (helperToken) return helperToken;
  const token = await runGlab("config", "get", "token", "--host", host);
  // A token that glab also returns for an unknown host is a global default, not one for `host`.
  return host === "gitlab.com" || token !== (await runGlab("config", "get", "token", "--host", "-"))
    ? token
    : undefined;
}

function parseHelperOutput(output: string | undefined, host: string): string | undefined {
  try {
    const { instance_url, token } = JSON.parse(output ?? "");
    return new URL(instance_url).host === host ? token.token : undefined;
  } catch {
    // An older glab prints its help.
    return undefined;
  }
}

const AZURE_DEVOPS_RESOURCE_ID = "499b84ac-1321-427f-aa17-267ca6975798";

export const readAzToken = (env: NodeJS.ProcessEnv): Promise<string | undefined> =>
  readCommandOutput(
    env,
    "az",
    "account",
    "get-access-token",
    "--resource",
    AZURE_DEVOPS_RESOURCE_ID,
    "--query",
    "accessToken",
    "-o",
    "tsv",
  );

/** A token from az is valid for at least five more minutes. */
const TOKEN_REFRESH_MS = 240_000;

/** The Authorization header for a CLI's token, which may expire during a loop. Undefined with no login. */
export async function createRefreshingAuthorization(
  login: string,
  readToken: () => Promise<string | undefined>,
): Promise<(() => Promise<string>) | undefined> {
  const initialToken = await readToken();
  if (!initialToken) return undefined;
  let token = Promise.resolve(validateToken(login, initialToken));
  let readAt = Date.now();
  return async () => {
    if (Date.now() - readAt > TOKEN_REFRESH_MS) {
      readAt = Date.now();
      token = token.then(async (previousToken) => (await readToken()) ?? previousToken);
    }
    return `Bearer ${await token}`;
  };
}
