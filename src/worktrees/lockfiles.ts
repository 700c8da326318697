/** Each lockfile, its toolchain, and the command that brings it in line with its manifest. */
export const LOCKFILES: Record<string, { family: string; regenerate: string }> = {
  "package-lock.json": {
    family: "js",
    regenerate: "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
  },
  "npm-shrinkwrap.json": {
    family: "js",
    regenerate: "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
  },
  "pnpm-lock.yaml": { family: "js", regenerate: "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts" },
  "yarn.lock": { family: "js", regenerate: "yarn install" },
  "bun.lock": { family: "js", regenerate: "bun install --lockfile-only" },
  "bun.lockb": { family: "js", regenerate: "bun install" },
  "Cargo.lock": { family: "rust", regenerate: "cargo update --workspace" },
  "go.sum": { family: "go", regenerate: "go mod tidy" },
  "uv.lock": { family: "python", regenerate: "uv lock" },
  "poetry.lock": { family: "python", regenerate: "poetry lock" },
  "Gemfile.lock": { family: "ruby", regenerate: "bundle lock" },
  "composer.lock": { family: "php", regenerate: "composer update --minimal-changes --no-install" },
};

export const getLockfileInfo = (path: string): (typeof LOCKFILES)[string] | undefined => {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return Object.hasOwn(LOCKFILES, name) ? LOCKFILES[name] : undefined;
};
