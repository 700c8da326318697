// Each scenario scales one kind of input, and runs the features that it affects. Its last two sizes are ten times apart.
import { createSourceFiles } from "../lib/files.js";
import { writeFiles } from "../lib/scratch-environment.js";
import { createBacklog, createJournal, createPlanFiles, createTaskMasterFiles, WRITE_AND_CLAIM } from "./inputs.js";

export const SCENARIOS = {
  tasks: {
    unit: "tasks",
    sizes: [10, 1000, 10_000],
    async run(size, scratch, { cli, batch, library, pi, dashboard }) {
      scratch.commit(createBacklog(size));
      // The first command parses every task, and the rest find them in the cache.
      await cli("lint", "list", "plan", "deps", "doctor", "dev --list", "dev --dry-run", "completion --line=orch");
      await library("plan");
      await dashboard("backlog");
      await pi("/orch-list", "/orch-plan");
      await batch("run T-1");
      await cli("new Another", "add extra Extra", "update T-2 completed", "log T-2", "init-daily", "archive");
    },
  },
  import: {
    unit: "Task Master tasks",
    sizes: [200, 2000],
    async run(size, scratch, { cli }) {
      scratch.commit(createTaskMasterFiles(size));
      await cli("plan", "import");
    },
  },
  planner: {
    unit: "requirements",
    sizes: [50, 500],
    async run(size, scratch, { cli }) {
      scratch.commit(createPlanFiles(size));
      await cli("compile-plan plan whole.md", "create-tasks plan --no-research");
    },
  },
  files: {
    unit: "files",
    sizes: [10_000, 100_000],
    async run(size, scratch, { cli, batch }) {
      scratch.commit({ ...createBacklog(1), ...createSourceFiles(size) });
      await cli("plan", "doctor", "init --dry-run", "tools --dry-run");
      await batch("run all");
      await cli("status", "diff T-1", "integrate", "clean");
    },
  },
  journal: {
    unit: "journal entries",
    sizes: [250, 25_000, 250_000],
    async run(size, scratch, { cli, library, pi, dashboard }) {
      scratch.commit(createBacklog(1));
      writeFiles(scratch.root, createJournal(size / 25, scratch));
      await cli("status", "status --json", "logs", "sessions", "plan", "report", "report --format html");
      await library("status");
      await dashboard("batches", "graph");
      await pi("/orch-status");
    },
  },
  diff: {
    unit: "changed lines",
    sizes: [50_000, 500_000],
    async run(size, scratch, { cli, batch, library, pi, dashboard }) {
      const write = `mkdir out; seq -f 'export const value = %g;' ${size} | split -l 500 -a 3 - out/part-`;
      scratch.commit(createBacklog(1, `${write}; ${WRITE_AND_CLAIM}`));
      await batch("run all");
      await cli("diff T-1", "diff T-1 --stat", "report --format html");
      await library("diff", { id: "T-1" });
      await dashboard("diff?task=T-1");
      await pi("/orch-diff T-1");
      await cli("integrate");
    },
  },
  output: {
    unit: "MB from an agent",
    sizes: [100, 1000],
    async run(size, scratch, { cli, batch, dashboard }) {
      scratch.commit(
        createBacklog(1, `yes 'A line of what a verbose agent prints.' | head -c ${size}MB; ${WRITE_AND_CLAIM}`),
      );
      await batch("run all");
      await cli("logs T-1");
      await dashboard("transcript?task=T-1");
    },
  },
  steering: {
    unit: "tasks in a live batch",
    sizes: [100, 1000],
    async run(size, scratch, { cli }) {
      scratch.commit(createBacklog(size, "echo begun > begun.txt; sleep 600"));
      await cli("run all --detach", "status", "send T-1 hello", "skip T-40", "retry T-40 --detach", "pause");
      await cli("resume --detach", "abort --hard");
    },
  },
  batch: {
    unit: "tasks run",
    sizes: [100, 1000],
    async run(size, scratch, { cli, batch }) {
      scratch.commit(createBacklog(size));
      await batch("run all");
      await cli("list", "report", "integrate", "clean", "archive");
    },
  },
};
