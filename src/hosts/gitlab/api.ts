import { type ClientOptions, HttpClient, type QueryParameters } from "../../http/client.js";
import { ERROR_CLASSIFIERS } from "../../http/rules.js";
import { readSetting, validateToken } from "../../http/settings.js";
import { InputError } from "../../support/errors.js";
import { collectPages } from "../lists.js";
import type { GitLabLocation } from "../locate.js";
import { createRefreshingAuthorization, readGlabToken } from "../logins.js";

const LOGIN = "your `glab auth login`";

export async function createGitLabClient(
  location: GitLabLocation,
  env: NodeJS.ProcessEnv,
  options?: ClientOptions,
): Promise<HttpClient> {
  const token = location.named && readSetting(env, "GITLAB_TOKEN");
  const authorization = token
    ? `Bearer ${validateToken("GITLAB_TOKEN", token)}`
    : await createRefreshingAuthorization(LOGIN, () => readGlabToken(env, location.web, location.project));
  if (!authorization)
    throw new InputError(`GitLab needs a token for ${location.web}. Set GITLAB_TOKEN, or run: glab auth login`);
  const credential = token ? "GITLAB_TOKEN" : LOGIN;
  return new HttpClient(
    { name: "GitLab", baseUrl: `${location.web}/api/v4`, authorization, credential, rule: ERROR_CLASSIFIERS.gitlab },
    options,
  );
}

/** Paginates by page number, because behind a proxy the Link header contains an internal URL. */
export const listItems = <T>(client: HttpClient, path: string, query?: QueryParameters): Promise<T[]> =>
  collectPages(
    client.follow(async (page) => {
      const response = await client.send<T[]>({ method: "GET", path, query: { per_page: 100, page, ...query } });
      return [response.body, response.headers.get("x-next-page")];
    }),
  );
