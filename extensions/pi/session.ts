import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Command, CommandContext, CommandReply } from "../../src/commands/command.js";
import { invokeCommand } from "../../src/commands/invoke.js";
import { BatchFollower } from "./follower.js";
import type { Screen } from "./screen.js";
import { Supervisor } from "./supervisor.js";

/** One pi session: it runs commands in that session's name, and follows the repository's batch. */
export class PiSession {
  readonly screen: Screen;
  readonly supervisor: Supervisor;
  readonly #pi: ExtensionAPI;
  #follower: BatchFollower | undefined;

  constructor(pi: ExtensionAPI, screen: Screen) {
    this.#pi = pi;
    this.screen = screen;
    this.supervisor = new Supervisor(screen);
  }

  start(ctx: ExtensionContext): void {
    this.end();
    this.screen.ctx = ctx;
    if (ctx.hasUI) this.#follower = new BatchFollower(ctx.cwd, this.screen, this.supervisor);
  }

  end(): void {
    this.screen.ctx = undefined;
    this.#follower?.stop();
    this.supervisor.dispose();
  }

  /** A batch always runs detached, and nothing watches it, since pi would wait for as long as it lasts. */
  async run(command: Command, args: object, ctx: ExtensionContext, say: CommandContext["say"]): Promise<CommandReply> {
    const { detach, watch } = command.options ?? {};
    this.screen.setStatus(`orch ${command.name}…`);
    try {
      const context = await this.createContext(ctx, say);
      const reply = await invokeCommand(
        command.name,
        { ...args, ...(detach && { detach: true }), ...(watch && { watch: false }) },
        context,
      );
      if (command.controlsBatch) this.supervisor.markControlling();
      return reply;
    } finally {
      this.screen.setStatus(undefined);
      // After the reply has been shown.
      setImmediate(() => this.#follower?.poll());
    }
  }

  async createContext(ctx: ExtensionContext, say: CommandContext["say"] = () => {}): Promise<CommandContext> {
    const { cwd, model, hasUI, ui } = ctx;
    const [thinking, trusted] = [this.#pi.getThinkingLevel(), ctx.isProjectTrusted?.() ?? false];
    const { getHostCommand } = await import("../../src/project/pi-host.js");
    return {
      cwd,
      env: process.env,
      frontend: "pi",
      say,
      confirm: hasUI ? (question) => ui.confirm("Orchard", question) : undefined,
      pi: { program: getHostCommand(cwd, trusted), model: model && `${model.provider}/${model.id}`, thinking },
    };
  }
}
