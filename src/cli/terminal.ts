import type { CommandContext } from "../commands/command.js";
import type { Batch } from "../journal/state.js";
import { stripControlCharacters } from "../support/text.js";
import type { LiveView } from "./live.js";

export const printText = (stream: NodeJS.WriteStream, text: string): void =>
  void (text && stream.write(`${stripControlCharacters(text)}\n`));

export interface Terminal {
  context: CommandContext;
  /** Clears the live view before the command's result is printed. */
  closeLiveView(): void;
}

/** Creates the CLI's command context. Prompts and the live view are available only on a TTY, and without `json`. */
export function openTerminal(json: boolean): Terminal {
  const { stdin, stdout, stderr, env } = process;
  const isInteractive = !json && stdout.isTTY;
  let loading: Promise<LiveView> | undefined;
  let view: LiveView | undefined;
  let watched: Batch | undefined;

  function watch(batch: Batch): void {
    watched = batch;
    loading ??= import("./live.js").then(({ createLiveView }) => createLiveView(stdout));
    void loading.then((loaded) => {
      view = loaded;
      if (watched) view.show(watched);
    });
  }

  function closeLiveView(): void {
    watched = undefined;
    view?.hide();
  }

  const context: CommandContext = {
    cwd: process.cwd(),
    env,
    frontend: "cli",
    say(text) {
      view?.hide();
      printText(json ? stderr : stdout, text);
      if (watched) view?.show(watched);
    },
    confirm:
      isInteractive && stdin.isTTY
        ? (question) => {
            closeLiveView();
            return promptConfirmation(question);
          }
        : undefined,
    watch: isInteractive && env.TERM !== "dumb" ? watch : undefined,
    onInterrupt(handler) {
      process.on("SIGINT", handler);
      return () => process.off("SIGINT", handler);
    },
  };
  return { context, closeLiveView };
}

async function promptConfirmation(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline/promises");
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${stripControlCharacters(question)} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
