import type { HttpClient, QueryParameters } from "../../http/client.js";
import { collectPages } from "../lists.js";

export interface GitHubApi {
  client: HttpClient;
  /** `/repos/OWNER/NAME`. */
  repo: string;
}

/** Every item of a list under the repository. Some lists come wrapped, under `key`. */
export async function listItems<T>(
  { client, repo }: GitHubApi,
  path: string,
  query?: QueryParameters,
  key?: string,
): Promise<T[]> {
  const pages = await collectPages(client.pages<unknown[]>(repo + path, { per_page: 100, ...query }));
  return (key ? pages.flatMap((page) => (page as Record<string, unknown>)[key] ?? []) : pages) as T[];
}
