import fs from "node:fs";
import { join } from "node:path";
import { createScratchRepository, NODE_EXECUTABLE } from "./environment.js";
import { getSandboxConfig } from "./programs.js";

/** A task as a planner would give it. */
export const createPlannedTask = (key, fields = {}) => ({
  key,
  title: `Build ${key}`,
  description: `Write ${key}.txt.`,
  phase: "Core",
  priority: "medium",
  complexity: 3,
  size: "S",
  fileScope: [`${key}.txt`],
  steps: [`Write ${key}.txt`],
  criteria: [`${key}.txt exists`],
  dependsOn: [],
  covers: [],
  ...fields,
});

export const createRequirement = (id, builtIn = "") => ({ id, text: `Requirement ${id}`, builtIn });

export const createPlan = (tasks, more = {}) => ({
  title: "Shop",
  requirements: [createRequirement("R1")],
  tasks,
  ...more,
});

/** The first heading of a planner's prompt, which identifies the request. */
export const getPromptHeading = (prompt) => /^# (.+)$/m.exec(prompt)?.[1];

const toText = (answer) => (typeof answer === "string" ? answer : JSON.stringify(answer));

/** A planner function that gives these answers in order, and keeps its prompts. */
export function createMockPlanner(...answers) {
  const ask = async (prompt) => toText(answers[Math.min(ask.prompts.push(prompt), answers.length) - 1]);
  ask.prompts = [];
  return ask;
}

const PROGRAM = `
const fs = require("node:fs");
const prompt = fs.readFileSync(0, "utf8");
const [answers, log] = process.argv.slice(2);
fs.appendFileSync(log, JSON.stringify(prompt) + "\\n");
const found = Object.entries(JSON.parse(fs.readFileSync(answers, "utf8"))).find(([topic]) => prompt.includes("# " + topic));
if (!found) process.exit(1);
console.log(found[1]);
`;

/** A repository whose planner is a command. `answers` maps the heading of a prompt to the answer; others fail. */
export function createPlannerRepository(files, answers = {}, config = {}) {
  const repo = createScratchRepository(files, { commit: false });
  const [program, answersFile, log] = ["planner.cjs", "answers.json", "prompts.jsonl"].map((name) =>
    join(repo.dir, name),
  );
  fs.writeFileSync(program, PROGRAM);
  fs.writeFileSync(log, "");
  repo.answer = (next) => {
    const texts = Object.entries(next).map(([topic, answer]) => [topic, toText(answer)]);
    fs.writeFileSync(answersFile, JSON.stringify(Object.fromEntries(texts)));
  };
  repo.listPrompts = () => fs.readFileSync(log, "utf8").split("\n").filter(Boolean).map(JSON.parse);
  repo.answer(answers);
  const planner = { agent: { command: [NODE_EXECUTABLE, program, answersFile, log] } };
  repo.commit(
    { "orch.config.json": JSON.stringify({ ...getSandboxConfig(), ...config, roles: { ...config.roles, planner } }) },
    "Start",
  );
  return repo;
}
