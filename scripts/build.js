// Bundles the package into dist/. It runs as `prepare`, where only production dependencies may be installed.
import { cpSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

// yargs's own string-width spends 30 ms on an emoji pattern as it loads. That of cliui, which lays out its help, does not.
const dedupeStringWidthPlugin = {
  name: "dedupe-string-width",
  setup: (plugin) =>
    plugin.onResolve({ filter: /^string-width$/ }, async ({ path, kind, importer, resolveDir }) => {
      if (!/[\\/]yargs[\\/]lib[\\/]/.test(importer)) return undefined;
      const cliui = await plugin.resolve("cliui", { kind, resolveDir });
      return plugin.resolve(path, { kind, resolveDir: dirname(cliui.path) });
    }),
};

const nodeBuildOptions = {
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  mainFields: ["module", "main"],
  target: "node26",
  minifyWhitespace: true,
  minifySyntax: true,
  plugins: [dedupeStringWidthPlugin],
  loader: { ".md": "text" },
  // Bundled CommonJS libraries, such as write-file-atomic, expect this to exist.
  define: { __filename: "import.meta.filename" },
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  logLevel: "warning",
};

// Each command's code is a chunk of its own, so a start loads only what it runs.
await build({
  ...nodeBuildOptions,
  entryPoints: {
    index: "src/index.ts",
    cli: "src/cli/main.ts",
    pi: "extensions/pi/index.ts",
    report: "dashboard/report.tsx",
  },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
});

// The batch needs most of that code, and loading it from a hundred small chunks takes longer than compiling it.
await build({ ...nodeBuildOptions, entryPoints: { main: "src/batch/daemon/main.ts" }, outdir: "dist/batch" });

// The page shares pure modules with the CLI. It calls nothing in them that needs Node, so `node:` imports are dropped.
const dropNodeImportsPlugin = {
  name: "drop-node-imports",
  setup: (plugin) => plugin.onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false })),
};

await build({
  entryPoints: { main: "dashboard/main.tsx", style: "dashboard/styles/index.css" },
  outdir: "dist/page",
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2023",
  minify: true,
  plugins: [dropNodeImportsPlugin],
  logLevel: "warning",
});
cpSync("dashboard/static", "dist/page", { recursive: true });
