import type { DailyFile } from "../../daily/refresh.js";

export const formatDailyLocation = ({ file, backupFiles }: DailyFile): string =>
  [
    ...backupFiles.map((path) => `A daily file had been edited by hand. That version is now ${path}`),
    `Today: ${file}`,
  ].join("\n");
