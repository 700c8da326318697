import { readBlobs } from "../../git/blobs.js";
import type { TreeChange } from "../../git/objects.js";
import { type GitContext, runGit, splitNulFields } from "../../git/run.js";

export const SYMLINK_MODE = "120000";
/** Linux fails with ELOOP after this many links, so a longer chain leads nowhere. */
const MAX_SYMLINK_COUNT = 40;

type Violation = "has an absolute target" | "points outside the repository" | "points into .git";

/**
 * Messages for the unsafe symlinks of `commit`: those in `newPaths`, and those that resolved safely before `changes`
 * replaced a link on their way.
 */
export async function scanSymlinks(
  context: GitContext,
  commit: string,
  changes: readonly TreeChange[],
  newPaths: ReadonlySet<string>,
): Promise<string[]> {
  const linkChanges = changes.filter(({ before, after }) => [before?.mode, after?.mode].includes(SYMLINK_MODE));
  if (linkChanges.length === 0) return [];
  const links = await listSymlinks(context, commit);
  const previousLinks = new Map(links);
  for (const { path, before } of linkChanges) {
    if (before?.mode === SYMLINK_MODE) previousLinks.set(path, before.oid);
    else previousLinks.delete(path);
  }
  const blobs = await readBlobs(context, [...links.values(), ...previousLinks.values()]);
  const createResolver = (objectIds: Map<string, string>): ((path: string) => Violation | undefined) => {
    const targets = new Map([...objectIds].map(([path, oid]) => [path, blobs.get(oid)?.toString() ?? ""]));
    // On a case-insensitive file system, a target reaches a link under any spelling.
    const foldedTargets = new Map([...targets].map(([path, target]) => [path.toLowerCase(), target]));
    return (path) => findViolation(path, (name) => targets.get(name) ?? foldedTargets.get(name.toLowerCase()));
  };
  const [resolveLink, resolvePreviousLink] = [createResolver(links), createResolver(previousLinks)];
  return [...links].flatMap(([path, objectId]) => {
    const violation = resolveLink(path);
    const isAffected = previousLinks.get(path) === objectId && !resolvePreviousLink(path);
    return violation && (newPaths.has(path) || isAffected)
      ? `${path} is a symlink that ${violation}, so it does not work in another clone. Remove it, or give it a relative target among the repository's files.`
      : [];
  });
}

/** The object ID of each symlink in `commit`, by path. */
async function listSymlinks(context: GitContext, commit: string): Promise<Map<string, string>> {
  const entries = splitNulFields(await runGit(context, ["ls-tree", "-r", "-z", "--full-tree", commit]));
  return new Map(
    entries
      .filter((entry) => entry.startsWith(SYMLINK_MODE))
      .map((entry) => {
        const tabIndex = entry.indexOf("\t");
        return [entry.slice(tabIndex + 1), entry.slice(entry.lastIndexOf(" ", tabIndex) + 1, tabIndex)];
      }),
  );
}

/** Resolves `path` one component at a time, as the kernel does: `..` after a link is the parent of its target. */
function findViolation(path: string, getTarget: (path: string) => string | undefined): Violation | undefined {
  const resolved: string[] = [];
  let pending = path.split("/").reverse();
  for (let linkCount = 0; pending.length > 0 && linkCount <= MAX_SYMLINK_COUNT;) {
    const component = pending.pop() ?? "";
    if (component === "" || component === ".") continue;
    if (component.toLowerCase() === ".git") return "points into .git";
    if (component === "..") {
      if (resolved.pop() === undefined) return "points outside the repository";
      continue;
    }
    const target = getTarget([...resolved, component].join("/"));
    if (target === undefined) resolved.push(component);
    else if (/^(?:[/\\]|[A-Za-z]:[/\\])/.test(target))
      return linkCount === 0 ? "has an absolute target" : "points outside the repository";
    else {
      // No file system stores a target over PATH_MAX bytes.
      pending = pending.concat(target.slice(0, 4096).split("/").reverse());
      linkCount++;
    }
  }
  return undefined;
}
