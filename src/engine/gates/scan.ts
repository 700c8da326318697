import { posix } from "node:path";
import { findLeftoverMarkers } from "../../git/conflict-markers.js";
import { listChanges, type TreeChange, type TreeEntry } from "../../git/objects.js";
import { createGitError, type GitContext, tryRunGit } from "../../git/run.js";
import { isDistinctiveSecret } from "../../support/secret-patterns.js";
import { decodeBlob, findSecrets, loadSecretlint, type SecretFinding } from "./find-secrets.js";
import { type BlobSizes, type FileVersion, isOversized, readBlobSizes, readFileVersions } from "./scan-blobs.js";
import { SYMLINK_MODE, scanSymlinks } from "./scan-symlinks.js";

export interface ScanRequest {
  commit: string;
  /** The commits that `commit` is compared with: its base, or the sides of a merge. */
  parents: readonly string[];
  /** The changes from `parents[0]` to `commit` that will land. */
  changes: readonly TreeChange[];
  conflictedPaths?: readonly string[];
  /** Secret values that must not land, whatever their format. */
  secrets: readonly string[];
}

/** A file that differs from its version in every parent. */
interface ChangedFile extends FileVersion {
  /** Its versions in the parents that have its path. */
  previousVersions: FileVersion[];
  wasConflicted: boolean;
}

/** A file with findings that have yet to be compared with the parents. */
interface FlaggedFile {
  file: ChangedFile;
  secrets: SecretFinding[];
  /** Set if the file has marker lines. */
  text?: string;
}

interface ScanContext {
  context: GitContext;
  sizes: BlobSizes;
  knownValues: string[];
  /** The parents' files that `commit` lacks. Any of them may be the source of a rename. */
  deletedFiles: FileVersion[];
}

const SUBMODULE_MODE = "160000";
/** `git grep` takes time in proportion to its number of patterns. */
const MAX_GREP_PATTERNS = 200;
const MAX_LISTED_LINES = 5;

/** Starts loading the secret rules, so that the first scan does not wait for them. That scan reports a load error. */
export function preloadScanner(): void {
  loadSecretlint().catch(() => {});
}

/** One message for each huge file, unsafe symlink, secret or conflict marker that `commit` has and no parent had. */
export async function scanCommit(context: GitContext, request: ScanRequest): Promise<string[]> {
  const { commit, parents, changes } = request;
  if (changes.length === 0) return [];
  const otherDiffs = await Promise.all(parents.slice(1).map((parent) => listChanges(context, parent, commit)));
  const diffs = [changes, ...otherDiffs];
  const changedFiles = listChangedFiles(diffs, new Set(request.conflictedPaths));
  const deletedFiles = diffs.flat().flatMap(({ path, before, after }) => (after ? [] : listBlobVersion(path, before)));
  const previousFiles = [...changedFiles.flatMap(({ previousVersions }) => previousVersions), ...deletedFiles];
  const previousObjectIds = new Set(previousFiles.map(({ oid }) => oid));
  const files = changedFiles.filter(({ oid }) => !previousObjectIds.has(oid));

  const [sizes, symlinkMessages] = await Promise.all([
    readBlobSizes(context, files.length === 0 ? [] : [...files, ...previousFiles]),
    scanSymlinks(context, commit, changes, new Set(changedFiles.map(({ path }) => path))),
  ]);
  const knownValues = request.secrets.flatMap((secret) => secret.split(/\r?\n/)).filter(isDistinctiveSecret);
  const scan = { context, sizes, knownValues, deletedFiles };
  const flaggedFiles = await listFlaggedFiles(scan, files);
  return [
    ...reportOversizedFiles(scan, files),
    ...symlinkMessages,
    ...(await reportMarkers(scan, flaggedFiles)),
    ...(await reportSecrets(scan, flaggedFiles, parents)),
  ];
}

function listBlobVersion(path: string, entry: TreeEntry | undefined): FileVersion[] {
  return entry && entry.mode !== SUBMODULE_MODE ? [{ path, ...entry }] : [];
}

/** `diffs` has the changes from each parent. A path that one of them lacks is identical in that parent. */
function listChangedFiles(
  diffs: readonly (readonly TreeChange[])[],
  conflictedPaths: ReadonlySet<string>,
): ChangedFile[] {
  return [...Map.groupBy(diffs.flat(), ({ path }) => path)]
    .filter(([, changes]) => changes.length === diffs.length)
    .flatMap(([path, changes]) =>
      listBlobVersion(path, changes[0]?.after).map((file) => ({
        ...file,
        previousVersions: changes.flatMap(({ before }) => listBlobVersion(path, before)),
        wasConflicted: conflictedPaths.has(path),
      })),
    );
}

async function listFlaggedFiles(
  { context, sizes, knownValues }: ScanContext,
  files: ChangedFile[],
): Promise<FlaggedFile[]> {
  const flaggedFiles: FlaggedFile[] = [];
  for await (const [file, blob] of readFileVersions(context, files, sizes)) {
    const text = decodeBlob(blob);
    const isText = file.mode !== SYMLINK_MODE && !text.slice(0, 8000).includes("\0");
    const hasMarkers = isText && findLeftoverMarkers({ ...file, text, sides: [] }).length > 0;
    const secrets = await findSecrets(file.path, blob, knownValues);
    if (hasMarkers || secrets.length > 0) flaggedFiles.push({ file, secrets, ...(hasMarkers ? { text } : {}) });
  }
  return flaggedFiles;
}

function reportOversizedFiles({ sizes, deletedFiles }: ScanContext, files: ChangedFile[]): string[] {
  const movedNames = new Set(
    deletedFiles.filter((file) => isOversized(file, sizes)).map(({ path }) => posix.basename(path)),
  );
  return files
    .filter((file) => isOversized(file, sizes) && !file.previousVersions.some((version) => isOversized(version, sizes)))
    .filter(({ path }) => !movedNames.has(posix.basename(path)))
    .map(({ path }) => `${path} is a huge file, over the limit of 10 MB. Remove it, or have git ignore it.`);
}

async function reportMarkers(
  { context, sizes, deletedFiles }: ScanContext,
  flaggedFiles: FlaggedFile[],
): Promise<string[]> {
  const markedFiles = flaggedFiles.flatMap(({ file, text }) => (text === undefined ? [] : { ...file, text }));
  if (markedFiles.length === 0) return [];
  const versions = [...markedFiles.flatMap(({ previousVersions }) => previousVersions), ...deletedFiles];
  const texts = new Map<string, string>();
  for await (const [{ oid }, blob] of readFileVersions(context, versions, sizes)) texts.set(oid, decodeBlob(blob));
  const getText = ({ oid }: FileVersion): string => texts.get(oid) ?? "";
  const deletedTexts = deletedFiles.map(getText).filter((text) => /^\uFEFF?[<=>|]{7}/m.test(text));
  return markedFiles.flatMap((file) => {
    const sideCount = file.wasConflicted ? 2 : 1;
    const renameSources = file.previousVersions.length < sideCount ? listSimilarTexts(file.text, deletedTexts) : [];
    const lineNumbers = findLeftoverMarkers({
      ...file,
      sides: [...file.previousVersions.map(getText), ...renameSources],
    });
    return lineNumbers.length === 0
      ? []
      : `${file.path} has conflict markers in it (${formatLines(lineNumbers)}). Resolve the conflict, and delete the marker lines.`;
  });
}

/** The `candidates` that share at least half of their lines with `text`, which is git's threshold for a rename. */
function listSimilarTexts(text: string, candidates: readonly string[]): string[] {
  const lines = new Set(text.split(/\r?\n/));
  return candidates.filter((candidate) => {
    const candidateLines = new Set(candidate.split(/\r?\n/));
    return candidateLines.intersection(lines).size * 2 >= candidateLines.size;
  });
}

async function reportSecrets(
  scan: ScanContext,
  flaggedFiles: FlaggedFile[],
  parents: readonly string[],
): Promise<string[]> {
  const newValues = new Set(flaggedFiles.flatMap(({ secrets }) => secrets.map(({ value }) => value)));
  if (newValues.size === 0) return [];
  const versions = [...flaggedFiles.flatMap(({ file }) => file.previousVersions), ...scan.deletedFiles];
  for await (const [{ path }, blob] of readFileVersions(scan.context, versions, scan.sizes)) {
    for (const { value } of await findSecrets(path, blob, scan.knownValues)) newValues.delete(value);
    if (newValues.size === 0) return [];
  }
  for (const value of await findCommittedValues(scan.context, parents, [...newValues].slice(0, MAX_GREP_PATTERNS)))
    newValues.delete(value);
  return flaggedFiles.flatMap(({ file, secrets }) => {
    const findings = secrets.filter(({ value }) => newValues.has(value));
    if (findings.length === 0) return [];
    const descriptions = [...new Set(findings.map(({ description }) => description))].join("; ");
    const lines = formatLines(findings.map(({ lineNumber }) => lineNumber));
    return `${file.path} adds a secret (${lines}: ${descriptions}). Remove it, and read it from the environment.`;
  });
}

/** The `values` that occur in any file of `commits`. They go through stdin, because other users can read arguments. */
async function findCommittedValues(
  context: GitContext,
  commits: readonly string[],
  values: string[],
): Promise<string[]> {
  const args = ["grep", "--no-color", "--no-recurse-submodules", "-a", "-F", "-o", "-h", "-f", "-", ...commits, "--"];
  const result = await tryRunGit(context, args, { input: `${values.join("\n")}\n` });
  if (result.exitCode > 1) throw createGitError(args, { ...result, stdout: "" });
  return values.filter((value) => result.stdout.includes(value));
}

function formatLines(lineNumbers: readonly number[]): string {
  const unique = [...new Set(lineNumbers)].sort((a, b) => a - b);
  const suffix = unique.length > MAX_LISTED_LINES ? ` and ${unique.length - MAX_LISTED_LINES} more` : "";
  return `${unique.length === 1 ? "line" : "lines"} ${unique.slice(0, MAX_LISTED_LINES).join(", ")}${suffix}`;
}
