import { posix } from "node:path";
import { isManifest, parseJsonObject } from "./manifests.js";
import { resolvePackageScripts, SCRIPT_RUNNER } from "./package-scripts.js";
import { expandGlob, getDirectory, isSourceFile, isTestPath, resolvePath } from "./paths.js";
import { resolveRecipes } from "./recipes.js";
import { listOperands, listOptionValues, parseShell, type ShellCommand } from "./shell.js";
import { TEST_TOOLS, type TestTool } from "./tools.js";
import type { TreeReader } from "./tree-reader.js";

const SHELL = /^(?:(?:ba|z|da|k)?sh|source|\.)$/;
const INTERPRETER = /^(?:node|tsx|ts-node|deno|zx|python[\d.]*|ruby|perl|php|pwsh|bats)$/;
const PRELOAD_OPTION =
  /^(?:-r|--(?:require|import|loader|test-global-setup|test-reporter|env-file|experimental-config-file))$/;
const CONFIG_OPTION = /^(?:-[cpr]|--(?:config|config-file|project|require|file|setupFiles\w*))$/;
const CHECK_NAME = /(?:^|[/._-])(?:tests?|specs?|checks?|verify|lint|ci|validate|smoke|assert\w*)(?:[._-][^/]*)?$/i;
const TOOLING_DIRECTORY = /(?:^|\/)(?:scripts?|tools?|tooling|\.?ci|\.github|hack|checks?)\//;
const PRODUCT_DIRECTORY = /(?:^|\/)(?:src|lib|cmd|dist)\//;
const SETUP_SETTING =
  /\b(?:setupFiles\w*|global(?:Setup|Teardown)|require|file|preset|runner|testRunner|testEnvironment|extends|projects)["']?\s*:/;
const INCLUDE_SETTING = /\b(?:include|testMatch|testDir|roots|spec|files|testpaths)["']?\s*[:=]/;
const EXCLUDE_SETTING = /\b(?:exclude|ignore|testIgnore|testPathIgnorePatterns|norecursedirs)["']?\s*[:=]/;

/** What a verify command reaches in one commit. */
export interface VerifyTrace {
  /** Scripts that it executes. */
  scripts: Set<string>;
  /** Paths or globs of makefiles, configuration files and setup files, which need not exist. */
  configs: Set<string>;
  /** The package.json keys that it uses, by package directory. */
  packageKeys: Map<string, Set<string>>;
  tools: Set<TestTool>;
  /** Globs that select test files, and globs that exclude them. */
  includePatterns: string[];
  excludePatterns: string[];
}

/** Follows the shell command `verify` through scripts, recipes, package scripts and runner configuration. */
export function traceVerify(reader: TreeReader, verify: string): VerifyTrace {
  const trace: VerifyTrace = {
    scripts: new Set(),
    configs: new Set(),
    packageKeys: new Map(),
    tools: new Set(),
    includePatterns: [],
    excludePatterns: [],
  };
  const visitedKeys = new Set<string>();
  const markVisited = (...key: unknown[]): boolean =>
    visitedKeys.size < 20_000 && visitedKeys.size < visitedKeys.add(key.join("\0")).size;
  visitShell(verify, "");
  return trace;

  function visitShell(source: string, directory: string, scriptPath?: string): void {
    if (!markVisited("shell", source, directory, scriptPath)) return;
    for (const command of parseShell(source, directory, scriptPath)) visitCommand(command, scriptPath);
  }

  function visitCommand(command: ShellCommand, scriptPath?: string): void {
    const {
      directory,
      words: [executable = "", ...args],
    } = command;
    const program = posix
      .basename(executable)
      .replace(executable.includes("node_modules/") ? /\.[cm]?js$/ : /(?<=.)@.*/, "");
    for (const tool of TEST_TOOLS) if (tool.program.test(program)) visitTool(tool, args, directory);
    if (executable.includes("/") || isSourceFile(executable)) visitScript(executable, command);
    if (/^(?:g?make|just)$/.test(program)) {
      const recipes = resolveRecipes(reader, program === "just" ? "just" : "make", args, directory);
      for (const path of recipes?.paths ?? []) trace.configs.add(path);
      for (const source of recipes?.sources ?? []) visitShell(source, recipes?.directory ?? directory);
    } else if (SCRIPT_RUNNER.test(program) || (program === "node" && args[0] === "--run")) {
      for (const run of resolvePackageScripts(reader, program === "node" ? "npm" : program, args, directory)) {
        trace.packageKeys.set(run.directory, new Set([...(trace.packageKeys.get(run.directory) ?? []), ...run.keys]));
        for (const source of run.sources) visitShell(source, run.directory);
      }
    } else if (
      program === "concurrently" ||
      program === "eval" ||
      (SHELL.test(program) && /^-\w*c$/m.test(args.join("\n")))
    ) {
      for (const arg of args) visitShell(arg.replace(/^(npm|pnpm|yarn):/, "$1 run "), directory, scriptPath);
    } else if (SHELL.test(program)) {
      const [path = ""] = listOperands(args, /^-\w*o$/);
      visitScript(path, command, /^(?:source|\.)$/.test(program) ? scriptPath : undefined, true);
    } else if (INTERPRETER.test(program)) {
      for (const path of listOptionValues(args, PRELOAD_OPTION)) visitConfig(resolvePath(directory, path), directory);
      const operands = listOperands(args, PRELOAD_OPTION).filter(
        (word) => !/^(?:run|test)$/.test(word) || program !== "deno",
      );
      if (args.includes("--test") || program === "bats")
        trace.includePatterns.push(...operands.map((path) => resolvePath(directory, path)));
      else if (operands[0] && !args.some((arg) => /^-[ecp]$/.test(arg))) {
        const [path] = operands;
        visitCommand({
          ...command,
          words: [path.includes("/") ? path : `./${path}`, ...args.slice(args.indexOf(path) + 1)],
        });
      }
    }
  }

  function visitScript(
    name: string,
    { directory, isCaptured }: ShellCommand,
    callerPath?: string,
    isShellSource = false,
  ): void {
    // An unknown variable as the first path segment is usually the repository root.
    for (const path of expandGlob(reader, resolvePath(directory, name.replace(/^\$\{\w+\}\//, "/")))) {
      const text = reader.readFile(path);
      if (text === undefined || !markVisited("script", path, directory, isCaptured)) continue;
      const isShell =
        isShellSource ||
        /\.(?:ba)?sh$/.test(path) ||
        /^#!.*sh\b/.test(text) ||
        !(isSourceFile(path) || text.startsWith("#!"));
      if (!isCheckScript(path, text, isShell, isCaptured)) continue;
      trace.scripts.add(path);
      if (isTestPath(path)) trace.includePatterns.push(name.includes("*") ? resolvePath(directory, name) : path);
      // A symbolic link's content is its target.
      if (/^[\w./-]+$/.test(text))
        visitScript(resolvePath(getDirectory(path), text), { words: [], directory: "", isCaptured });
      if (isShell) visitShell(text, directory, callerPath ?? path);
      else visitProgramSource(path, text, directory);
    }
  }

  /** Follows the subprocesses of a script that is not a shell script, and the other check scripts that it imports. */
  function visitProgramSource(path: string, text: string, directory: string): void {
    for (const [, call = ""] of text.matchAll(
      /(?:\b(?:exec\w*|spawn\w*|run|system|call|check_call|Popen)\s*\(|\$(?=`))([^)]*)/g,
    ))
      visitShell(listStrings(call).join(" "), directory);
    for (const importedPath of listImports(path, text))
      if (!PRODUCT_DIRECTORY.test(importedPath) || TOOLING_DIRECTORY.test(importedPath))
        visitScript(`/${importedPath}`, { words: [], directory, isCaptured: true });
  }

  function visitTool(tool: TestTool, args: string[], directory: string): void {
    trace.tools.add(tool);
    if (tool.program.test("npm")) return;
    for (const name of listOptionValues(args, CONFIG_OPTION)) visitConfig(resolvePath(directory, name), directory);
    if (!tool.entryFiles) return;
    trace.includePatterns.push(...listOperands(args, CONFIG_OPTION).map((path) => resolvePath(directory, path)));
    for (const path of tool.entryFiles.map((name) => resolvePath(directory, name)))
      visitSettings(reader.readFile(path) ?? "", path, directory);
    const manifestPath = resolvePath(directory, "package.json");
    for (const [key, value] of Object.entries(parseJsonObject(reader.readFile(manifestPath))))
      if (tool.keys?.test(key)) visitSettings(JSON.stringify(value), manifestPath, directory);
  }

  function visitConfig(path: string, directory: string): void {
    for (const candidate of [path, ...listModulePaths(path)]) {
      const text = reader.readFile(candidate);
      if (text === undefined || isManifest(candidate) || !markVisited("config", candidate)) continue;
      trace.configs.add(candidate);
      visitSettings(text, candidate, directory);
    }
  }

  function visitSettings(text: string, path: string, directory: string): void {
    const listValues = (setting: RegExp): string[] =>
      [...text.matchAll(new RegExp(String.raw`${setting.source}\s*(\[[^\]]*|(?:- .*\s*)+|.*)`, "g"))]
        .flatMap(([, value = ""]) => (/["'`]/.test(value) ? listStrings(value) : (value.match(/[\w.*][^\s,]*/g) ?? [])))
        .map((value) => resolvePath(getDirectory(path), value.replace("<rootDir>", ".")));
    trace.includePatterns.push(...listValues(INCLUDE_SETTING));
    trace.excludePatterns.push(...listValues(EXCLUDE_SETTING));
    const sharedConfigs = listImports(path, text).filter(
      (name) => /config|setup|shared|base|preset/i.test(posix.basename(name)) && !PRODUCT_DIRECTORY.test(name),
    );
    for (const name of [...listValues(SETUP_SETTING), ...sharedConfigs]) visitConfig(name, directory);
  }
}

/** Distinguishes a script that checks from product code that verify merely executes. */
function isCheckScript(path: string, text: string, isShell: boolean, isCaptured: boolean): boolean {
  if (isTestPath(path) || TOOLING_DIRECTORY.test(path)) return true;
  if (PRODUCT_DIRECTORY.test(path)) return isShell && !isCaptured && CHECK_NAME.test(path);
  if (isCaptured) return CHECK_NAME.test(path) && (isShell || /\bassert\b/.test(text));
  return (
    CHECK_NAME.test(path) ||
    (isShell && !/(?:^|\/)bin\//.test(path)) ||
    /\b(?:assert|pytest|vitest|jest|mocha)\b|--test\b|\b(?:npm|make|cargo|go) test\b/.test(text)
  );
}

const listStrings = (text: string): string[] => [...text.matchAll(/(["'`])(.*?)\1/g)].map(([, , value = ""]) => value);

const listModulePaths = (path: string): string[] =>
  ["js", "ts", "cjs", "mjs"].map((extension) => `${path.replace(/\.js$/, "")}.${extension}`);

/** The paths that the relative JavaScript imports in `text`, the content of `path`, may resolve to. */
const listImports = (path: string, text: string): string[] =>
  [...text.matchAll(/\b(?:from|import|require)[\s(]*["'](\.[^"']+)["']/g)].flatMap(([, specifier = ""]) => {
    const importedPath = resolvePath(getDirectory(path), specifier);
    return isSourceFile(importedPath) ? importedPath : listModulePaths(importedPath);
  });
