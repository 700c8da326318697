import http, { type IncomingHttpHeaders } from "node:http";
import https from "node:https";
import type { Readable } from "node:stream";

export interface TransportRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

export interface TransportResponse {
  statusCode: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** Connects through HTTPS_PROXY, unless NO_PROXY exempts the host. */
let secureAgent: https.Agent | undefined;

/** Node's `fetch` would add some 40 MB to the process. */
export function sendRequest(url: URL, request: TransportRequest): Promise<TransportResponse> {
  const isHttps = url.protocol === "https:";
  if (isHttps) secureAgent ??= new https.Agent({ keepAlive: true, timeout: 15_000, proxyEnv: process.env });
  const { body, ...options } = request;
  return new Promise((resolve, reject) => {
    (isHttps ? https : http)
      .request(url, { ...options, agent: isHttps ? secureAgent : undefined }, (response) =>
        resolve({ statusCode: response.statusCode ?? 0, headers: response.headers, body: response }),
      )
      .on("error", reject)
      .end(body);
  });
}
