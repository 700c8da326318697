import type { ExitStatus } from "../process/start.js";
import type { AgentEvent, AgentResult } from "./agent.js";

/** The session operations that a driver may call while its program runs. */
export interface DriverIo {
  emit(event: AgentEvent): void;
  write(text: string): void;
  /** Writes `text`, and closes stdin. */
  close(text?: string): void;
  /** Sets the result of the run. The program then has a grace period to exit. */
  setResult(result: AgentResult): void;
  /** Terminates the program, and spawns `command` with `input` on stdin. */
  restart(command: string[], input: string): void;
}

/** The protocol adapter for one agent program and one session. */
export interface Driver {
  /** The name used in messages. */
  name: string;
  command: string[];
  /** Added to the session's environment. */
  env?: NodeJS.ProcessEnv;
  /** The program is slow to start and can wait for its prompt. */
  startsEarly?: boolean;
  /** Its output is plain text, with no tool call events. */
  isPlainText?: boolean;
  sendPrompt(prompt: string): void;
  steer(message: string): boolean;
  /** Clears the program's context so that it can accept another prompt. Resolves to true on success. */
  resetContext?(): Promise<boolean>;
  /** Receives chunks of complete lines of stdout. */
  read(text: string): void;
  /** The result if the program exited before `setResult` was called. `stderr` is the tail of that stream. */
  getExitResult(exit: ExitStatus, stderr: string): AgentResult;
}

export const describeExit = (name: string, { exitCode, signal }: ExitStatus, output: string): string =>
  `${name} ${signal ? `was ended by ${signal}` : `exited with status ${exitCode ?? "unknown"}`}` +
  (output.trim() ? `:\n${output.trim().slice(-3000)}` : ".");
