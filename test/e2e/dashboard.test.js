// Chromium watches real batches, and uses every action of the page.
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import {
  clickButton,
  getRegion,
  openTab,
  openTask,
  startDashboard,
  useBrowser,
  waitForText,
} from "../support/dashboard.js";

const open = useBrowser();
const openDashboard = async (repo) => open((await startDashboard(repo)).link);
const waitForHeading = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();
const getDialog = (page) => page.locator("dialog.sheet");
const getActionItem = (page, id) => getRegion(page, "Needs you").getByRole("listitem").filter({ hasText: id });

/** Presses a button, and then the one in the form that it opens. */
async function confirm(page, scope, button, again = button) {
  await clickButton(scope, button);
  await clickButton(getDialog(page), again);
}

test("a batch is started, watched, steered and integrated from the page", async () => {
  const work = `await tick; tick; await claim
    if [ $N = 1 ]; then echo 'const answer = 42;' > answer.js; echo 'Stopping for **breath**.'; else finish; fi`;
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1", { work, steps: 2, level: 2 }),
      createTaskFiles("A-2", { needs: ["A-1"] }),
      createTaskFiles("A-3"),
    ],
    verify: "echo all-green",
    reviewer: "echo 'It reads well.'; echo 'Verdict: APPROVE'",
  });
  repo.write({ "README.md": "Modified\n" });
  const page = await openDashboard(repo);
  await waitForText(page, "The backlog has 3 open tasks.");
  await clickButton(page, "Start a batch");
  await getDialog(page).getByLabel("A-3").uncheck();
  await clickButton(getDialog(page), "Run 2 tasks");
  await waitForText(getDialog(page), "Start anyway?");
  await clickButton(getDialog(page), "Yes");
  await waitForText(getRegion(page, "Lanes"), "0/2");
  await waitForText(getRegion(page, "Summary"), "Time left");

  const panel = await openTask(page, "A-1");
  await panel.getByRole("checkbox").first().waitFor();
  expect(await panel.getByRole("checkbox", { checked: true }).count()).toBe(0);
  repo.createMarker("tick");
  await panel.getByRole("checkbox", { checked: true }).waitFor();

  await openTab(panel, "Transcript");
  await clickButton(panel, "Message");
  await getDialog(page).getByLabel("Message").fill("Mind the <gap>");
  await clickButton(getDialog(page), "Send");
  await waitForText(page, "A-1's worker");
  repo.createMarker("claim");
  await waitForText(panel, "Stopping for breath.");
  await panel.locator("header").getByText("Done", { exact: true }).waitFor();
  expect(repo.listPrompts("worker", "A-1")[1]).toContain("Mind the <gap>");

  const tabs = {
    Prompt: "The mission of A-1.",
    Reviews: "It reads well.",
    Verify: /^all-green$/m,
    Changes: "Merged without",
  };
  for (const [tab, text] of Object.entries(tabs)) {
    await openTab(panel, tab);
    await waitForText(panel.locator(".scroller"), text);
  }
  expect(await panel.locator(".line.add .hljs-keyword").first().innerText()).toBe("const");
  await clickButton(panel, "Close");

  await waitForHeading(page, "Ready to integrate");
  await confirm(page, page, "Integrate");
  await waitForHeading(page, "Integrated into main");
  expect(["answer.js", "A-2.txt", "A-3.txt"].map(repo.has)).toEqual([true, true, false]);
});

test("each item that needs user action is resolved by its button", async () => {
  const blocks = (question) => `echo '${question}' > "$ORCH_TASK_DIR/.BLOCKED"`;
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("ASK-1", {
        work: `if grep -q 'Use blue' "$PROMPT"; then echo blue > colour; finish; else ${blocks("Which colour?")}; fi`,
      }),
      createTaskFiles("RED-1", { work: "echo $N > broken; finish" }),
      createTaskFiles("TRY-1", {
        work: `if [ $N = 1 ]; then ${blocks("No network.")}; else echo ok > tried; finish; fi`,
      }),
      createTaskFiles("OFF-1", { work: blocks("Not needed?") }),
    ],
    verify: "test ! -e broken",
  });
  await repo.run("all");
  const page = await openDashboard(repo);
  await waitForHeading(page, "4 tasks need you");

  await confirm(page, getActionItem(page, "OFF-1"), "Skip");
  await waitForHeading(page, "3 tasks need you");
  await clickButton(getActionItem(page, "TRY-1"), "Retry");
  await waitForText(page, "1 of 4 landed");
  await clickButton(getActionItem(page, "ASK-1"), "Answer");
  await waitForText(getDialog(page), "Which colour?");
  await getDialog(page).getByLabel("Message").fill("Use blue");
  await page.keyboard.press("Control+Enter");
  await waitForText(page, "2 of 4 landed");
  await confirm(page, getActionItem(page, "RED-1"), "Accept");
  await waitForHeading(page, "Ready to integrate");
  await waitForText(getRegion(page, "Tasks"), "accepted by the user");
  expect((await repo.getStatus()).getTaskStates()).toEqual({
    "ASK-1": "done",
    "RED-1": "done",
    "TRY-1": "done",
    "OFF-1": "skipped",
  });
});

test("a batch is paused, resumed, killed, resumed and aborted, and the page shows each state", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1", { work: "mark one; await go; echo 1 > one; finish" }),
      createTaskFiles("A-2", { needs: ["A-1"], work: "mark two-$N; await never" }),
    ],
  });
  const page = await openDashboard(repo);
  await repo.run("all", "--detach");
  await repo.waitForMarker("one");
  const summary = getRegion(page, "Summary");

  await clickButton(summary, "Pause");
  await waitForHeading(page, "The batch is paused");
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).state).toBe("paused");
  await clickButton(summary, "Resume");
  await repo.waitForMarker("two-1");
  await waitForHeading(page, "Nothing needs you");

  process.kill(repo.getBatchPid(), "SIGKILL");
  await waitForHeading(page, "The batch was interrupted");
  await clickButton(getRegion(page, "Needs you"), "Resume");
  await repo.waitForMarker("two-2");

  await clickButton(summary, "Abort");
  await getDialog(page).getByLabel("Stop them at once").check();
  await clickButton(getDialog(page), "Abort");
  await waitForHeading(page, "The batch was aborted");
  expect((await repo.getStatus()).state).toBe("aborted");

  repo.git("switch", "-qc", "elsewhere");
  await confirm(page, summary, "Integrate");
  await waitForText(getDialog(page), "Your checkout is as it was.");
});
