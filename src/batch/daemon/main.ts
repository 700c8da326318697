// The entry point of the daemon, and of a detached watchdog. A frontend forks it and sends it one message.
import { once } from "node:events";
import type { DaemonRequest, DaemonResponse } from "../protocol.js";
import type { WatchdogOptions } from "../watchdog.js";
import { createErrorResponse, runDaemon } from "./daemon.js";

const [message] = (await once(process, "message")) as [DaemonRequest | { watch: WatchdogOptions }];
let delivered: Promise<unknown> | undefined;

function respond(response: DaemonResponse): void {
  delivered ??= new Promise((resolve) => process.send?.(response, undefined, undefined, resolve));
}

try {
  if ("watch" in message) {
    respond({ kind: "accepted", asked: [], notes: [], since: Date.now() });
    await (await import("../watchdog.js")).runWatchdog(message.watch, process.env);
  } else await runDaemon(message, respond);
} catch (error) {
  if (delivered) throw error;
  respond(createErrorResponse(error));
}
await delivered;
// Followers hold the control socket open until the process is gone.
process.exit(0);
