import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { listExtensionFlags, listProviderFlags } from "../agents/pi/providers.js";
import { openRepo } from "../git/repo.js";

/**
 * The argv that starts the pi which this code runs in, with the models that only this session can see: those from its
 * command line, and from a project that the user trusts.
 */
export function getHostCommand(cwd: string, trusted: boolean): string[] {
  const { argv, execPath } = process;
  const getFlagPaths = (...flags: string[]): string[] =>
    argv.filter((_word, i) => flags.includes(argv[i - 1] ?? "")).map((path) => resolve(path));
  return [
    ...getPiExecutable(argv[1] ?? "", execPath),
    ...getFlagPaths("--agent-dir").flatMap((directory) => ["--agent-dir", directory]),
    ...listExtensionFlags(getFlagPaths("-e", "--extension")),
    ...(trusted ? listProviderFlags(join(cwd, ".pi"), homedir()) : []),
  ];
}

function getPiExecutable(script: string, execPath: string): string[] {
  // pi is embedded in another program as a library.
  if (process.title !== "pi" && process.title !== "pi-rpc") return ["pi"];
  // A single-file pi executable has no script on disk.
  return script.startsWith("/$bunfs") || !existsSync(script) ? [execPath] : [execPath, script];
}

export const findStoreDirectory = async (cwd: string): Promise<string> => (await openRepo(cwd, process.env)).store;
