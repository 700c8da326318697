// Fails on an import cycle, or on an import that goes against the table in CONTRIBUTING.md. esbuild finds the imports.
import { globSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { build } from "esbuild";

const CORE = ["process", "tasks", "plan", "git", "agents", "journal"];
const BELOW_BATCH = [...CORE, "sandbox", "worktrees", "engine", "landing", "config", "sources", "hosts", "project"];
/** A frontend may also read the types of the data that commands return. */
const FRONTEND = ["commands", "journal", "reports"];

/** Every directory may also import `support`, `markdown` and itself. */
const ALLOWED_IMPORTS = {
  plan: ["tasks"],
  agents: ["process"],
  journal: ["process"],
  config: ["agents"],
  sandbox: ["process"],
  worktrees: ["git", "process", "sandbox"],
  engine: [...CORE, "sandbox", "worktrees"],
  sources: ["tasks", "http"],
  hosts: ["git", "http"],
  landing: [...CORE, "engine", "worktrees", "hosts", "http"],
  project: [...CORE, "config", "sources", "hosts", "sandbox", "worktrees"],
  remote: [...CORE, "worktrees", "engine"],
  reports: ["journal", "plan"],
  authoring: [...CORE, "sources", "project"],
  daily: [...CORE, "config", "sources", "project"],
  batch: [...BELOW_BATCH, "remote", "reports", "authoring", "daily"],
  server: ["batch", "journal", "reports"],
  commands: [...CORE, "batch", "project", "landing", "reports", "authoring", "daily", "server"],
  cli: FRONTEND,
  extensions: [...FRONTEND, "cli", "batch", "project"],
  dashboard: FRONTEND,
  "index.ts": [...FRONTEND, "tasks", "daily", "batch"],
};

const getDirectory = (path) => path.replace(/^src\//, "").split("/")[0];
const sourceFiles = globSync("{src,extensions/pi,dashboard}/**/*.{ts,tsx}", { exclude: ["**/*.d.ts"] });

/** The source files that each file imports, statically, dynamically or for their types. */
const graph = new Map(sourceFiles.map((file) => [file, []]));
const recordImports = {
  name: "record-imports",
  setup(plugin) {
    // esbuild would drop type imports.
    plugin.onLoad({ filter: /\.tsx?$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/^(import|export) type (?=\{)/gm, "$1 "),
      loader: path.endsWith("x") ? "tsx" : "ts",
    }));
    plugin.onResolve({ filter: /./ }, ({ path, importer, kind }) => {
      if (kind === "entry-point") return undefined;
      const file = posix.relative(process.cwd(), importer);
      const stem = posix.join(posix.dirname(file), path).replace(/\.js$/, "");
      if (path.startsWith("."))
        graph.get(file).push(...[`${stem}.ts`, `${stem}.tsx`].filter((name) => graph.has(name)));
      return { path, external: true };
    });
  },
};
const options = { outdir: "unused", write: false, bundle: true, format: "esm", logLevel: "error" };
await build({ ...options, entryPoints: sourceFiles, plugins: [recordImports] });

function listForbiddenImports() {
  return [...graph].flatMap(([file, imports]) => {
    const directory = getDirectory(file);
    const allowed = [directory, "support", "markdown", ...(ALLOWED_IMPORTS[directory] ?? [])];
    return imports
      .filter((target) => !allowed.includes(getDirectory(target)))
      .map((target) => `${file} imports ${target}, but ${directory} may not import ${getDirectory(target)}.`);
  });
}

function listCycles() {
  const [cycles, visited] = [[], new Set()];
  const visit = (file, stack) => {
    if (stack.includes(file)) cycles.push(`Import cycle: ${[...stack.slice(stack.indexOf(file)), file].join(" > ")}`);
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of new Set(graph.get(file))) visit(target, [...stack, file]);
  };
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

const errors = [...listForbiddenImports(), ...listCycles()];
console.log(errors.join("\n") || `Imports point one way in ${graph.size} files.`);
process.exitCode = errors.length > 0 ? 1 : 0;
