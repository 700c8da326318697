/** A diagnostic about a file or argument that the user provided. */
export interface Problem {
  /** Relative to the repository, with forward slashes. Empty when the cause is an argument. */
  file: string;
  /** Counted from 1; 0 with an empty `file`. */
  line: number;
  message: string;
  remedy?: string;
  severity: "error" | "warning";
  /** The task it belongs to, so that an error in an unselected task does not block the batch. */
  task?: string;
}

/** Bad input: nothing was started or changed. Exit status 2. */
export class InputError extends Error {
  readonly problems: Problem[];

  constructor(cause: string | Problem[]) {
    super(typeof cause === "string" ? cause : cause.map(formatProblem).join("\n"));
    this.problems = typeof cause === "string" ? [{ file: "", line: 0, message: cause, severity: "error" }] : cause;
  }
}

export function formatProblem({ file, line, message, remedy, severity }: Problem): string {
  const location = file ? `${file}:${line}  ` : "";
  return `${location}${severity === "warning" ? "warning: " : ""}${message}${remedy ? `\n  ${remedy}` : ""}`;
}

export const isError = (problem: Problem): boolean => problem.severity === "error";

export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const getErrorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;
