import { readManifest } from "../../support/package.js";
import type { Handler } from "../command.js";

export const handleVersionCommand: Handler<object, { name: string; version: string }> = async () => {
  const { name, version } = readManifest();
  return { data: { name, version }, text: `${name} ${version}` };
};
