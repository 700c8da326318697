// npm runs this after an install in a checkout, before it packs, and for an install from a git URL.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";

const { env } = process;

if (env._PACOTE_NO_PREPARE_ && env.npm_config_global_prefix) fixGlobalInstall();
await import("./build.js");
if (fs.existsSync("node_modules/typescript")) execSync("tsc -p tsconfig.types.json", { stdio: "inherit" });

/**
 * For `npm install -g <git URL>`, npm prepares a temporary clone with an install that inherits the -g. That installs no
 * dependencies, and puts a link to the clone in place of the half-installed package. The clone is then deleted.
 */
function fixGlobalInstall() {
  const modulesDirectory = process.platform === "win32" ? "node_modules" : "lib/node_modules";
  const packageDirectory = join(env.npm_config_global_prefix, modulesDirectory, env.npm_package_name);
  if (!fs.existsSync(packageDirectory) || fs.realpathSync(packageDirectory) !== fs.realpathSync(".")) return;
  fs.unlinkSync(packageDirectory);
  execSync("npm ci --omit=dev --ignore-scripts --no-global --location=project", {
    stdio: "inherit",
    env: { ...env, npm_config_include: undefined },
  });
  fs.cpSync("node_modules", join(packageDirectory, "node_modules"), { recursive: true, verbatimSymlinks: true });
}
