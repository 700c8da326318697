import type { List, Paragraph, PhrasingContent, RootContent, Table } from "mdast";
import { gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import {
  countTasksByState,
  describeOutcome,
  getElapsedTime,
  listRequiredActions,
  type RequiredAction,
} from "../journal/selectors.js";
import { type Batch, countTokens, getTaskUsage, listTasks, type TaskRecord } from "../journal/state.js";
import { formatDollars, formatTokens, formatUsage } from "../support/amounts.js";
import { formatCount, formatDuration, stripControlCharacters, toSingleLine, truncateText } from "../support/text.js";
import { formatBranch } from "./landing.js";
import type { ReportData } from "./view-model.js";

type MarkdownReportData = Omit<ReportData, "graph">;

/** Builds an mdast tree, so that the serialiser escapes Markdown syntax in titles and reasons, table cells included. */
export function renderMarkdownReport(report: MarkdownReportData): string {
  const { project, batch, now } = report;
  const needs = listRequiredActions(batch);
  const notices = batch.notices.map((notice) => [createText(notice.id ? `${notice.id}: ${notice.text}` : notice.text)]);
  const children = [
    createHeading(1, `${project}: batch ${batch.id}`),
    createList(createSummary(report)),
    ...(needs.length > 0
      ? [createHeading(2, "Needs you"), ...needs.flatMap((need) => createActionSection(need, batch))]
      : []),
    createHeading(2, "Tasks"),
    createTable([
      ["Task", "Title", "State", "Result", "Reviews", "Time", "Cost"],
      ...listTasks(batch).map((task) => createTaskRow(task, batch, now)),
    ]),
    ...(notices.length > 0 ? [createHeading(2, "Notices"), createList(notices)] : []),
  ];
  return toMarkdown({ type: "root", children }, { bullet: "-", extensions: [gfmToMarkdown()] }).trimEnd();
}

function createSummary({ batch, critical, now }: MarkdownReportData): PhrasingContent[][] {
  const states = Object.entries(countTasksByState(batch)).flatMap(([state, count]) =>
    count > 0 ? `${count} ${state}` : [],
  );
  const integrated = batch.integrated ? `, integrated into ${batch.integrated.into}` : ", not integrated";
  const price = batch.spend.cost > 0 ? `${formatDollars(batch.spend.cost)}, ` : "";
  const started = `${new Date(batch.startedAt).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const label = (name: string): PhrasingContent => ({ type: "text", value: `${name}: ` });
  return [
    [createText(`State: ${batch.state}, with ${states.join(", ") || "no tasks"}`)],
    [label("Branch"), createCode(formatBranch(batch)), createText(integrated)],
    [label("Verify"), batch.verify === null ? createText("nothing verifies") : createCode(batch.verify)],
    [
      createText(
        `Time: ${formatDuration(now - batch.startedAt)} in ${formatCount(batch.lanes, "lane")}, from ${started}`,
      ),
    ],
    [createText(`Cost: ${price}${formatTokens(countTokens(batch.spend))}`)],
    ...(critical.length > 1 ? [[createText(`Critical path: ${critical.join(" → ")}`)]] : []),
  ];
}

function createActionSection({ id, reason, action }: RequiredAction, batch: Batch): RootContent[] {
  const task = id === undefined ? undefined : batch.tasks[id];
  const output = task?.verify?.result === "failed" ? task.verify.output?.trim() : undefined;
  const evidence = output && !reason.includes(output) ? `${reason}\n\n${output}` : reason;
  return [
    createHeading(3, task ? `${task.id} ${task.title} (${task.state})` : "The batch"),
    { type: "code", lang: "text", value: stripControlCharacters(evidence) },
    createParagraph([{ type: "text", value: "To resume: " }, createCode(action)]),
  ];
}

function createTaskRow(task: TaskRecord, batch: Batch, now: number): string[] {
  const approved = task.reviews.filter(({ verdict }) => verdict === "APPROVE").length;
  const reviews = task.reviews.length > 0 ? `${approved} of ${task.reviews.length} approved` : "";
  const time = task.spans.length > 0 ? formatDuration(getElapsedTime(task, now)) : "";
  return [
    task.id,
    task.title,
    task.state,
    truncateText(describeOutcome(task, batch), 60),
    reviews,
    time,
    formatUsage(getTaskUsage(task)),
  ];
}

const createText = (value: string): PhrasingContent => ({ type: "text", value: toSingleLine(value) });
const createCode = (value: string): PhrasingContent => ({ type: "inlineCode", value: toSingleLine(value) });
const createParagraph = (children: PhrasingContent[]): Paragraph => ({ type: "paragraph", children });
const createHeading = (depth: 1 | 2 | 3, title: string): RootContent => ({
  type: "heading",
  depth,
  children: [createText(title)],
});

const createList = (items: PhrasingContent[][]): List => ({
  type: "list",
  spread: false,
  children: items.map((item) => ({ type: "listItem", children: [createParagraph(item)] })),
});

const createTable = (rows: string[][]): Table => ({
  type: "table",
  children: rows.map((cells) => ({
    type: "tableRow",
    children: cells.map((cell) => ({ type: "tableCell", children: [createText(cell)] })),
  })),
});
