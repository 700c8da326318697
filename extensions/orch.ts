// pi compiles this file at each start, so it only hands over to the bundle of extensions/pi/.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";

export default async function (pi: ExtensionAPI): Promise<void> {
  // An agent of a batch gets none of Orchard's commands or tools.
  if (process.env.ORCH_ROLE) return;
  const root = new URL("..", import.meta.url);
  if (!existsSync(new URL("dist/pi.js", root))) {
    throw new Error(`Orchard has not been built. Run npm install in ${fileURLToPath(root)}`);
  }
  const { registerExtension } = await import("../dist/pi.js");
  registerExtension(pi, (text: string) => new Text(text, 1, 0));
}
