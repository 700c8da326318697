import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { getErrorCode, InputError } from "../support/errors.js";
import { openFeed } from "./feed.js";
import { isSameOrigin, parseRequestUrl } from "./guard.js";
import { handleRequest } from "./respond.js";
import type { ServerContext, ServerOptions } from "./server-context.js";
import { openTokenStore } from "./tokens.js";

export interface RunningServer {
  port: number;
  token: string;
  close(): void;
}

/** Serves the page, its data and its live feed, on loopback only. */
export async function startServer(options: ServerOptions, requestedPort: number): Promise<RunningServer> {
  const context: ServerContext = { ...options, latestFeed: openFeed(options.repo) };
  const tokens = openTokenStore(options.repo.store);
  const sockets = new WebSocketServer({ noServer: true, maxPayload: 1024 });
  const handleUpgrade = (request: IncomingMessage, socket: Duplex, head: Buffer): void => {
    const url = isSameOrigin(request) ? parseRequestUrl(request) : undefined;
    if (!url || !tokens.isAuthenticated(request)) rejectUpgrade(socket, url ? 401 : 403);
    else
      sockets.handleUpgrade(request, socket, head, (client) =>
        subscribeClient(context, client, url.searchParams.get("batch")),
      );
  };
  const createHttpServer = (): Server =>
    createServer((request, response) => void handleRequest(context, tokens, request, response)).on(
      "upgrade",
      handleUpgrade,
    );
  const servers = { v4: createHttpServer(), v6: createHttpServer() };
  const close = (): void => {
    context.latestFeed.close();
    for (const client of sockets.clients) client.terminate();
    for (const server of Object.values(servers)) server.close().closeAllConnections();
  };
  try {
    return { port: await listenOnLoopback(servers, requestedPort), token: tokens.issue(), close };
  } catch (error) {
    close();
    throw error;
  }
}

function rejectUpgrade(socket: Duplex, status: number): void {
  socket.on("error", () => socket.destroy());
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
}

function subscribeClient({ repo, latestFeed }: ServerContext, client: WebSocket, batch?: string | null): void {
  const feed = batch ? openFeed(repo, batch) : latestFeed;
  if (batch) client.on("close", feed.close);
  feed.add(client);
}

/** Binds both addresses of "localhost". Otherwise the browser could send the token to another program on the other one. */
async function listenOnLoopback({ v4, v6 }: Record<"v4" | "v6", Server>, requestedPort: number): Promise<number> {
  const listen = (server: Server, port: number, host: string): Promise<unknown> =>
    once(server.listen(port, host), "listening");
  try {
    await listen(v4, requestedPort, "127.0.0.1");
    const { port } = v4.address() as AddressInfo;
    // Any other failure means that the machine has no IPv6.
    await listen(v6, port, "::1").catch((error) => getErrorCode(error) === "EADDRINUSE" && Promise.reject(error));
    return port;
  } catch (error) {
    v4.close();
    const remedy = "Choose another with --port, or a free one with: orch dashboard --port 0";
    if (getErrorCode(error) === "EACCES")
      throw new InputError(`You may not listen on port ${requestedPort}. ${remedy}`);
    if (getErrorCode(error) !== "EADDRINUSE") throw error;
    if (requestedPort === 0) return listenOnLoopback({ v4, v6 }, 0);
    throw new InputError(`Port ${requestedPort} is already in use, perhaps by another dashboard. ${remedy}`);
  }
}
