import type { Agent, AgentConfig, SessionSetup } from "./agent.js";
import { createClaudeDriver } from "./claude.js";
import { createCodexDriver } from "./codex/driver.js";
import { createCommandDriver } from "./command.js";
import type { Driver, DriverIo } from "./driver.js";
import { createPiDriver } from "./pi/driver.js";
import { ProgramSession } from "./session.js";

export { isInstalled } from "../process/find-program.js";

function createDriver(choice: AgentConfig, setup: SessionSetup, io: DriverIo): Driver {
  const { agent } = choice;
  if (typeof agent !== "string") return createCommandDriver(agent.command, setup.instructions, io);
  return { pi: createPiDriver, codex: createCodexDriver, claude: createClaudeDriver }[agent](choice, setup, io);
}

/** The project's own instructions, `choice.instructions`, are added after those of each session. */
export function createAgent(choice: AgentConfig): Agent {
  return {
    open(setup) {
      const instructions = [setup.instructions, choice.instructions].filter(Boolean).join("\n\n");
      return new ProgramSession(setup, (io) => createDriver(choice, { ...setup, instructions }, io));
    },
  };
}
