// The three wire formats: OpenAI chat completions (pi), OpenAI responses (Codex) and Anthropic messages (Claude Code).
const getText = (content) =>
  Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join("\n") : (content ?? "");
const listMessagesByRole = (messages, ...roles) =>
  messages.flatMap(({ role, content }) => (roles.includes(role) && getText(content)) || []);
const formatEvents = (list) => list.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

function refuseAsOpenAi({ error, resetsAt }) {
  const [status, type, message, code = type] = {
    rate: [429, "rate_limit_exceeded", "Slow down"],
    usage: [429, "usage_limit_reached", "The usage limit has been reached"],
    credit: [429, "insufficient_quota", "You exceeded your current quota"],
    login: [401, "invalid_request_error", "Bad key", "invalid_api_key"],
    context: [400, "invalid_request_error", "Your input exceeds the context window", "context_length_exceeded"],
    outage: [500, "server_error", "Something went wrong"],
    model: [404, "invalid_request_error", "The model `m` does not exist", "model_not_found"],
  }[error];
  return { status, error: { type, code, message, resets_at: resetsAt } };
}

const chat = {
  agent: "pi",
  path: "/chat/completions",
  read: ({ messages, tools = [] }) => ({
    system: listMessagesByRole(messages, "system", "developer").join("\n"),
    userMessages: listMessagesByRole(messages, "user"),
    results: messages.filter(({ role }) => role === "tool").map(({ content }) => getText(content)),
    tools: tools.map((tool) => tool.function.name),
  }),
  shell: (command) => ({ tool: "bash", args: { command } }),
  refuse: refuseAsOpenAi,
  answer({ text, tool, args }, id) {
    const call = {
      index: 0,
      id: `c${id}`,
      type: "function",
      function: { name: tool, arguments: JSON.stringify(args) },
    };
    const choice = tool
      ? { delta: { tool_calls: [call] }, finish_reason: "tool_calls" }
      : { delta: { content: text }, finish_reason: "stop" };
    const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 40 } };
    return `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], usage })}\n\ndata: [DONE]\n\n`;
  },
};

const responses = {
  agent: "codex",
  path: "/responses",
  read: ({ instructions, input, tools = [] }) => ({
    system: [instructions, ...listMessagesByRole(input, "developer")].join("\n"),
    userMessages: listMessagesByRole(input, "user").filter((text) => !text.startsWith("<environment_context>")),
    results: input.filter(({ type }) => type === "function_call_output").map(({ output }) => getText(output)),
    tools: tools.map((tool) => tool.name ?? tool.type),
  }),
  shell: (cmd) => ({ tool: "exec_command", args: { cmd, login: false, yield_time_ms: 30_000 } }),
  refuse: refuseAsOpenAi,
  answer({ text, tool, args }, id) {
    const item = tool
      ? { type: "function_call", call_id: `c${id}`, name: tool, arguments: JSON.stringify(args) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
    const usage = { input_tokens: 100, input_tokens_details: { cached_tokens: 40 }, output_tokens: 10 };
    return formatEvents([
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: `r${id}`, usage: { ...usage, total_tokens: 110 } } },
    ]);
  },
};

const messages = {
  agent: "claude",
  path: "/messages",
  read: ({ system, messages, tools = [] }) => ({
    system: getText(system),
    userMessages: listMessagesByRole(messages, "user"),
    results: messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === "tool_result")
      .map(({ content }) => getText(content)),
    tools: tools.map((tool) => tool.name),
  }),
  shell: (command) => ({ tool: "Bash", args: { command } }),
  refuse({ error, resetsAt }) {
    const [status, type, message] = {
      rate: [429, "rate_limit_error", "Slow down"],
      usage: [429, "rate_limit_error", "The usage limit has been reached"],
      credit: [400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API"],
      login: [401, "authentication_error", "invalid x-api-key"],
      context: [400, "invalid_request_error", "prompt is too long: 300000 tokens > 200000 maximum"],
      outage: [500, "api_error", "Something went wrong"],
      model: [404, "not_found_error", "model: m"],
    }[error];
    const headers = resetsAt && {
      "retry-after": Math.ceil(resetsAt - Date.now() / 1000),
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": resetsAt,
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    };
    return { status, headers, error: { type, message } };
  },
  answer({ text, tool, args }, id, model) {
    const [content_block, delta] = tool
      ? [
          { type: "tool_use", id: `c${id}`, name: tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(args) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ];
    const usage = { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 1 };
    return formatEvents([
      {
        type: "message_start",
        message: { id: `m${id}`, type: "message", role: "assistant", model, content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage: { output_tokens: 10 } },
      { type: "message_stop" },
    ]);
  },
};

export const MODEL_PROTOCOLS = [chat, responses, messages];
