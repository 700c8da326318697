import { toSingleLine, truncateText } from "../support/text.js";

const WRITE_ERROR =
  process.platform === "darwin" ? /operation not permitted|\bEPERM\b/i : /read-only file ?system|\bEROFS\b/i;
const CONTAINER_ERROR = /(?:cannot|failed to|unable to|denied while trying to) connect to .*(?:docker|podman)/i;
const QUOTED_PATH = /['"`‘]((?:\/|~\/|\.\.\/)[^'"`’\n]*)['"`’]/;
const BARE_PATH = /(?<=^|[\s=(])(?:\/|~\/|\.\.\/)[^\s:,)]+/g;
const MAX_LINE_LENGTH = 1000;

/**
 * Explains the first access that the sandbox denied, if the `output` of a command shows one. With `requirePath`, an error
 * that names no path is ignored, because the output may be a source file that only mentions the error.
 */
export function explainDenial(output: string, { requirePath = false } = {}): string | undefined {
  if (CONTAINER_ERROR.test(output)) {
    return 'The sandbox hides the Docker socket. To allow it, add "/var/run/docker.sock" to "sandboxPaths": { "write": […] } in orch.config.json.';
  }
  if (!WRITE_ERROR.test(output)) return undefined;
  // Cargo puts a heading between the path and the cause.
  const lines = output
    .replaceAll("\n\nCaused by:\n", "\n")
    .split("\n")
    .map((line) => line.slice(0, MAX_LINE_LENGTH));
  const errorIndexes = lines.flatMap((line, index) => (WRITE_ERROR.test(line) ? index : []));
  // Some tools print the path on the line before the cause.
  const path = [0, 1]
    .flatMap((offset) => errorIndexes.map((index) => findPath(lines[index - offset] ?? "")))
    .find(Boolean);
  if (!path && requirePath) return undefined;
  const target = path ? ` to ${truncateText(toSingleLine(path), 300)}` : "";
  return `The sandbox denied a write${target}. To allow it, add the path to "sandboxPaths": { "write": […] } in orch.config.json.`;
}

/** A shell prints its own path first, so the last unquoted path is the target. */
const findPath = (line: string): string | undefined => QUOTED_PATH.exec(line)?.[1] ?? line.match(BARE_PATH)?.at(-1);
