import type { HttpClient } from "../../http/client.js";
import { isServiceError } from "../../http/errors.js";
import { splitIntoChunks } from "../../support/arrays.js";

/** Calls `load` on first use and caches its result. A rejection is not cached, so the next call retries. */
export function memoizeAsync<T>(load: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= load().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}

export async function collectPages<T>(pages: AsyncIterable<T[]>): Promise<T[]> {
  const items: T[] = [];
  for await (const page of pages) items.push(...page);
  return items;
}

/** Calls `read` for five `items` at a time, because every tracker limits concurrent requests. */
export async function flatMapConcurrently<T, R>(items: readonly T[], read: (item: T) => Promise<R[]>): Promise<R[]> {
  const results: R[] = [];
  for (const group of splitIntoChunks(items, 5)) results.push(...(await Promise.all(group.map(read))).flat());
  return results;
}

/** Error handler for an optional write that the account's plan or permissions may forbid. */
export function ignoreRejectedRequest(error: unknown): void {
  if (!isServiceError(error, "refused")) throw error;
}

/** A page of a GraphQL list in Linear's and GitHub's APIs. */
export interface GraphqlConnection<T> {
  nodes: T[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

/** Reads all nodes of a paginated connection. `readPage` receives the previous page's end cursor. */
export const readConnection = <T>(
  client: HttpClient,
  readPage: (after?: string) => Promise<GraphqlConnection<T>>,
): Promise<T[]> =>
  collectPages(
    client.follow(async (after) => {
      const { nodes, pageInfo } = await readPage(after);
      return [nodes, pageInfo.hasNextPage ? pageInfo.endCursor : null];
    }),
  );
