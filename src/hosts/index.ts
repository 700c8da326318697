import { listOriginUrls } from "../git/remote.js";
import type { GitContext } from "../git/run.js";
import type { ClientOptions } from "../http/client.js";
import { ServiceError } from "../http/errors.js";
import { InputError } from "../support/errors.js";
import { openAzure } from "./azure/index.js";
import { openGitHubHost } from "./github/index.js";
import { openGitLab } from "./gitlab/index.js";
import type { CodeHost } from "./host.js";
import { type HostLocation, locateRepository, parseGitHubLocation, parseGitLabLocation } from "./locate.js";
import { hasGhLogin, readCommandOutput, readGlabToken } from "./logins.js";
import { parseOrigin, type RemoteOrigin } from "./origin.js";

/** Connects to the host of `origin`, and validates the credential. Throws an InputError for a configuration error. */
export async function openHost(context: GitContext, options?: ClientOptions): Promise<CodeHost> {
  const location = await findHostLocation(context);
  try {
    if (location.kind === "github") return await openGitHubHost(location, context.env, options);
    return await (location.kind === "gitlab"
      ? openGitLab(location, context.env, options)
      : openAzure(location, context.env, options));
  } catch (error) {
    if (!(error instanceof ServiceError) || error.kind === "limit" || error.kind === "unavailable") throw error;
    const hint = error.status === 404 ? " Check the address of origin, and that the token may see the repository." : "";
    throw new InputError(error.message + hint);
  }
}

export async function findHostLocation(context: GitContext): Promise<HostLocation> {
  const { env } = context;
  const urls = await listOriginUrls(context);
  if (urls.length === 0)
    throw new InputError("Pull requests need a remote named origin. Run: git remote add origin URL");
  const origins = urls.flatMap((url) => parseOrigin(url) ?? []);
  for (const candidate of origins) {
    const location =
      locateRepository(candidate, env) ?? (await locateWithCliLogins(await resolveSshAlias(candidate, env), env));
    if (location) return location;
  }
  const [origin] = origins;
  if (!origin) throw new InputError("origin is a local path, and pull requests need GitHub, GitLab or Azure DevOps.");
  throw new InputError(
    [
      `origin (${origin.hostname}/${origin.path.join("/")}) is not a repository on a host that Orchard knows. For a server of your own, say what it runs:`,
      `GitHub Enterprise: GH_HOST=${origin.hostname}`,
      `GitLab: GITLAB_HOST=${origin.web}`,
      `Azure DevOps Server: AZURE_DEVOPS_URL=${origin.web}`,
    ].join("\n  "),
  );
}

/** Users with two accounts write `git@github-work:…`, and name the real host in their ssh config. */
async function resolveSshAlias(origin: RemoteOrigin, env: NodeJS.ProcessEnv): Promise<RemoteOrigin> {
  const config = origin.ssh ? await readCommandOutput(env, "ssh", "-G", "--", origin.hostname) : undefined;
  const hostname = /^hostname (\S+)$/m.exec(config ?? "")?.[1];
  return hostname ? { ...origin, hostname, web: `https://${hostname}` } : origin;
}

/** Infers the host type from a gh or glab login for exactly that host. */
async function locateWithCliLogins(origin: RemoteOrigin, env: NodeJS.ProcessEnv): Promise<HostLocation | undefined> {
  const location = locateRepository(origin, env);
  if (location) return location;
  const { host } = new URL(origin.web);
  if (await hasGhLogin(env, host)) return parseGitHubLocation(origin, host);
  return (await readGlabToken(env, origin.web, origin.path.join("/")))
    ? parseGitLabLocation(origin, origin.web, false)
    : undefined;
}
