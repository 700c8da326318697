/** A command that cron runs at midnight. */
export interface CronJob {
  cwd: string;
  env: Record<string, string | undefined>;
  argv: readonly string[];
}

/** Quotes `text` for sh, and escapes `%`, which terminates a command in a crontab. */
const quoteArgument = (text: string): string =>
  (/^[\w@+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`).replaceAll("%", "'\\%'");

export const formatCronMarker = (key: string): string => `# orchard-daily-${key}`;

/** Discards stdout, so that cron mails only errors. */
export function formatCronLine({ cwd, env, argv }: CronJob, marker: string): string {
  const variables = Object.entries(env).flatMap(([name, value]) => (value ? `${name}=${quoteArgument(value)}` : []));
  return `0 0 * * * cd ${quoteArgument(cwd)} && ${[...variables, ...argv.map(quoteArgument)].join(" ")} >/dev/null ${marker}`;
}

/** Removes the lines that end in `marker`, and appends `line`. Other lines are unchanged. */
export function replaceCronLine(crontab: string, marker: string, line?: string): string {
  const others = (crontab.match(/[^\n]*\n|[^\n]+/g) ?? []).filter((each) => !each.trimEnd().endsWith(marker)).join("");
  if (!line) return others;
  return `${others}${others === "" || others.endsWith("\n") ? "" : "\n"}${line}\n`;
}
