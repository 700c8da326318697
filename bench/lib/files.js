import { createRange } from "./statistics.js";

export const getTaskDirectory = (id) => `taskplane-tasks/${id}-work`;

/** Source files of about 500 bytes, 100 per directory. */
export const createSourceFiles = (length) =>
  Object.fromEntries(
    createRange(length).map((n) => [
      `src/d${Math.floor(n / 100)}/f${n}.js`,
      `export const value${n} = ${n};\n${"// filler\n".repeat(50)}`,
    ]),
  );

/** The PROMPT.md and STATUS.md of a task that writes `out/<id>.txt`. Each step has one checkbox. */
export function createTaskFiles({ id, dependencies = [], level = 0, steps = 1, mission = "Do the work." }) {
  const formatStep = (n, state = "") => `### Step ${n + 1}: Do the work\n${state}\n- [ ] Run work.sh`;
  const prompt = [
    `# Task: ${id} - Write out/${id}.txt`,
    "**Size:** S",
    `## Review Level: ${level}`,
    `## Mission\n\n${mission}`,
    `## Dependencies\n\n${dependencies.map((dependency) => `- **Task:** ${dependency}`).join("\n") || "- **None**"}`,
    `## File Scope\n\n- \`out/${id}.txt\``,
    "## Steps",
    ...createRange(steps).map((n) => formatStep(n)),
    `## Completion Criteria\n\n- [ ] \`out/${id}.txt\` exists\n`,
  ];
  const fields = { "Current Step": "Not Started", Status: "Ready for Execution", "Review Level": level };
  const status = [
    `# ${id}: Status`,
    Object.entries({ ...fields, "Review Counter": 0, Iteration: 0, Size: "S" })
      .map(([name, value]) => `**${name}:** ${value}`)
      .join("\n"),
    ...createRange(steps).map((n) => formatStep(n, "**Status:** Not Started\n")),
    "## Execution Log\n\n| Timestamp | Action | Outcome |\n|-----------|--------|---------|\n",
  ];
  return {
    [`${getTaskDirectory(id)}/PROMPT.md`]: prompt.join("\n\n"),
    [`${getTaskDirectory(id)}/STATUS.md`]: status.join("\n\n"),
  };
}

/** What a command agent runs to claim that its task is done. */
export const CLAIM_COMMAND = `sed -i 's/- \\[ \\]/- [x]/' "$ORCH_TASK_DIR/STATUS.md"; : >"$ORCH_TASK_DIR/.DONE"`;

/** An agent that is a shell script. */
export const createShellAgent = (text) => ({ command: ["sh", "-ec", `cat >/dev/null\n${text}`] });

export const createConfigFile = (config) => ({
  "orch.config.json": JSON.stringify({ lanes: 4, verify: "true", ...config }),
});
