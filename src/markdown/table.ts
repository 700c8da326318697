import { toSingleLine } from "../support/text.js";

type Cell = string | number;

/** One row of a GFM table. A cell's text is kept on one line, and its pipes are escaped. */
export const formatTableRow = (cells: readonly Cell[]): string =>
  `| ${cells.map((cell) => toSingleLine(String(cell)).replaceAll("|", "\\|")).join(" | ")} |`;

/** `getDashCount` gives each column's width in an unpadded delimiter row, for file formats that other tools define. */
export function formatTable(
  header: readonly string[],
  rows: readonly (readonly Cell[])[] = [],
  getDashCount?: (name: string) => number,
): string {
  const delimiterRow = getDashCount
    ? `|${header.map((name) => "-".repeat(getDashCount(name))).join("|")}|`
    : formatTableRow(header.map(() => "---"));
  return [formatTableRow(header), delimiterRow, ...rows.map(formatTableRow)].join("\n");
}
