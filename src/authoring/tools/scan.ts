import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { listDirectory } from "../../support/files.js";
import { toSingleLine, truncateText } from "../../support/text.js";
import { readInputFile } from "../files.js";
import { parseFrontMatter } from "../yaml.js";
import type { CatalogTool, ToolKind } from "./catalog.js";

export type DetectedTool = Pick<CatalogTool, "kind" | "id" | "name" | "purpose" | "use_when" | "how_to_invoke"> &
  Partial<CatalogTool>;

/** Locations of Markdown tools with front matter: kind, directory, and the file name in each subdirectory. */
const MARKDOWN_TOOL_LOCATIONS: [ToolKind, string, string?][] = [
  ["agents", ".claude/agents"],
  ["commands", ".claude/commands"],
  ["commands", ".pi/prompts"],
  ["skills", ".claude/skills", "SKILL.md"],
  ["skills", ".agents/skills", "SKILL.md"],
  ["skills", ".pi/skills", "SKILL.md"],
];

/** Each program's name, marker files and purpose. */
const PROGRAMS: [string, string[], string][] = [
  ["git", [".git"], "Shows history and diffs."],
  ["docker", ["Dockerfile", "compose.yaml", "docker-compose.yml"], "Builds and runs containers."],
  ["make", ["Makefile"], "Builds Makefile targets."],
  ["cargo", ["Cargo.toml"], "Builds and tests Rust."],
  ["go", ["go.mod"], "Builds and tests Go."],
  ["uv", ["uv.lock"], "Manages Python dependencies."],
  ["playwright", ["playwright.config.ts", "playwright.config.js"], "Drives a browser."],
];

/** The tools that the repository's own files declare. Nothing is run, and no server's or hook's command is copied. */
export function scanTools(root: string): DetectedTool[] {
  return [
    ...MARKDOWN_TOOL_LOCATIONS.flatMap((location) => scanMarkdownTools(root, ...location)),
    ...scanPackageScripts(root),
    ...scanScriptFiles(root),
    ...readJsonKeys(root, ".mcp.json", "mcpServers").map((server) =>
      createTool("mcps", server, `The ${server} MCP server.`, `Call the tools that start with mcp__${server}__`, {
        server,
      }),
    ),
    ...PROGRAMS.filter(([, markerFiles]) => markerFiles.some((markerFile) => existsSync(join(root, markerFile)))).map(
      ([binary, , purpose]) =>
        createTool("clis", binary, purpose, binary === "playwright" ? "npx playwright test" : `${binary} --help`, {
          binary,
        }),
    ),
    ...readJsonKeys(root, ".claude/settings.json", "hooks").map((event) =>
      createTool("hooks", event, `Claude Code's ${event} hook.`, "It fires by itself."),
    ),
  ];
}

function createTool(
  kind: ToolKind,
  name: string,
  purpose: string,
  invocation: string,
  overrides: Partial<CatalogTool> = {},
): DetectedTool {
  const id =
    name
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? name;
  return {
    kind,
    id,
    name,
    purpose: truncateText(toSingleLine(purpose), 300),
    use_when: `The task is about ${name}.`,
    how_to_invoke: invocation,
    ...overrides,
  };
}

const listFiles = (root: string, directory: string, childFile = ""): string[] =>
  listDirectory(join(root, directory))
    .filter((name) => !name.startsWith(".") && existsSync(join(root, directory, name, childFile)))
    .map((name) => posix.join(directory, name, childFile))
    .filter((path) => statSync(join(root, path)).isFile())
    .sort();

function scanMarkdownTools(root: string, kind: ToolKind, directory: string, childFile?: string): DetectedTool[] {
  return listFiles(root, directory, childFile)
    .filter((path) => path.endsWith(".md"))
    .map((path) => {
      const name = childFile ? posix.basename(posix.dirname(path)) : posix.basename(path, ".md");
      const description = parseFrontMatter(path, readInputFile(root, path) ?? "").document.get("description");
      const purpose = typeof description === "string" && description.trim() ? description : `See ${path}.`;
      return createTool(kind, name, purpose, `Read ${path} and follow it.`, { path });
    });
}

function scanPackageScripts(root: string): DetectedTool[] {
  const lockfiles = { pnpm: "pnpm-lock.yaml", yarn: "yarn.lock", bun: "bun.lock" };
  const manager = Object.entries(lockfiles).find(([, file]) => existsSync(join(root, file)))?.[0] ?? "npm";
  return readJsonKeys(root, "package.json", "scripts").map((name) =>
    createTool("scripts", name, `Runs ${name} from package.json.`, `${manager} run ${name}`),
  );
}

function scanScriptFiles(root: string): DetectedTool[] {
  const runners: Record<string, string> = {
    ".sh": "bash",
    ".py": "python3",
    ".js": "node",
    ".mjs": "node",
    ".rb": "ruby",
  };
  return listFiles(root, "scripts").flatMap((path) => {
    const runner = runners[posix.extname(path)];
    return runner ? createTool("scripts", posix.basename(path), `Runs ${path}.`, `${runner} ${path}`, { path }) : [];
  });
}

function readJsonKeys(root: string, file: string, key: string): string[] {
  const value: unknown = parseJson(readInputFile(root, file) ?? "")?.[key];
  return typeof value === "object" && value ? Object.keys(value) : [];
}
