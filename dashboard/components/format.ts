export const capitalizeText = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

const DATE_TIME_FORMAT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});
const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });

export const formatDateTime = (timestamp: number): string => DATE_TIME_FORMAT.format(timestamp);
export const formatTime = (timestamp: number): string => TIME_FORMAT.format(timestamp);

export const formatPercent = (ratio: number): string => `${(ratio * 100).toFixed(3)}%`;
