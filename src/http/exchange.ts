import { pipeline, type Readable } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import { sendRequest, type TransportRequest } from "./transport.js";

export interface HttpResponse<T = unknown> {
  status: number;
  /** By lower-case name. */
  headers: ReadonlyMap<string, string>;
  /** Parsed JSON; the text if it is not JSON; undefined if it is empty. */
  body: T;
}

/** Far above a full page of the longest tickets. */
export const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;

export class ResponseTooLargeError extends Error {}

/** Sends `request`, and buffers the response. Redirects are not followed, because that would forward the credential. */
export async function fetchResponse(
  url: URL,
  request: TransportRequest,
  maxBytes = MAX_RESPONSE_BYTES,
): Promise<HttpResponse> {
  const incoming = await sendRequest(url, { ...request, headers: { "accept-encoding": "gzip", ...request.headers } });
  const headers = new Map(Object.entries(incoming.headers).map(([name, value]) => [name, `${value}`]));
  const content = headers.get("content-encoding") === "gzip" ? decompress(incoming.body) : incoming.body;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of content) {
    size += chunk.length;
    if (size > maxBytes) throw new ResponseTooLargeError(`the reply is larger than ${maxBytes / 1024 / 1024} MB`);
    chunks.push(chunk);
  }
  return { status: incoming.statusCode, headers, body: parseBody(new TextDecoder().decode(Buffer.concat(chunks))) };
}

/** Z_SYNC_FLUSH accepts an empty body that is declared as gzip. Errors propagate to the returned stream. */
const decompress = (compressed: Readable): Readable =>
  pipeline(compressed, createGunzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => {});

function parseBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text || undefined;
  }
}
