import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerCommands } from "./commands.js";
import { Screen, type TextComponent } from "./screen.js";
import { PiSession } from "./session.js";
import { registerTools } from "./tools.js";

/** Registers the pi frontend. A batch runs in its own process, so it is independent of the session's lifetime. */
export function registerExtension(pi: ExtensionAPI, text: TextComponent): void {
  const session = new PiSession(pi, new Screen(pi, text));
  registerCommands(pi, session);
  registerTools(pi, session);
  pi.on("session_start", (_event, ctx) => session.start(ctx));
  pi.on("session_shutdown", () => session.end());
  pi.on("input", () => session.supervisor.onUserInput());
}
