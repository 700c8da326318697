import type { TreeEntry } from "./objects.js";
import { type GitContext, runGit } from "./run.js";

/** By path: new text, an object that exists, or null to remove the file or directory. */
export type TreeEdits = Record<string, string | TreeEntry | null>;

/** fast-import needs a branch to build on. It is dropped again before anything is written. */
const SCRATCH_REF = "refs/orch/scratch";

/**
 * A child of `commit` with the edits made, for use as a tree or in a merge. fast-import reads only the trees that
 * contain each path, where an index would read the whole repository.
 */
export async function editCommit(context: GitContext, commit: string, edits: TreeEdits): Promise<string> {
  if (Object.keys(edits).length === 0) return commit;
  const script = [
    `commit ${SCRATCH_REF}`,
    "mark :1",
    `committer Orchard <orchard@localhost> ${Math.floor(Date.now() / 1000)} +0000`,
    formatDataCommand("orch: edit"),
    `from ${commit}`,
    ...Object.entries(edits).map(([path, edit]) => formatFileCommand(quotePath(path), edit)),
    "",
    "get-mark :1",
    `reset ${SCRATCH_REF}`,
    "",
    "done\n",
  ];
  return runGit(context, ["fast-import", "--quiet", "--done"], { input: script.join("\n") });
}

function formatFileCommand(path: string, edit: TreeEdits[string]): string {
  if (edit === null) return `D ${path}`;
  return typeof edit === "string"
    ? `M 100644 inline ${path}\n${formatDataCommand(edit)}`
    : `M ${edit.mode} ${edit.oid} ${path}`;
}

const formatDataCommand = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}`;

const quotePath = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
