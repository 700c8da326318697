import type { IncomingMessage } from "node:http";

/** Accepts any port, because an SSH tunnel may change it. */
const LOOPBACK = /^(?:localhost|127\.0\.0\.1|\[::1\])(?::\d{1,5})?$/i;

/**
 * Returns the request's URL. Returns undefined if the Host header is not a loopback address, as in DNS rebinding,
 * or if the request is cross-origin.
 */
export function parseRequestUrl(request: IncomingMessage): URL | undefined {
  const { host = "", origin } = request.headers;
  const url = `http://${host}${request.url}`;
  const isCrossOrigin = !LOOPBACK.test(host) || (origin !== undefined && !isSameOrigin(request));
  return isCrossOrigin || !request.url?.startsWith("/") || !URL.canParse(url) ? undefined : new URL(url);
}

/** Browsers send Origin with every POST and WebSocket. Cookies are not sufficient, because all local ports share them. */
export const isSameOrigin = ({ headers }: IncomingMessage): boolean => headers.origin === `http://${headers.host}`;
