import { createHash, randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { parseCookie, stringifySetCookie } from "cookie";
import writeFileAtomic from "write-file-atomic";
import { readText } from "../support/files.js";

const MAX_TOKEN_COUNT = 50;
const COOKIE_MAX_AGE_SECONDS = 30 * 24 * 60 * 60;

export interface TokenStore {
  issue(): string;
  /** The Set-Cookie header that keeps a valid token in the browser. */
  createCookie(token: string): string | undefined;
  isAuthenticated(request: IncomingMessage): boolean;
}

/**
 * Each server start issues a new token. Earlier tokens stay valid, so an open page can reconnect after a restart.
 * Agents can read the store, so it holds only hashes.
 */
export function openTokenStore(store: string): TokenStore {
  const file = join(store, "dashboard-tokens");
  let hashes = readText(file)?.split("\n").filter(Boolean) ?? [];
  // Cookies ignore ports, so the dashboards of two repositories need two names.
  const name = `orch_${hashToken(store).slice(0, 12)}`;
  const isValid = (token: string): boolean => hashes.includes(hashToken(token));
  return {
    issue() {
      const token = randomBytes(24).toString("hex");
      hashes = [...hashes, hashToken(token)].slice(-MAX_TOKEN_COUNT);
      mkdirSync(store, { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(file, `${hashes.join("\n")}\n`, { mode: 0o600 });
      return token;
    },
    createCookie: (value) =>
      isValid(value)
        ? stringifySetCookie({
            name,
            value,
            httpOnly: true,
            sameSite: "strict",
            path: "/",
            maxAge: COOKIE_MAX_AGE_SECONDS,
          })
        : undefined,
    isAuthenticated: (request) => isValid(parseCookie(request.headers.cookie ?? "")[name] ?? ""),
  };
}

const hashToken = (text: string): string => createHash("sha256").update(text).digest("hex");
