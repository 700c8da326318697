import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** Tests that need the build or a program other than git and sh, or that take many seconds. */
const E2E_PATTERNS = [
  "test/{e2e,commands,process}/**/*.test.js",
  "test/agents/{check,clis,command}.test.js",
  "test/authoring/knowledge.test.js",
  "test/dashboard/page.test.js",
  "test/engine/checks.test.js",
  "test/hosts/hosts.test.js",
  "test/landing/pull-request.test.js",
  "test/sandbox/probe.test.js",
  "test/server/server.test.js",
];

/** Vitest orders files by cached duration, and in a fresh clone by size, which would start these too late. */
const SLOW_FILE_PATTERN = /\/(clean-verify|machines|machines-steering|install|claims|loop|clis)\.test\.js$/;

class SlowFirstSequencer extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => SLOW_FILE_PATTERN.test(moduleId);
    return (await super.sort(files)).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    // More workers than cores, because end-to-end tests spend much of their time waiting for subprocesses.
    maxWorkers: availableParallelism() + 2,
    sequence: { sequencer: SlowFirstSequencer },
    testTimeout: 180_000,
    hookTimeout: 180_000,
    projects: [
      { extends: true, test: { name: "unit", include: ["test/**/*.test.{js,ts}"], exclude: E2E_PATTERNS } },
      { extends: true, test: { name: "e2e", include: E2E_PATTERNS, globalSetup: "test/support/build.js" } },
    ],
  },
});
