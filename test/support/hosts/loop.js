import fs from "node:fs";
import { join } from "node:path";
import { createScratchRepository } from "../environment.js";
import { getSandboxConfig } from "../programs.js";
import { FAKE_TRACKERS } from "../services/trackers.js";
import { attachFakeHost, HOST_TOKEN } from "./index.js";

/** Records its prompt and environment. A hook named for its role and task is sourced first, and may exit early. */
const AGENT = `#!/bin/sh
notes="$TEST_ROOT/notes/$ORCH_ROLE-$ORCH_TASK_ID"
{ cat; echo; env; } >> "$notes"
echo run >> "$notes.runs"
[ -f "$notes.hook" ] && . "$notes.hook"
[ "$ORCH_ROLE" = reviewer ] && { echo "Sound work."; echo "Verdict: APPROVE"; exit; }
echo "$ORCH_TASK_ID" >> "work-$ORCH_TASK_ID.txt"
sed 's/\\[ \\]/[x]/' "$ORCH_TASK_DIR/STATUS.md" > "$notes.status" && cp "$notes.status" "$ORCH_TASK_DIR/STATUS.md"
touch "$ORCH_TASK_DIR/.DONE"
`;

/** A project on a fake host with scripted agents and, if one is named, a fake tracker. */
export async function createLoopProject(kind, { tracker: name, files, rules } = {}) {
  const config = { agent: { command: ["agent"] }, verify: "test ! -e broken", source: name, ...getSandboxConfig() };
  const repo = createScratchRepository({ "orch.config.json": JSON.stringify(config), ...files });
  fs.writeFileSync(join(repo.bin, "agent"), AGENT, { mode: 0o755 });
  fs.mkdirSync(join(repo.dir, "notes"));
  const tracker = name && FAKE_TRACKERS[name]({ repository: "shop/cart", token: HOST_TOKEN });
  const { forge, server } = await attachFakeHost(kind, repo, rules, ...(tracker ? [tracker] : []));
  Object.assign(repo.env, tracker?.env(server.url));
  const getRecordPath = (file) => join(repo.dir, "notes", file);
  const readRecord = (file) => (fs.existsSync(getRecordPath(file)) ? fs.readFileSync(getRecordPath(file), "utf8") : "");
  return {
    repo,
    forge,
    server,
    tracker,
    /** The prompts and environments of "worker-ID" or "reviewer-ID". */
    given: readRecord,
    runs: (agent) => readRecord(`${agent}.runs`).split("\n").length - 1,
    hook: (agent, script) => fs.writeFileSync(getRecordPath(`${agent}.hook`), script),
    blocked: () => JSON.parse(repo.read(".taskloop/blocked-tasks.json")),
    states: async () => Object.fromEntries((await repo.json("status")).tasks.map(({ id, state }) => [id, state])),
    /** kill -9 for every process that this project started. */
    crash() {
      for (const pid of repo.processes()) {
        try {
          process.kill(pid, "SIGKILL");
        } catch {
          // It has just ended by itself.
        }
      }
    },
  };
}
