import { CONFLICT_MARKER } from "./in-memory-git.js";

/** Verify fails for a commit in which any file has this content, or a conflict marker. */
export const BROKEN = "broken";
const SHARED_PATH = "shared";

export const passesVerify = (files) =>
  Object.values(files).every((content) => content !== BROKEN && content !== CONFLICT_MARKER);

/**
 * Lanes whose workers follow `specs[id].iterations`, the last of which repeats. A worker writes the file `<id>`, and
 * also one shared file if `editsSharedFile` is set. `calls` logs each call.
 */
export function createInMemoryLanes({ git, specs, yieldToScheduler }) {
  const calls = [];
  const passedCommits = new Set();
  const acquiredLanes = new Set();
  const usage = { peakLaneCount: 0 };

  /** Resolves to whether the call was aborted. An abort may also arrive after the call's last check of its signal. */
  async function runAbortableCall(label, signal) {
    await yieldToScheduler(label);
    const isAborted = signal.aborted;
    await yieldToScheduler(`${label} exit`);
    return isAborted;
  }

  /** @returns {import("../../src/engine/lane.ts").Lane} */
  const createLane = (number) => ({
    number,
    async work(request, channel) {
      const { id } = request.task;
      const { iterations, editsSharedFile } = specs[id];
      const callCount = calls.filter((call) => call.id === id && call.behavior).length;
      const previous = request.from;
      channel.emit({ type: "task.phase", phase: "work" });
      const messageCount = channel.getControlState().messages.length;
      if (messageCount > 0) channel.emit({ type: "task.heard", count: messageCount });
      if (await runAbortableCall(`work ${id}`, channel.signal)) return { kind: "stopped", work: previous };

      const files = { ...git.getCommit(previous.commit).files };
      const isComplete = id in files && !request.feedback && !request.note;
      const behavior = isComplete ? undefined : iterations[Math.min(callCount, iterations.length - 1)];
      calls.push({ id, behavior, baseFiles: git.getCommit(previous.base).files });
      if (behavior === "throw") throw new Error("injected lane error");
      if (behavior === "rate-limit")
        return { kind: "infrastructure", failure: { cause: "limit", message: "injected rate limit" }, work: previous };
      if (behavior === "progress" || behavior === "no-progress")
        return { kind: "unfinished", progressed: behavior === "progress", note: "no claim", work: previous };
      if (behavior === "review-rejection")
        return { kind: "rework", gate: "review", feedback: "open findings", work: previous };

      if (behavior) files[id] = behavior === "broken" ? BROKEN : "correct";
      if (behavior && editsSharedFile) files[SHARED_PATH] = id;
      /** @type {import("../../src/git/checkpoint.ts").Checkpoint} */
      const checkpoint = { commit: git.createCommit(files), base: previous.base };
      git.workRefs.set(request.ref, checkpoint);
      channel.emit({ type: "task.checkpoint", ...checkpoint });
      return { kind: "claimed", commit: checkpoint.commit, approvedRemovals: [], ignoredPaths: [], work: checkpoint };
    },
    async verify(request, channel) {
      if (await runAbortableCall(`verify ${request.label}`, channel.signal)) return { kind: "stopped" };
      const isPassing = passesVerify(git.getCommit(request.commit).files);
      if (isPassing) passedCommits.add(request.commit);
      return { kind: "verified", verify: { result: isPassing ? "passed" : "failed", milliseconds: 0 } };
    },
    async resolve(request, channel) {
      const { id } = request.task;
      if (await runAbortableCall(`resolve ${id}`, channel.signal)) return { kind: "stopped" };
      if (!specs[id].resolvesConflicts) return { kind: "unresolved", reason: "injected merge failure" };
      const files = { ...git.getCommit(request.merge.commit).files, [SHARED_PATH]: id };
      return { kind: "resolved", commit: git.createCommit(files) };
    },
  });

  /** @type {import("../../src/engine/lane.ts").Lanes} */
  const lanes = {
    // Unlimited, so that only the dispatcher can enforce the lane count.
    async acquire(task, channel) {
      await yieldToScheduler(`acquire ${task.id}`);
      if (channel.signal.aborted) return undefined;
      const lane = createLane(acquiredLanes.size + 1);
      acquiredLanes.add(lane);
      usage.peakLaneCount = Math.max(usage.peakLaneCount, acquiredLanes.size);
      return lane;
    },
    release: (lane) => void acquiredLanes.delete(lane),
    close: async () => {},
  };
  return { lanes, calls, passedCommits, acquiredLanes, usage };
}
