// A workload as the files of a repository, and what its tasks must leave there.
import { createSourceFiles, createTaskFiles, getTaskDirectory } from "../lib/files.js";

const MISSION = "Run `work.sh`, which is beside this file, from the repository root.";

export const getOutputPath = (id) => `out/${id}.txt`;

/** A task's own line, then the first line of what each dependency wrote, then the mark of its rework. */
export const getExpectedOutput = ({ id, dependencies, rework }) =>
  [id, ...dependencies].map((name) => `${name} done\n`).join("") + (rework ? "fixed\n" : "");

/** It fails at once in a lane that lacks a dependency's output. */
const createWorkScript = ({ id, dependencies, seconds }) => `set -eu
here=$(dirname "$0")
inputs="${dependencies.map(getOutputPath).join(" ")}"
for file in $inputs; do [ -f "$file" ] || { echo "missing: $file" >&2; exit 1; }; done
sleep ${seconds}
mkdir -p out
{ echo "${id} done"; for file in $inputs; do head -n 1 "$file"; done; } > ${getOutputPath(id)}
sed -i 's/- \\[ \\]/- [x]/' "$here/STATUS.md"
echo done > "$here/.DONE"
`;

const createReworkScript = ({ id, rework }) => `set -eu
sleep ${rework}
echo fixed >> ${getOutputPath(id)}
echo done > "$(dirname "$0")/.DONE"
`;

const createWorkloadTaskFiles = (task) => ({
  ...createTaskFiles({ ...task, level: task.review ? 2 : 0, mission: MISSION }),
  [`${getTaskDirectory(task.id)}/work.sh`]: createWorkScript(task),
  ...(task.rework && { [`${getTaskDirectory(task.id)}/rework.sh`]: createReworkScript(task) }),
});

export const createWorkloadFiles = ({ tasks, files }) =>
  Object.assign(createSourceFiles(files), ...tasks.map(createWorkloadTaskFiles));
