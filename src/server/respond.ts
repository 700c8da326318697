import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname } from "node:path";
import { getErrorMessage, InputError } from "../support/errors.js";
import { listDirectory } from "../support/files.js";
import { getPackagePath } from "../support/package.js";
import { isSameOrigin, parseRequestUrl } from "./guard.js";
import { QUERY_HANDLERS } from "./queries.js";
import type { ServerContext } from "./server-context.js";
import type { TokenStore } from "./tokens.js";

const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".json": "application/json",
};

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-store",
};

interface HttpResponse {
  status: number;
  /** A key of CONTENT_TYPES. */
  type: string;
  body: string | Buffer;
  cookie?: string;
}

export async function handleRequest(
  context: ServerContext,
  tokens: TokenStore,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { status, type, body, cookie } = await routeRequest(context, tokens, request).catch((error) =>
    createErrorResponse(error instanceof InputError ? 400 : 500, getErrorMessage(error)),
  );
  if (cookie) response.setHeader("Set-Cookie", cookie);
  response.writeHead(status, { ...HEADERS, "Content-Type": `${CONTENT_TYPES[type]}; charset=utf-8` }).end(body);
}

async function routeRequest(
  context: ServerContext,
  tokens: TokenStore,
  request: IncomingMessage,
): Promise<HttpResponse> {
  const url = parseRequestUrl(request);
  if (!url) return createErrorResponse(403, "The dashboard answers only its own page, at localhost.");
  const [, prefix = "", name = ""] = url.pathname.split("/");
  if (prefix === "assets") return serveAsset(name);
  if (prefix === "") {
    const cookie = tokens.createCookie(url.searchParams.get("token") ?? "");
    if (cookie || tokens.isAuthenticated(request)) return { ...(await serveAsset("index.html")), cookie };
    return { ...(await serveAsset("locked.html")), status: 401 };
  }
  if (!tokens.isAuthenticated(request)) return createErrorResponse(401, "Open the link that orch dashboard printed.");
  if (prefix === "actions" && request.method === "POST") {
    if (!isSameOrigin(request)) return createErrorResponse(403, "An action must come from the dashboard's own page.");
    return createJsonResponse(await (await import("./actions.js")).runAction(context, name, request));
  }
  const query = prefix === "api" ? QUERY_HANDLERS.get(name) : undefined;
  return query ? createJsonResponse(await query(context, url.searchParams)) : createNotFoundResponse();
}

/** Static assets contain no project data, so they require no token. */
async function serveAsset(name: string): Promise<HttpResponse> {
  if (!listDirectory(getPackagePath("dist", "page")).includes(name)) return createNotFoundResponse();
  return { status: 200, type: extname(name), body: await readFile(getPackagePath("dist", "page", name)) };
}

const createJsonResponse = (data: unknown, status = 200): HttpResponse => ({
  status,
  type: ".json",
  body: JSON.stringify(data),
});
const createErrorResponse = (status: number, error: string): HttpResponse => createJsonResponse({ error }, status);
const createNotFoundResponse = (): HttpResponse => createErrorResponse(404, "There is nothing at this address.");
