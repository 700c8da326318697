import { truncateText } from "../../support/text.js";
import { buildPrompt, type PlannerPromptFunction } from "../planner.js";
import prompt from "../prompts/research.md?raw";

const RESEARCH_TOPICS = [
  "Structure: the stack, the layout, the conventions, and where each part of the document would go.",
  "What exists: which of the document's requirements the code already meets, wholly or partly, with the file that proves it.",
  "Checks and hot spots: how the project is built and tested, and which files many features must edit (routes, schemas, manifests).",
];

const MAX_FINDINGS_LENGTH = 20_000;

/** Runs one planner per research topic concurrently, and concatenates the findings. */
export async function researchCodebase(ask: PlannerPromptFunction, document: string): Promise<string> {
  const findings = await Promise.all(RESEARCH_TOPICS.map((angle) => ask(buildPrompt(prompt, { angle, document }))));
  return findings
    .map((text, index) => `${RESEARCH_TOPICS[index]}\n\n${truncateText(text.trim(), MAX_FINDINGS_LENGTH)}`)
    .join("\n\n");
}
