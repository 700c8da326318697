// Times a feature through each frontend. Every call checks that it worked, and passes `record` a frontend, a name and { ms, mb }.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { WebSocket } from "ws";
import { readMegabytes } from "../lib/memory.js";
import { timeBatch, timeNode } from "../lib/node.js";
import { installPi, ORCHARD_EXTENSION, startPi } from "../lib/pi.js";
import { NODE, ORCH, PACKAGE } from "../lib/scratch-environment.js";
import { startModel } from "../orchestrators/model.js";

export function createFrontends(scratch, record) {
  /** Times `action` in a long-running process. Its memory is its peak so far. */
  async function measureAction(frontend, pid, name, action) {
    const start = performance.now();
    await action();
    record(frontend, name, { ms: performance.now() - start, mb: readMegabytes(pid, "VmHWM") });
  }

  return {
    async cli(...lines) {
      for (const line of lines) record("CLI", line, await timeNode(scratch, [ORCH, ...line.split(" ")]));
    },

    async batch(line, exitCode) {
      record("CLI", line, await timeBatch(scratch, line.split(" "), exitCode));
    },

    /** In a new process, from the import to the answer. */
    async library(name, args = {}) {
      const program = `const start = performance.now();
        const { orch } = await import(${JSON.stringify(pathToFileURL(join(PACKAGE, "dist/index.js")))});
        process.exitCode = (await orch("${name}", ${JSON.stringify(args)})).exitCode;
        console.log(performance.now() - start);`;
      const { mb, stdout } = await timeNode(scratch, ["--input-type=module", "-e", program]);
      record("library", name, { ms: Number(stdout), mb });
    },

    async pi(...lines) {
      const model = await startModel([]);
      try {
        installPi(scratch, model.url);
        const pi = await startPi(scratch, ORCHARD_EXTENSION);
        for (const line of lines) {
          await measureAction("pi", pi.pid, line, async () => {
            const notices = await pi.type(line);
            const errorNotice = notices.find(({ notifyType }) => notifyType === "error");
            if (errorNotice || notices.length === 0)
              throw new Error(`${line}: ${errorNotice?.message ?? "pi showed nothing"}`);
          });
        }
        process.kill(pi.pid);
      } finally {
        model.close();
      }
    },

    /** The live feed's first message, then each query. */
    async dashboard(...queries) {
      const server = spawn(NODE, [ORCH, "dashboard", "--port", "0", "--no-open"], {
        cwd: scratch.root,
        env: scratch.env,
      });
      const [output] = await Promise.race([once(server.stdout, "data"), once(server.stderr, "data")]);
      const link = new URL(String(output).match(/http:\S+/)?.[0] ?? output);
      const headers = { origin: link.origin, cookie: (await fetch(link)).headers.get("set-cookie").split(";")[0] };
      const feed = () => once(new WebSocket(`ws://${link.host}/feed`, { headers }), "message");
      await measureAction("dashboard", server.pid, "snapshot", feed);
      for (const query of queries) {
        await measureAction("dashboard", server.pid, query.split("?")[0], async () => {
          const response = await fetch(`${link.origin}/api/${query}`, { headers });
          const body = await response.text();
          if (!response.ok) throw new Error(`/api/${query}: ${body}`);
        });
      }
      server.kill();
    },
  };
}
