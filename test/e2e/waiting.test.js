import { expect, test } from "vitest";
import { installPi } from "../support/agents.js";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { waitUntil } from "../support/environment.js";
import { createErrorReply, createSuccessScript, startMockModel } from "../support/model.js";

test("lanes that hit the same rate limit cause one pause", async () => {
  let requestCount = 0;
  const model = await startMockModel(async (request) => {
    if (++requestCount > 2) return createSuccessScript('touch "$(basename $DIR)"')(request);
    await waitUntil(() => requestCount >= 2);
    return createErrorReply("rate");
  });
  const batch = await installPi(
    createTestRepository({ tasks: [createTaskFiles("A-1"), createTaskFiles("B-1")], config: { agent: "pi" } }),
    model,
  ).run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": "done", "B-1": "done" });
  expect(batch.all.match(/^Waiting until/gm)).toHaveLength(1);
});
