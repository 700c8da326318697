import { once } from "node:events";
import { lstatSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";

/** A socket path is limited to about 100 bytes, and lanes create sockets under this directory. */
const MAX_TMPDIR_LENGTH = 50;

/** A temp directory that only this user can enter. All lie in one parent, which the sandbox hides with every socket in it. */
export function createScratchDirectory(): string {
  const tempRoot = tmpdir().length > MAX_TMPDIR_LENGTH && process.platform !== "win32" ? "/tmp" : tmpdir();
  const uid = process.getuid?.();
  const parent = join(realpathSync(tempRoot), `orch-${uid ?? "user"}`);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  if (uid !== undefined && lstatSync(parent).uid !== uid)
    throw new Error(`${parent} belongs to another user. Have it removed, or set TMPDIR to a directory of your own.`);
  return mkdtempSync(join(parent, "/"));
}

export const getSocketPath = (scratch: string): string =>
  process.platform === "win32" ? `\\\\.\\pipe\\${basename(scratch)}` : join(scratch, "control");

/** Serves one JSON line per connection. A client may also connect without a request, to detect process exit. */
export async function startControlServer(
  path: string,
  handleRequest: (request: never) => Promise<unknown>,
): Promise<Server> {
  const server = createServer((socket) => {
    socket.on("error", () => {});
    createInterface(socket)
      .on("error", () => {})
      .once("line", (line) => {
        Promise.resolve()
          .then(() => handleRequest(JSON.parse(line) as never))
          .then(
            (reply) => socket.end(`${JSON.stringify(reply)}\n`),
            () => socket.destroy(),
          );
      });
  });
  await once(server.listen(path), "listening");
  return server;
}

/** Returns undefined if the connection closes before a complete response. */
export async function sendControlRequest<Reply>(path: string, message: unknown): Promise<Reply | undefined> {
  const socket = connect(path);
  // readline treats U+2028 and U+2029 as line terminators.
  socket.write(
    `${JSON.stringify(message).replace(/[\u2028\u2029]/g, (separator) => `\\u${separator.charCodeAt(0).toString(16)}`)}\n`,
  );
  const reply = await socket.toArray().then(
    (chunks) => Buffer.concat(chunks).toString(),
    () => "",
  );
  return reply.endsWith("\n") ? JSON.parse(reply) : undefined;
}
