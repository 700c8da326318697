import { describe, expect, test } from "vitest";
import { installAgent } from "../support/agents.js";
import { createScratchRepository } from "../support/environment.js";
import { createErrorReply, createSuccessScript, createTextReply, getRole, startMockModel } from "../support/model.js";
import { getSandboxConfig } from "../support/programs.js";
import { createTaskFolders } from "../support/tasks.js";

const works = createSuccessScript("echo work >> out.txt");

async function createProject(agent, level, script) {
  const model = await startMockModel(script);
  const files = {
    ...createTaskFolders({ "T-1": { header: `## Review Level: ${level}` } }),
    "orch.config.json": JSON.stringify({ agent, verify: "test -s out.txt", ...getSandboxConfig() }),
  };
  return installAgent(agent, createScratchRepository(files), model);
}

describe.each(["pi", "codex", "claude"])("the real %s", (agent) => {
  test("does a task, reviews it, and reworks it on its own findings", async () => {
    const repo = await createProject(agent, 2, (request) => {
      const { prompt, last, results } = request;
      if (getRole(request) === "reviewer") {
        const lacking = prompt.includes("+work") && !prompt.includes("+fixed");
        return createTextReply(lacking ? "out.txt lacks a second line.\nVerdict: REVISE" : "Verdict: APPROVE");
      }
      if (!last.includes("lacks a second line")) return works(request);
      const fixed = results.some((result) => result.includes("fixed"));
      return createSuccessScript("echo fixed | tee -a out.txt")({ ...request, turn: fixed ? 1 : 0 });
    });
    const { branch, tasks } = await repo.json("run", "all");
    expect(tasks).toMatchObject([{ state: "done", verify: { result: "passed" } }]);
    expect(repo.git("show", `${branch}:out.txt`)).toMatch(/^work\nfixed/);
    expect(tasks[0].reviews.map(({ verdict }) => verdict).join()).toMatch(/REVISE.*APPROVE$/);
    expect([tasks[0].spend.worker.output > 0, tasks[0].spend.reviewer.output > 0]).toEqual([true, true]);
  });

  test("pauses on an expired login, then retries after a 429, and neither costs an attempt", async () => {
    let [loggedIn, limited] = [false, false];
    const repo = await createProject(agent, 0, (request) => {
      if (!loggedIn) return createErrorReply("login");
      if (limited) return works(request);
      limited = true;
      return createErrorReply("rate");
    });
    expect(await repo.json("run", "all")).toMatchObject({
      state: "paused",
      pause: { cause: "login", reason: expect.stringContaining("login") },
      tasks: [{ state: "waiting" }],
    });

    loggedIn = true;
    const resumed = await repo.orch("resume");
    expect(resumed.all).toContain("usage limit");
    expect(await repo.json("status")).toMatchObject({
      state: "finished",
      tasks: [{ state: "done", attempt: 1, unfinished: 0 }],
    });
  });
});
