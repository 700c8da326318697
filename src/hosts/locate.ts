import { readBaseUrl, readSetting } from "../http/settings.js";
import { type RemoteOrigin, splitUrlPath } from "./origin.js";

export type HostLocation = GitHubLocation | GitLabLocation | AzureLocation;

export interface GitHubLocation {
  kind: "github";
  host: string;
  owner: string;
  repo: string;
}

export interface GitLabLocation {
  kind: "gitlab";
  /** The instance's URL, with its path prefix. */
  web: string;
  project: string;
  /** False for a server that only glab knows. GITLAB_TOKEN may belong to another. */
  named: boolean;
}

export interface AzureLocation {
  kind: "azure";
  /** The address of the organization, or of a server's collection. */
  collection: string;
  project: string;
  repo: string;
  cloud: boolean;
}

/** The repository at `origin`, if its host is a public service or is configured in `env`. */
export function locateRepository(origin: RemoteOrigin, env: NodeJS.ProcessEnv): HostLocation | undefined {
  const { hostname } = origin;
  const getConfiguredUrl = (variable: string): string | undefined => {
    const address = readSetting(env, variable) && readBaseUrl(env, variable);
    return address && [hostname, hostname.replace(/^ssh\./, "")].includes(new URL(address).hostname)
      ? address
      : undefined;
  };
  if (/^(?:www\.|ssh\.)?github\.com$/.test(hostname)) return parseGitHubLocation(origin, "github.com");
  if (/^(?:www\.|altssh\.)?gitlab\.com$/.test(hostname)) return parseGitLabLocation(origin, "https://gitlab.com", true);
  if (/^(?:ssh\.)?dev\.azure\.com$|\.visualstudio\.com$/.test(hostname)) return parseAzureCloudLocation(origin);
  if (hostname.endsWith(".ghe.com")) return parseGitHubLocation(origin, hostname);
  const [github, gitlab, azure] = ["GH_HOST", "GITLAB_HOST", "AZURE_DEVOPS_URL"].map(getConfiguredUrl);
  if (github || getConfiguredUrl("GITHUB_API_URL"))
    return parseGitHubLocation(origin, github ? new URL(github).host : hostname);
  if (gitlab) return parseGitLabLocation(origin, gitlab, true);
  return azure ? parseAzureServerLocation(origin, azure) : undefined;
}

export function parseGitHubLocation(
  { path: [owner, repo, ...rest] }: RemoteOrigin,
  host: string,
): HostLocation | undefined {
  return owner && repo && rest.length === 0 ? { kind: "github", host, owner, repo } : undefined;
}

export function parseGitLabLocation(
  { path, ssh }: RemoteOrigin,
  web: string,
  isConfigured: boolean,
): HostLocation | undefined {
  const parts = ssh ? path : path.slice(splitUrlPath(new URL(web).pathname).length);
  return parts.length > 1 ? { kind: "gitlab", web, project: parts.join("/"), named: isConfigured } : undefined;
}

function parseAzureCloudLocation({ hostname, path }: RemoteOrigin): HostLocation | undefined {
  const createLocation = (organization?: string, project?: string, repo?: string): HostLocation | undefined =>
    organization && project && repo
      ? { kind: "azure", collection: `https://dev.azure.com/${organization}`, project, repo, cloud: true }
      : undefined;
  if (path[0] === "v3" && path.length === 4) return createLocation(...path.slice(1));
  const { before, repo } = splitAtGitSegment(path.filter((part) => part.toLowerCase() !== "defaultcollection"));
  const [organization, project] = hostname === "dev.azure.com" ? before : [hostname.split(".")[0], ...before];
  return createLocation(organization, project ?? repo, repo);
}

/** `serverUrl` may omit the collection. */
function parseAzureServerLocation({ path }: RemoteOrigin, serverUrl: string): HostLocation | undefined {
  const { before, repo } = splitAtGitSegment(path);
  const url = new URL(serverUrl);
  const includesProject = before.length > Math.max(1, splitUrlPath(url.pathname).length);
  const collection = [url.origin, ...(includesProject ? before.slice(0, -1) : before)].join("/");
  const project = includesProject ? before.at(-1) : repo;
  return project && repo ? { kind: "azure", collection, project, repo, cloud: false } : undefined;
}

/** Azure omits the project from the URL of a repository with the same name. */
function splitAtGitSegment(path: string[]): { before: string[]; repo?: string } {
  const index = path.indexOf("_git");
  return index < 0 ? { before: [] } : { before: path.slice(0, index), repo: path.slice(index + 1).at(-1) };
}
