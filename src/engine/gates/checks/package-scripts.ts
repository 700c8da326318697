import { posix } from "node:path";
import { listPathItems, parseJsonObject, parseTables, toJsonObject } from "./manifests.js";
import { expandGlob, getDirectory, resolvePath } from "./paths.js";
import { listOperands, listOptionValues } from "./shell.js";
import type { TreeReader } from "./tree-reader.js";

export const SCRIPT_RUNNER = /^(?:npm|pnpm|yarn|bun|turbo|nx|lerna|run-[sp]|npm-run-all2?)$/;
const VALUE_OPTION = /^(?:-[CF]|--(?:prefix|dir|cwd|filter|workspace|scope|concurrency|loglevel|reporter))$/;
const WORKSPACE_WORD = /^(?:-[rF]|-ws|workspaces?|recursive|--(?:recursive|filter|workspaces?)(?:=.*)?)$/;
const SUBCOMMAND = /^(?:run|run-script|run-many|recursive|workspaces|foreach|affected)$/;

export interface PackageRun {
  directory: string;
  /** The package.json keys that select what runs, including `pre` and `post` scripts that are not defined. */
  keys: string[];
  sources: string[];
}

/** Resolves an invocation of a package manager or monorepo task runner to what it runs in each package. */
export function resolvePackageScripts(
  reader: TreeReader,
  program: string,
  args: string[],
  startDirectory: string,
): PackageRun[] {
  const ownArgs = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
  const requestedDirectory = listOptionValues(ownArgs, /^(?:-C|--(?:prefix|dir|cwd))$/).reduce(
    resolvePath,
    startDirectory,
  );
  let root = requestedDirectory;
  while (root !== "" && reader.readFile(resolvePath(root, "package.json")) === undefined) root = getDirectory(root);
  const isTaskRunner = /^(?:turbo|nx|lerna)$/.test(program);
  const normalizedArgs = ownArgs.map((arg) => (arg === "-w" && program === "npm" ? "--workspace" : arg));
  const isRecursive = isTaskRunner || normalizedArgs.some((arg) => WORKSPACE_WORD.test(arg));
  const operands = listOperands(normalizedArgs, VALUE_OPTION);
  if (operands[0] === "workspace") operands.splice(0, 2);
  while (SUBCOMMAND.test(operands[0] ?? "")) operands.shift();
  const names = (isTaskRunner || /run-/.test(program) ? operands : operands.slice(0, 1)).map((name) =>
    name.replace(/^(?:t|tst)$/, "test"),
  );
  if (isTaskRunner) {
    const dependencies = ["turbo.json", "nx.json"].flatMap(
      (name) => reader.readFile(resolvePath(root, name))?.match(/"dependsOn"[^\]]*/g) ?? [],
    );
    names.push(...[...ownArgs, ...dependencies].flatMap((text) => text.match(/[\w-]+/g) ?? []));
  }
  const runs = [root, ...(isRecursive ? listWorkspaces(reader, root) : [])].map((directory): PackageRun => {
    const scripts = toJsonObject(parseJsonObject(reader.readFile(resolvePath(directory, "package.json"))).scripts);
    const reachedNames = Object.keys(scripts)
      .filter((name) =>
        names.some((pattern) => pattern === name || (pattern.includes("*") && posix.matchesGlob(name, pattern))),
      )
      .filter((name) => !String(scripts[name]).includes("no test specified"))
      .flatMap((name) => [`pre${name}`, name, `post${name}`]);
    const forwardedArgs = args.slice(ownArgs.length + 1).join(" ");
    return {
      directory,
      keys: [...reachedNames.map((name) => `scripts.${name}`), ...(isRecursive ? ["workspaces", "packages"] : [])],
      sources: reachedNames.flatMap((name) => (scripts[name] ? `${scripts[name]} ${forwardedArgs}` : [])),
    };
  });
  if (isTaskRunner || program === "npm" || runs.some(({ sources }) => sources.length > 0)) return runs;
  // pnpm, yarn and bun run a binary or a file if no script has the name.
  const command = operands.find((word) => !/^(?:exec|dlx|x)$/.test(word));
  if (!command || command === "test" || (SCRIPT_RUNNER.test(command) && command === program)) return runs;
  return runs.map((run) => ({ ...run, sources: [args.slice(args.indexOf(command)).join(" ")] }));
}

function listWorkspaces(reader: TreeReader, root: string): string[] {
  const { workspaces } = parseJsonObject(reader.readFile(resolvePath(root, "package.json")));
  const [pnpmSettings] = parseTables(reader.readFile(resolvePath(root, "pnpm-workspace.yaml")) ?? "");
  return [
    JSON.stringify(toJsonObject(workspaces).packages ?? workspaces ?? []),
    pnpmSettings?.entries.find(({ key }) => key === "packages")?.text ?? "",
  ]
    .flatMap(listPathItems)
    .filter((pattern) => !pattern.startsWith("!"))
    .flatMap((pattern) => expandGlob(reader, resolvePath(root, pattern)));
}
