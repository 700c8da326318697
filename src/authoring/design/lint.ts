import type { Problem } from "../../support/errors.js";
import { parseFrontMatter } from "../yaml.js";
import { runDesignCliOnText } from "./cli.js";

export const DESIGN_FILE = "DESIGN.md";

interface Finding {
  severity: "error" | "warning" | "info";
  message: string;
  path?: string;
  rule?: string;
}

/** The linter's errors and warnings, each at the line of its token. */
export async function lintDesign(file: string, text: string): Promise<Problem[]> {
  const frontMatter = parseFrontMatter(file, text);
  const { findings } = JSON.parse(await runDesignCliOnText(text, "lint")) as { findings: Finding[] };
  const [firstFinding] = findings;
  // For an unparsable file, the linter reports a single warning and exits with 0.
  if (findings.length === 1 && firstFinding?.severity === "warning" && !firstFinding.rule && !firstFinding.path) {
    const message = `No tokens can be read: ${firstFinding.message.split(/ at line \d|\n/)[0]}`;
    const remedy = 'The file starts with YAML between two --- lines, with colours in quotes: primary: "#14532d"';
    return [{ file, line: frontMatter.error?.line ?? 1, message, remedy, severity: "error" }];
  }
  return findings.flatMap(({ severity, message, path, rule }) => {
    if (severity === "info") return [];
    const line = frontMatter.getLine(path?.split(".") ?? []);
    return { file, line, message: `${path ? `${path}: ` : ""}${message}${rule ? ` (${rule})` : ""}`, severity };
  });
}
