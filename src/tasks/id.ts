/** `WEB-007`, `E2E-12`, `API-AUTH-3`, `TP-037A`. Match it case-insensitively. */
export const ID_PATTERN = "[A-Z][A-Z0-9]{0,29}(?:-[A-Z][A-Z0-9]{0,29}){0,3}-\\d{1,9}[A-Z]?(?![A-Z0-9])";

const LEADING_ID = new RegExp(`^${ID_PATTERN}`, "i");

/** Returns the ID at the start of `text`, in upper case. */
export const parseLeadingId = (text: string): string | undefined => LEADING_ID.exec(text)?.[0].toUpperCase();

export function splitId(id: string): { prefix: string; digits: string } {
  const dash = id.lastIndexOf("-");
  return { prefix: id.slice(0, Math.max(dash, 0)), digits: /^\d*/.exec(id.slice(dash + 1))?.[0] ?? "" };
}

export const joinId = (prefix: string, number: number, width: number): string =>
  `${prefix}-${String(number).padStart(width, "0")}`;

/** An ID of any other shape, such as `probe` or `0.1.3`. */
export const FREE_ID_PATTERN = "[A-Za-z0-9][\\w.-]{0,99}";

/** Formats `id` for a PROMPT.md. A free-form ID needs a code span to distinguish it from an ordinary word. */
export const formatId = (id: string): string => (parseLeadingId(id) === id ? id : `\`${id}\``);
