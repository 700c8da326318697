import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** A path in the installed package. This module is two levels deep, in both `src/support/` and `dist/*`. */
export const getPackagePath = (...parts: string[]): string =>
  join(dirname(fileURLToPath(import.meta.url)), "..", "..", ...parts);

export const readManifest = (): { name: string; version: string; peerDependencies: Record<string, string> } =>
  JSON.parse(readFileSync(getPackagePath("package.json"), "utf8"));

/** The executable that runs the package's scripts. Under a pi that was compiled with Bun, execPath is pi itself. */
export const getNodeExecutable = (): string => (process.versions.bun ? "node" : process.execPath);
