/** A program whose behaviour depends on configuration files. */
export interface TestTool {
  /** Matches the program's name. */
  program: RegExp;
  /** Matches the paths of its configuration files, in any directory. */
  config?: RegExp;
  /** Matches its dotted keys in package.json, pyproject.toml and the other manifests. */
  keys?: RegExp;
  /** Configuration files, relative to its working directory, that may name setup files and test patterns. */
  entryFiles?: string[];
}

const createConfigPattern = (names: string): RegExp => new RegExp(`(?:^|/)(?:${names})$`);
const addExtensions = (...names: string[]): string[] =>
  names.flatMap((name) => ["js", "ts", "mjs", "cjs", "mts", "json"].map((extension) => `${name}.${extension}`));

export const TEST_TOOLS: readonly TestTool[] = [
  {
    program: /^(?:npm|pnpm|yarn|bun)$/,
    config: createConfigPattern(String.raw`\.npmrc|\.yarnrc(?:\.yml)?|\.pnpmfile\.[cm]js|bunfig\.toml`),
    keys: /^(?:config|wireit|scriptShell|shellEmulator|enablePrePostScripts|ignoreScripts|nodeOptions|bail)$/,
  },
  {
    program: /^(?:turbo|nx|lerna)$/,
    config: createConfigPattern(String.raw`(?:turbo|nx|lerna|project)\.jsonc?|\.nxignore`),
    keys: /^nx$/,
  },
  {
    program: /^vitest$/,
    config: createConfigPattern(String.raw`vite(?:st)?\.(?:[\w.-]+\.)?(?:config|workspace|projects)\.\w+`),
    entryFiles: addExtensions("vitest.config", "vite.config"),
  },
  {
    program: /^(?:jest|react-scripts)$/,
    config: createConfigPattern(String.raw`jest\.config\.[\w.]+|setupTests\.\w+`),
    keys: /^jest$/,
    entryFiles: addExtensions("jest.config"),
  },
  {
    program: /^_?mocha$/,
    config: createConfigPattern(String.raw`\.mocharc[.\w]*|mocha\.opts`),
    keys: /^mocha$/,
    entryFiles: [...addExtensions(".mocharc"), ".mocharc.yml", ".mocharc.yaml"],
  },
  {
    program: /^ava$/,
    config: createConfigPattern(String.raw`ava\.config\.\w+`),
    keys: /^ava$/,
    entryFiles: addExtensions("ava.config"),
  },
  {
    program: /^(?:playwright|cypress)$/,
    config: createConfigPattern(String.raw`(?:playwright|cypress)\.config\.\w+`),
    entryFiles: addExtensions("playwright.config"),
  },
  { program: /^deno$/, config: createConfigPattern(String.raw`deno\.jsonc?`) },
  { program: /^(?:tsc|tsgo|vue-tsc)$/, config: createConfigPattern(String.raw`[tj]sconfig[\w.-]*\.json`) },
  {
    program: /^eslint$/,
    config: createConfigPattern(String.raw`eslint\.config\.\w+|\.eslint(?:rc[.\w]*|ignore)`),
    keys: /^eslint(?:Config|Ignore)$/,
  },
  { program: /^biome$/, config: createConfigPattern(String.raw`biome\.jsonc?`) },
  {
    program: /^prettier$/,
    config: createConfigPattern(String.raw`prettier\.config\.\w+|\.prettier(?:rc[.\w]*|ignore)`),
    keys: /^prettier$/,
  },
  {
    program: /^(?:pytest|py\.test|tox|nox)$/,
    config: createConfigPattern(
      String.raw`\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|(?:conftest|noxfile|pytest|sitecustomize)\.py|\.coveragerc`,
    ),
    keys: /^(?:tool[.:](?:pytest|tox|coverage)|tox:|testenv|coverage:)/,
    entryFiles: ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"],
  },
  { program: /^ruff$/, config: createConfigPattern(String.raw`\.?ruff\.toml`), keys: /^tool\.ruff\b/ },
  {
    program: /^(?:mypy|pyright)$/,
    config: createConfigPattern(String.raw`\.?mypy\.ini|pyrightconfig\.json`),
    keys: /^(?:tool\.)?(?:mypy|pyright)\b/,
  },
  { program: /^flake8$/, config: createConfigPattern(String.raw`\.flake8`), keys: /^flake8\./ },
  {
    program: /^cargo$/,
    config: createConfigPattern(String.raw`\.cargo/config(?:\.toml)?|\.config/nextest\.toml`),
    keys: /^(?:package\.autotests|lib\.harness|(?:lib|bin|test)\.(?:test|doctest|required-features)|workspace\.(?:members|default-members|exclude))$/,
  },
  { program: /^(?:go|golangci-lint)$/, config: createConfigPattern(String.raw`go\.work|\.golangci\.\w+`) },
  {
    program: /^(?:rspec|rake)$/,
    config: createConfigPattern(String.raw`\.rspec|Rakefile|(?:spec|rails|test)_helper\.rb`),
  },
  { program: /^task$/, config: createConfigPattern(String.raw`[Tt]askfile\.ya?ml`) },
  { program: /^phpunit$/, config: createConfigPattern(String.raw`phpunit\.xml(?:\.dist)?`) },
];
