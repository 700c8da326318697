// The scripted model, on loopback. It infers the role from the prompt, and delays only a reviewer's replies.
import { once } from "node:events";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "shell-quote";
import { MODEL_PROTOCOLS } from "../../test/support/model-protocols.js";

const protocol = MODEL_PROTOCOLS.find(({ agent }) => agent === "pi");
const FINDING = "Run rework.sh.";
const TASK_PROMPT = /[^\s"'`(<]+\/PROMPT\.md/;

/** `calls` gains { role, bytes } with each request. */
export async function startModel(tasks) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const bytes = await request.toArray().then(Buffer.concat, () => undefined);
    if (!bytes) return;
    const body = JSON.parse(bytes);
    const { role, replies, seconds } = selectReplies(protocol.read(body), tasks);
    const id = calls.push({ role, bytes: bytes.length });
    const turn = body.messages.toReversed().findIndex((message) => message.role === "user") >> 1;
    if (seconds) await sleep(seconds * 1000);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(protocol.answer(replies[turn] ?? { text: "done" }, id));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, calls, close: () => server.close().closeAllConnections() };
}

function selectReplies({ system, userMessages }, tasks) {
  const last = userMessages.at(-1);
  if (system.includes("You are a reviewer in Orchard")) return createReviewReply(last, tasks);
  if (last.includes("# Merge Request")) return { role: "merge", replies: [protocol.shell(createMergeCommand(last))] };
  const path = (last.includes(FINDING) ? userMessages[0] : last).match(TASK_PROMPT)?.[0];
  if (!path) return { role: "other", replies: [] };
  const script = `${dirname(path)}/${last.includes(FINDING) ? "rework" : "work"}.sh`;
  return { role: "worker", replies: [{ tool: "read", args: { path } }, protocol.shell(quote(["sh", script]))] };
}

function createReviewReply(prompt, tasks) {
  const { id, review, rework } = tasks.find((task) => prompt.match(TASK_PROMPT)[0].includes(task.id));
  const needsRework = rework && prompt.includes(`+${id} done`) && !prompt.includes("+fixed");
  const text = needsRework ? `${FINDING}\nVerdict: REVISE` : "Verdict: APPROVE";
  return { role: "review", seconds: review, replies: [{ text }] };
}

/** Taskplane has an agent merge each lane and write a result file. This does both in one command. */
function createMergeCommand(request) {
  const readSection = (title) => request.match(new RegExp(`^## ${title}\\n+(.+)`, "m"))[1];
  const result = JSON.stringify({
    status: "SUCCESS",
    source_branch: readSection("Source Branch"),
    target_branch: readSection("Target Branch"),
    merge_commit: "%s",
    conflicts: [],
    verification: { ran: false, passed: true, output: "" },
  });
  const merge = quote(["git", "merge", "--no-ff", "-m", readSection("Merge Message"), readSection("Source Branch")]);
  const file = request.match(/^result_file: (.+)$/m)[1];
  return `${merge} && printf '${result}' "$(git rev-parse HEAD)" > ${quote([file])}`;
}
