export const formatDollars = (amount: number): string =>
  amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toFixed(2)}`;

let compactFormat: Intl.NumberFormat | undefined;

/** 950, 12K, 1.4M. */
export function formatCompactNumber(value: number): string {
  compactFormat ??= new Intl.NumberFormat("en", { notation: "compact" });
  return compactFormat.format(value);
}

export const formatTokens = (value: number): string => `${formatCompactNumber(value)} tokens`;

/** The price, or the tokens where an agent reports none. Empty when no model was used. */
export function formatUsage({
  input,
  cached,
  output,
  cost,
}: Record<"input" | "cached" | "output" | "cost", number>): string {
  const tokenCount = input + cached + output;
  return cost > 0 ? formatDollars(cost) : tokenCount > 0 ? formatTokens(tokenCount) : "";
}
