/** A local calendar day, as YYYY-MM-DD. Such strings sort by date. */
export type IsoDate = string;

const padTwoDigits = (number: number): string => String(number).padStart(2, "0");

export function formatDay(timestamp: number): IsoDate {
  const date = new Date(timestamp);
  return `${date.getFullYear()}-${padTwoDigits(date.getMonth() + 1)}-${padTwoDigits(date.getDate())}`;
}

export function formatTime(timestamp: number): string {
  const date = new Date(timestamp);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map(padTwoDigits).join(":");
}

/** The local midnight that starts the day `offset` days after `day`. A day is not always 24 hours long. */
export function getMidnight(day: IsoDate, offset = 0): number {
  const [year = 0, month = 1, date = 1] = day.split("-").map(Number);
  return new Date(year, month - 1, date + offset).getTime();
}
