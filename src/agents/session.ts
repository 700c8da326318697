import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type ExitStatus, type ManagedProcess, spawnManagedProcess } from "../process/start.js";
import { getErrorMessage } from "../support/errors.js";
import { truncateText } from "../support/text.js";
import type { AgentEvent, AgentResult, AgentSession, AgentTurn, SessionSetup } from "./agent.js";
import { createFailureResult } from "./classify-error.js";
import { MAX_MESSAGE_LENGTH } from "./command.js";
import type { Driver, DriverIo } from "./driver.js";
import { StallDetector } from "./stall-detector.js";

/** Characters in any one field of an event. */
const MAX_FIELD_LENGTH = 16_000;
/** A JSON event is one line, and may hold a whole file or image. */
const MAX_EVENT_LENGTH = 16_000_000;
const STDERR_TAIL_LENGTH = 8000;
/** Milliseconds that an agent has to exit once it has given its result. */
const EXIT_GRACE_MS = 1000;
/** Milliseconds that a program has to reset its context, after which it is replaced. */
const RESET_TIMEOUT_MS = 5000;
/** A program is replaced after this many runs, which bounds its resource leaks. */
const MAX_RUN_COUNT = 25;

/** The agent-independent part of a session: process lifecycle, stall detection and the result. */
export class ProgramSession implements AgentSession {
  readonly #setup: SessionSetup;
  readonly #driver: Driver;
  #program?: ManagedProcess;
  #turn?: AgentTurn;
  #stallDetector?: StallDetector;
  #result?: AgentResult;
  #pendingRestart?: { command: string[]; input: string };
  #stderr = "";
  #runCount = 0;
  /** Ends the wait for the program's exit, when it is kept alive for another run. */
  #onKeepAlive?: (exit: undefined) => void;
  #isKeptAlive = false;

  constructor(setup: SessionSetup, createDriver: (io: DriverIo) => Driver) {
    this.#setup = setup;
    this.#driver = createDriver({
      emit: (event) => this.#emit(event),
      write: (text) => this.#program?.stdin.write(text),
      close: (text) => this.#program?.stdin.end(text),
      setResult: (result) => this.#setResult(result),
      restart: (command, input) => {
        this.#pendingRestart = { command, input };
        this.#program?.stop();
      },
    });
    if (this.#driver.startsEarly && existsSync(setup.cwd)) this.#startProcess(this.#driver.command);
  }

  async run(turn: AgentTurn): Promise<AgentResult> {
    const stop = (): void => this.#setResult({ kind: "stopped" });
    this.#turn = turn;
    turn.signal?.addEventListener("abort", stop);
    try {
      if (turn.signal?.aborted) await this.discard();
      return this.#result ?? (await this.#runTurn(turn));
    } catch (error) {
      await this.discard();
      return createFailureResult(this.#driver.name, getErrorMessage(error));
    } finally {
      this.#stallDetector?.stop();
      turn.signal?.removeEventListener("abort", stop);
    }
  }

  steer(message: string): boolean {
    return (
      this.#stallDetector !== undefined &&
      this.#result === undefined &&
      this.#driver.steer(escapeCommandPrefix(message))
    );
  }

  async renew(): Promise<boolean> {
    if (!this.#isKeptAlive || !(await this.#resetContext())) {
      await this.discard();
      return false;
    }
    this.#isKeptAlive = false;
    this.#stderr = "";
    this.#turn = this.#stallDetector = this.#result = undefined;
    return true;
  }

  async discard(): Promise<void> {
    this.#isKeptAlive = false;
    this.#setResult({ kind: "stopped" });
    await this.#program?.exit.catch(() => {});
  }

  #resetContext(): Promise<boolean | undefined> {
    const exited = this.#program?.exit.then(() => false);
    return Promise.race([this.#driver.resetContext?.(), exited, sleep(RESET_TIMEOUT_MS, false, { ref: false })]).catch(
      () => false,
    );
  }

  async #runTurn({ prompt }: AgentTurn): Promise<AgentResult> {
    if (!existsSync(this.#setup.cwd)) throw new Error(`The agent's folder ${this.#setup.cwd} does not exist.`);
    // A program that exited while idle is restarted, and does not fail this run.
    const program = this.#program?.isRunning() ? this.#program : this.#startProcess(this.#driver.command);
    this.#runCount++;
    const keptAlive = new Promise<undefined>((onKeepAlive) => {
      this.#onKeepAlive = onKeepAlive;
    });
    this.#stallDetector = new StallDetector({
      limits: this.#setup.limits,
      isPlainText: this.#driver.isPlainText ?? false,
      listProcesses: () => this.#program?.listProcesses() ?? [],
      onFailure: (result) => this.#setResult(result),
    });
    this.#driver.sendPrompt(this.#driver.isPlainText ? prompt : escapeCommandPrefix(prompt));
    let exit = await Promise.race([program.exit, keptAlive]);
    while (this.#pendingRestart && !this.#result)
      exit = await this.#restartProcess(this.#pendingRestart.command, this.#pendingRestart.input);
    const { name, command } = this.#driver;
    if (exit?.startError)
      this.#result ??= createFailureResult(name, `the sandbox did not start: ${exit.startError}`, "machine");
    this.#result ??= exit?.missing
      ? createFailureResult(name, `${command[0]} was not found, or may not be run.`, "install")
      : this.#driver.getExitResult(exit ?? {}, this.#stderr);
    return this.#result;
  }

  #restartProcess(command: string[], input: string): Promise<ExitStatus> {
    this.#pendingRestart = undefined;
    this.#stallDetector?.clearOpenTools();
    const program = this.#startProcess(command);
    program.stdin.end(input);
    return program.exit;
  }

  #startProcess(command: string[]): ManagedProcess {
    const { cwd, env, role, wrapper } = this.#setup;
    // A program that starts ahead of its task may be reused for other tasks.
    const task = this.#driver.startsEarly ? undefined : this.#turn?.task;
    this.#program = spawnManagedProcess({
      command,
      cwd,
      wrapper,
      env: {
        ...env,
        ...this.#driver.env,
        ORCH_ROLE: role,
        ORCH_TASK_ID: task?.id,
        ORCH_TASK_DIR: task && resolve(cwd, task.dir),
      },
      maxLineLength: this.#driver.isPlainText ? MAX_MESSAGE_LENGTH : MAX_EVENT_LENGTH,
      onActivity: () => this.#stallDetector?.recordActivity(),
      onOutput: (text, stream) => (stream === "stdout" ? this.#driver.read(text) : this.#handleStderr(text)),
    });
    // An early program may fail before anything waits for it.
    this.#program.exit.catch(() => {});
    return this.#program;
  }

  #handleStderr(text: string): void {
    this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL_LENGTH);
    this.#emit({ type: "notice", text: text.trimEnd() });
  }

  #emit(event: AgentEvent): void {
    this.#turn?.onEvent?.(truncateEvent(event));
    this.#stallDetector?.recordEvent(event);
  }

  #setResult(result: AgentResult): void {
    this.#result ??= result;
    const program = this.#program;
    if (result.kind !== "finished") program?.stop();
    else if (program) void this.#keepAliveOrStop(program);
  }

  async #keepAliveOrStop(program: ManagedProcess): Promise<void> {
    const canKeepAlive =
      this.#setup.lasting && this.#driver.resetContext !== undefined && this.#runCount < MAX_RUN_COUNT;
    this.#isKeptAlive = canKeepAlive ? await program.isolate() : false;
    if (this.#isKeptAlive) return this.#onKeepAlive?.(undefined);
    program.stdin.end();
    setTimeout(() => program.stop(), EXIT_GRACE_MS).unref();
  }
}

/** pi and Claude Code take a leading "/" for a slash command, and "!" is their shell escape. */
const escapeCommandPrefix = (text: string): string => (/^\s*[/!]/.test(text) ? `Message:\n${text}` : text);

const truncateEvent = (event: AgentEvent): AgentEvent =>
  Object.fromEntries(
    Object.entries(event).map(([key, value]) => [
      key,
      typeof value === "string" ? truncateText(value, MAX_FIELD_LENGTH) : value,
    ]),
  ) as AgentEvent;
