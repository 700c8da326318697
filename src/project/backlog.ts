import { join } from "node:path";
import { listIgnoredFiles } from "../git/ignored.js";
import type { Repo } from "../git/repo.js";
import { type OpenBacklog, openBacklog, type Source, type SourceOptions } from "../sources/index.js";
import { readText } from "../support/files.js";
import type { Project } from "./project.js";

/** The values of SOURCE_OPTIONS. */
export interface SourceChoice {
  source?: string;
  tag?: string;
}

/** The project's tasks, from whichever source. The problems include those of the config. */
export async function loadBacklog(
  project: Project,
  { source, tag, showOnly }: SourceChoice & Pick<SourceOptions, "showOnly"> = {},
): Promise<OpenBacklog> {
  const { repo, config } = project;
  const backlog = await openBacklog({
    root: repo.root,
    env: repo.env,
    cacheDir: join(repo.store, "cache"),
    areas: config.areas,
    named: source ? { name: source, file: "", line: 0 } : getConfiguredSource(project),
    tag,
    showOnly,
    label: config.label,
    origin: async () => (await import("../hosts/index.js")).findHostLocation(repo),
  });
  return {
    ...backlog,
    source: showOnly ? backlog.source : await wrapIgnoredSource(repo, backlog),
    problems: [...project.problems, ...backlog.problems],
  };
}

/** Both Task Master and taskloop offer to keep the backlog out of git. */
async function wrapIgnoredSource(repo: Repo, { source, tasks }: OpenBacklog): Promise<Source> {
  if (!source.read || tasks.length === 0) return source;
  const paths = new Set(source.paths(tasks).map((file) => file.split("/", 2).join("/")));
  const ignored = new Set(await listIgnoredFiles(repo, [...paths]));
  if (!tasks.some(({ file }) => ignored.has(file))) return source;
  return (await import("../sources/in-place.js")).withIgnoredFiles(repo.root, source, ignored);
}

function getConfiguredSource({ repo, config, file }: Project): SourceOptions["named"] {
  if (!config.source || !file) return undefined;
  const [before = ""] = (readText(join(repo.root, file)) ?? "").split('"source"');
  return { name: config.source, file, line: before.split("\n").length };
}
