import { availableParallelism, loadavg } from "node:os";

export const createRange = (length) => Array.from({ length }, (_item, index) => index);

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function computeMedian(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const formatInteger = (value) => Math.round(value).toLocaleString("en");

export const formatRatio = (ratio, digits = 2) => `${ratio.toFixed(digits)}x`;

/** A Markdown table, whose first row is its heading. */
export const formatTable = ([heading, ...rows]) =>
  [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** Call it before measuring, so that the load average excludes the benchmark. */
export const describeMachine = () => `${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)} at the start`;

export function parsePositiveInteger(name, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} takes a positive integer, not "${text}".`);
  return Number(text);
}
