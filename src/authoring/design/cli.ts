import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { getNodeExecutable, getPackagePath } from "../../support/package.js";

const PACKAGE = "@google/design.md";

/** The package reads its specification relative to its own code, so it cannot be bundled. */
function findCliPath(): string {
  const directories = createRequire(getPackagePath("package.json")).resolve.paths(PACKAGE) ?? [];
  const path = directories.map((directory) => join(directory, PACKAGE, "dist/index.js")).find(existsSync);
  if (!path) throw new Error(`${PACKAGE} is missing. Install Orchard again.`);
  return path;
}

/** The standard output of the `design.md` program. */
export async function runDesignCli(...args: string[]): Promise<string> {
  const { exitCode, stdout, stderr } = await execa(getNodeExecutable(), [findCliPath(), ...args], {
    stdin: "ignore",
    timeout: 60_000,
    reject: false,
  });
  // `lint` exits with 1 and prints its normal report if it finds an error.
  if (exitCode === 0 || (args[0] === "lint" && stdout.startsWith("{"))) return stdout;
  throw new Error(`design.md ${args[0]} failed: ${stderr.trim() || "it did not finish in a minute."}`);
}

/** Passes `text` as a temporary file, because the CLI cannot read standard input. */
export async function runDesignCliOnText(text: string, ...args: string[]): Promise<string> {
  const directory = mkdtempSync(join(tmpdir(), "orch-design-"));
  try {
    writeFileSync(join(directory, "DESIGN.md"), text);
    return await runDesignCli(...args, join(directory, "DESIGN.md"));
  } finally {
    rmSync(directory, { recursive: true });
  }
}
