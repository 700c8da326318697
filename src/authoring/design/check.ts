import * as z from "zod";
import type { Problem } from "../../support/errors.js";
import { promptForJson } from "../answer.js";
import { lineSchema, optionalLineSchema } from "../field-schemas.js";
import { buildPrompt, type PlannerPromptFunction } from "../planner.js";
import prompt from "../prompts/design-check.md?raw";
import { runDesignCliOnText } from "./cli.js";

/** Returns the hex values of the color tokens, by name. */
export async function readColorTokens(design: string): Promise<Record<string, string>> {
  return JSON.parse(await runDesignCliOnText(design, "export", "--format", "json-tailwind")).theme.extend.colors ?? {};
}

/** Matches a hex color after a property's colon, in quotes or in brackets. Excludes anchors, entities and selectors. */
const HEX_VALUE =
  /(?<=:[^;{}]{0,80}|["'`[])(?<![\w&/]|(?:href|to)=\{?["'`]|url\(["']?|(?:\$|querySelector(?:All)?)\(["'`])#(?:[\da-f]{8}|[\da-f]{6}|[\da-f]{3,4})(?![\w-]|\s*\{)/gi;
const COMMENT = /^\s*(?:\/\/|\/\*|\*\s|<!--)/;

function parseRgb(hex: string): number[] {
  const digits = hex.length <= 5 ? hex.slice(1).replace(/./g, "$&$&") : hex.slice(1);
  return [0, 2, 4].map((offset) => Number.parseInt(digits.slice(offset, offset + 2), 16));
}

const getColorDistance = (a: string, b: string): number =>
  Math.hypot(...parseRgb(a).map((value, index) => value - (parseRgb(b)[index] ?? 0)));

/** Reports the hex colors in `text` that match none of `colors`, ignoring alpha. */
export function findUnknownColors(file: string, text: string, colors: Record<string, string>): Problem[] {
  const tokens = Object.entries(colors);
  return text.split("\n").flatMap((content, index) =>
    (COMMENT.test(content) ? [] : (content.match(HEX_VALUE) ?? [])).flatMap((hex): Problem | [] => {
      const [nearest] = tokens.toSorted(([, a], [, b]) => getColorDistance(hex, a) - getColorDistance(hex, b));
      if (!nearest || getColorDistance(hex, nearest[1]) === 0) return [];
      const remedy = `The nearest token is ${nearest[0]} (${nearest[1]}).`;
      return { file, line: index + 1, message: `${hex} is not a colour of the design.`, remedy, severity: "error" };
    }),
  );
}

const auditSchema = z.object({
  findings: z.array(
    z.object({
      file: lineSchema,
      line: z.coerce.number().int().min(1).catch(1),
      message: lineSchema,
      remedy: optionalLineSchema,
    }),
  ),
});

/** Asks the planner to check typography, spacing, shapes and components in `files`. */
export async function auditDesign(
  ask: PlannerPromptFunction,
  design: string,
  files: readonly string[],
): Promise<Problem[]> {
  const { findings } = await promptForJson(ask, buildPrompt(prompt, { design, files }), auditSchema);
  return findings.map((finding) => ({ ...finding, severity: "error" }));
}
