import type { SourceRepository } from "./source-repository.js";

/** Settings that decide how files are read and written. Remotes, credentials and signing keys are not among them. */
const INHERITED_KEY =
  /^(?:core\.(?:autocrlf|eol|safecrlf|filemode|symlinks|ignorecase|precomposeunicode|longpaths|hookspath|attributesfile|excludesfile|whitespace)|user\.(?:name|email)|extensions\.objectformat|(?:filter|diff|merge|submodule|transcrypt)\..*)$/;

const OVERRIDES = {
  "core.bare": "false",
  // The reflog is how the engine finds commits that an agent has moved away from.
  "core.logAllRefUpdates": "true",
  "core.fsmonitor": "false",
  "core.splitIndex": "false",
  "core.sparseCheckout": "false",
  "commit.gpgSign": "false",
  "tag.gpgSign": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
};

const quoteValue = (value: string): string => `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** The `config` file of a private repository made from `source`. */
export function formatPrivateConfig({ settings: { config } }: SourceRepository): string {
  const entries = [
    ["core.repositoryFormatVersion", config.has("extensions.objectformat") ? "1" : "0"],
    ...[...config].filter(([key]) => INHERITED_KEY.test(key)),
    ...Object.entries(OVERRIDES),
  ];
  return entries
    .map(([key = "", value = ""]) => {
      const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? [];
      const header = subsection === undefined ? section : `${section} ${quoteValue(subsection)}`;
      return `[${header}]\n\t${name} = ${quoteValue(value.replace(/(?<=https?:\/\/)[^\s/]+@/g, ""))}\n`;
    })
    .join("");
}
