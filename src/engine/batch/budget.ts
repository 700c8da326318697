import type { UsageTotals } from "../../journal/events.js";
import { countTokens } from "../../journal/state.js";
import type { Budget } from "../settings.js";

/** Formats `spend` against `budget`, or returns undefined if the budget has not been reached. */
export function describeBudgetOverrun(spend: UsageTotals, budget: Budget | undefined): string | undefined {
  if (!budget) return undefined;
  const spent = budget.unit === "dollars" ? spend.cost : countTokens(spend);
  const formatAmount = (amount: number): string =>
    budget.unit === "dollars" ? `$${Number(amount.toPrecision(4))}` : `${amount} tokens`;
  return spent >= budget.amount ? `${formatAmount(spent)} of ${formatAmount(budget.amount)}` : undefined;
}
