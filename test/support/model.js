import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { MODEL_PROTOCOLS } from "./model-protocols.js";

/** What a script may answer. Every reply costs 60 input, 40 cached and 10 output tokens. */
export const createTextReply = (text) => ({ text });
export const createShellReply = (command) => ({ shell: command });
export const createToolReply = (name, args = {}) => ({ tool: name, args });
/** `error` is one of rate, usage, credit, login, context, outage and model. `resetsAt` is in epoch seconds. */
export const createErrorReply = (error, resetsAt) => ({ error, resetsAt });

/** A script that gives these replies in order within each conversation, and then says "done". */
export const createReplySequence =
  (...replies) =>
  ({ turn }) =>
    replies[turn] ?? createTextReply("done");

export const getRole = ({ system }) => /You are (?:a|the) (worker|reviewer) in Orchard/.exec(system)?.[1] ?? "other";

/** A worker's reply that runs `command`, ticks every box and claims the task. `$DIR` is the task's directory. */
export const createCompletionReply = (command, { prompt }) =>
  createShellReply(
    `DIR='${/(\S+)\/PROMPT\.md/.exec(prompt)[1]}'; ${command} && perl -pi -e 's/- \\[ \\]/- [x]/' "$DIR/STATUS.md" && touch "$DIR/.DONE"`,
  );

/** A script in which workers finish with `command`, reviewers approve and anyone else says "Noted." */
export const createSuccessScript = (command) => (request) => {
  if (getRole(request) === "worker")
    return request.turn === 0 ? createCompletionReply(command, request) : createTextReply("done");
  return createTextReply(getRole(request) === "reviewer" ? "Verdict: APPROVE" : "Noted.");
};

/**
 * A model on loopback that pi, Codex and Claude Code can all talk to. It closes when the test ends.
 *
 * `script(request)` returns a reply, or a promise of one; nothing means "done". A request holds `agent` (pi, codex or
 * claude), `model`, `system` (the system prompt), `prompt` (all user messages), `last` (the user's last message),
 * `results` (of tool calls), `turn` (how many those are), `tools` (names) and `body`. `requests` keeps them all.
 */
export async function startMockModel(script = createReplySequence()) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const protocol = MODEL_PROTOCOLS.find(({ path }) => new URL(incoming.url, "http://model").pathname.endsWith(path));
    const bytes = await incoming.toArray().catch(() => undefined);
    if (!protocol || !bytes) return response.writeHead(404).end("{}");
    const body = JSON.parse(Buffer.concat(bytes));
    const { userMessages, ...read } = protocol.read(body);
    const request = { agent: protocol.agent, model: body.model, ...read, body };
    Object.assign(request, { prompt: userMessages.join("\n"), last: userMessages.at(-1), turn: read.results.length });
    const id = requests.push(request);
    const reply = (await script(request)) ?? createTextReply("done");
    if (reply.error) {
      const { status, headers, error } = protocol.refuse(reply);
      response.writeHead(status, { "content-type": "application/json", ...headers });
      return response.end(JSON.stringify({ type: "error", error }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(protocol.answer(reply.shell ? protocol.shell(reply.shell) : reply, id, body.model));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
