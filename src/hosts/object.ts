import type { HttpClient } from "../http/client.js";
import { ServiceError } from "../http/errors.js";

/** GETs `path`, or POSTs `body` to it. An empty response is `unavailable`, because the write may have been applied. */
export async function requestObject<T>(client: HttpClient, path: string, body?: object): Promise<T> {
  const response = await client.send<T | undefined>({ method: body ? "POST" : "GET", path, body });
  if (response.body) return response.body;
  throw new ServiceError(client.createServiceError(`sent an empty reply for ${path}`).message, { kind: "unavailable" });
}
