import { readFileSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { readSelectedBatch } from "../../../batch/select-batch.js";
import { openRepo } from "../../../git/repo.js";
import { isProgressing } from "../../../journal/selectors.js";
import { getCriticalPath } from "../../../reports/critical-path.js";
import { renderMarkdownReport } from "../../../reports/markdown.js";
import type { ReportData } from "../../../reports/view-model.js";
import { getErrorMessage, InputError } from "../../../support/errors.js";
import { getPackagePath } from "../../../support/package.js";
import type { CommandContext, CommandReply } from "../../command.js";

interface Args {
  batch?: string;
  format?: "markdown" | "md" | "html";
  out?: string;
}

export interface ReportResult {
  batch: string;
  format: "markdown" | "html";
  report: string;
  file?: string;
}

export async function handleReportCommand(args: Args, context: CommandContext): Promise<CommandReply<ReportResult>> {
  const repo = await openRepo(context.cwd, context.env);
  const { batch } = readSelectedBatch(repo, args.batch);
  const format = (args.format ? args.format === "html" : /\.html?$/i.test(args.out ?? "")) ? "html" : "markdown";
  const now = isProgressing(batch) ? Date.now() : batch.updatedAt;
  const reportData = { project: basename(repo.root), batch, critical: getCriticalPath(batch), now };
  const text = format === "html" ? await renderHtmlReport(reportData) : renderMarkdownReport(reportData);
  const data: ReportResult = { batch: batch.id, format, report: text };
  if (args.out === undefined) return { data, text };
  const file = resolve(context.cwd, args.out);
  try {
    writeFileSync(file, `${text}\n`);
  } catch (error) {
    throw new InputError(
      `Cannot write ${args.out}: ${getErrorMessage(error)}\n  Give --out a file in a folder that exists.`,
    );
  }
  return { data: { ...data, file }, text: `Wrote the report of batch ${batch.id} to ${args.out}` };
}

/** Renders with the dashboard's components. Commands may not import a frontend, so this loads its built bundle. */
async function renderHtmlReport(reportData: Omit<ReportData, "graph">): Promise<string> {
  const { layoutGraph } = await import("../../../reports/graph.js");
  const { renderReport } = await import(pathToFileURL(getPackagePath("dist", "report.js")).href);
  const css = readFileSync(getPackagePath("dist", "page", "style.css"), "utf8");
  return renderReport({ ...reportData, graph: layoutGraph(reportData.batch) } satisfies ReportData, css);
}
