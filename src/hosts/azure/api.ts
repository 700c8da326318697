import { type ClientOptions, HttpClient, type QueryParameters } from "../../http/client.js";
import { ERROR_CLASSIFIERS } from "../../http/rules.js";
import { formatBasicAuthorization, readSetting, validateToken } from "../../http/settings.js";
import { InputError } from "../../support/errors.js";
import { collectPages } from "../lists.js";
import type { AzureLocation } from "../locate.js";
import { createRefreshingAuthorization, readAzToken } from "../logins.js";

export interface AzureApi {
  /** At the organization or collection. */
  client: HttpClient;
  /** In the cloud, identities have a server of their own. */
  identities: HttpClient;
  /** `/PROJECT/_apis`. */
  project: string;
  /** The repository's path under `client`. */
  repo: string;
  version: string;
}

const LOGIN = "your `az login`";

export async function createAzureApi(
  location: AzureLocation,
  env: NodeJS.ProcessEnv,
  options?: ClientOptions,
): Promise<AzureApi> {
  const variable = ["AZURE_DEVOPS_PAT", "AZURE_DEVOPS_EXT_PAT"].find((name) => readSetting(env, name));
  const authorization = variable
    ? formatBasicAuthorization("", validateToken(variable, readSetting(env, variable) ?? ""))
    : location.cloud && (await createRefreshingAuthorization(LOGIN, () => readAzToken(env)));
  if (!authorization) {
    const login = location.cloud ? ", or run: az login" : ".";
    throw new InputError(`Azure DevOps needs a token for ${location.collection}. Set AZURE_DEVOPS_PAT${login}`);
  }
  const headers = { "x-tfs-fedauthredirect": "Suppress" };
  const service = {
    name: "Azure DevOps",
    headers,
    authorization,
    credential: variable ?? LOGIN,
    rule: ERROR_CLASSIFIERS.azure,
  };
  const createClient = (baseUrl: string): HttpClient => new HttpClient({ ...service, baseUrl }, options);
  return {
    client: createClient(location.collection),
    identities: createClient(location.cloud ? location.collection.replace("//", "//vssps.") : location.collection),
    project: `/${location.project}/_apis`,
    repo: `/${location.project}/_apis/git/repositories/${location.repo}`,
    // A server refuses a version newer than itself, and 6.0 dates from Server 2020.
    version: location.cloud ? "7.1" : "6.0",
  };
}

export const addApiVersion = ({ version }: AzureApi, path: string): string => `${path}?api-version=${version}`;

/** Fetches an unpaginated list. */
export async function listItems<T>(
  api: AzureApi,
  path: string,
  query?: QueryParameters,
  client = api.client,
): Promise<T[]> {
  return (await client.get<{ value?: T[] } | undefined>(addApiVersion(api, path), query))?.value ?? [];
}

const PAGE_SIZE = 100;

export const listPagedItems = <T>(api: AzureApi, path: string, query: QueryParameters): Promise<T[]> =>
  collectPages(
    api.client.follow(async ($skip = "0") => {
      const page = await listItems<T>(api, path, { ...query, $top: PAGE_SIZE, $skip });
      return [page, page.length < PAGE_SIZE ? undefined : `${Number($skip) + PAGE_SIZE}`];
    }),
  );
