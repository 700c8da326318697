import type { Document } from "yaml";
import * as z from "zod";
import { getErrorMessage, InputError, type Problem } from "../../support/errors.js";
import { lineSchema, optionalLineSchema } from "../field-schemas.js";
import { createFileError } from "../files.js";
import { parseYaml } from "../yaml.js";

export const TOOLS_FILE = "ai-docs/tools.yaml";

/** In the order in which a brief lists them. */
export const TOOL_KINDS = [
  "agents",
  "commands",
  "skills",
  "agent_teams",
  "scripts",
  "mcps",
  "clis",
  "hooks",
  "other",
] as const;
export type ToolKind = (typeof TOOL_KINDS)[number];

const requiredSchema = z.custom((value) => value != null, "is missing").pipe(lineSchema);
/** Accepts a YAML list or a comma-separated string. */
const wordListSchema = z.preprocess(
  (value) => (typeof value === "string" ? value.split(",").filter((word) => word.trim()) : (value ?? [])),
  z.array(lineSchema),
);

const entrySchema = z.object({
  id: requiredSchema,
  name: requiredSchema,
  purpose: requiredSchema,
  use_when: requiredSchema,
  how_to_invoke: requiredSchema,
  path: optionalLineSchema,
  binary: optionalLineSchema,
  server: optionalLineSchema,
  prefix: optionalLineSchema,
  notes: optionalLineSchema,
  tags: wordListSchema,
  requires: wordListSchema,
});

const catalogSchema = z.object({
  tools: z.partialRecord(z.enum(TOOL_KINDS), z.array(entrySchema).nullish()).nullable(),
});

export type CatalogTool = z.infer<typeof entrySchema> & { kind: ToolKind };

export interface ToolCatalog {
  tools: CatalogTool[];
  /** The file as written, comments included. */
  document: Document;
}

const EXAMPLE = `Under "tools:" come ${TOOL_KINDS.join(", ")}; each is a list of entries with id, name, purpose, use_when and how_to_invoke.`;

export function parseCatalog(text: string): ToolCatalog {
  const { document, error, getLine: getLineNumber } = parseYaml(TOOLS_FILE, text);
  if (error) throw createFileError(TOOLS_FILE, error.line, `The YAML is broken: ${error.message}`);
  const parsed = catalogSchema.safeParse(readContent(document) ?? { tools: null });
  if (parsed.success) {
    const tools = TOOL_KINDS.flatMap((kind) => parsed.data.tools?.[kind]?.map((tool) => ({ ...tool, kind })) ?? []);
    return { tools, document };
  }
  throw new InputError(
    parsed.error.issues.slice(0, 10).map((issue): Problem => {
      const path = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
      const message = `${path.join(".") || "The file"}: ${issue.message}.`;
      return { file: TOOLS_FILE, line: getLineNumber(path), message, remedy: EXAMPLE, severity: "error" };
    }),
  );
}

function readContent(document: Document): unknown {
  try {
    return document.toJS();
  } catch (error) {
    throw createFileError(TOOLS_FILE, 1, `The YAML is broken: ${getErrorMessage(error)}`);
  }
}
