const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PATTERN =
  /(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?|hrs?|d|days?)(?![a-z])/gi;
const RETRY_PHRASE = "(?:try again|retry|resets?|available again)";
const DAY_MS = 86_400_000;

/** When a limit ends, in epoch milliseconds, if the provider's message says so. */
export function parseResetTime(message: string, now: number): number | undefined {
  return parseResetField(message, now) ?? parseRelativeTime(message, now) ?? parseClockTime(message, now);
}

/** `"resets_at": 1800000000`, `"resets_in_seconds": 60`, `retry-after: 60`, or an ISO date. */
function parseResetField(message: string, now: number): number | undefined {
  const epoch = /(?:resets?_?at\W{1,5}|limit reached\|)(\d{10})\b/i.exec(message)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const seconds = /(?:resets_in_seconds|retry[-_]after)\W{1,5}(\d+)/i.exec(message)?.[1];
  if (seconds) return now + Number(seconds) * 1000;
  const iso = new RegExp(
    `(?:${RETRY_PHRASE}|until)\\D{1,10}(\\d{4}-\\d\\d-\\d\\dT[\\d:.]+(?:Z|[+-]\\d\\d:\\d\\d))`,
    "i",
  );
  return Date.parse(iso.exec(message)?.[1] ?? "") || undefined;
}

/** "Try again in 1h 20m", "retry after 2.5 seconds". */
function parseRelativeTime(message: string, now: number): number | undefined {
  const durationText = new RegExp(
    `${RETRY_PHRASE} (?:in|after) ~?((?:${DURATION_PATTERN.source}(?:,? and |,? )?)+)`,
    "i",
  ).exec(message)?.[1];
  if (!durationText) return undefined;
  const getUnitMs = (word: string): number =>
    UNIT_MS[/^m(?:s|illi)/i.test(word) ? "ms" : word.charAt(0).toLowerCase()] ?? 0;
  return [...durationText.matchAll(DURATION_PATTERN)].reduce(
    (time, [, amount, unit = ""]) => time + Number(amount) * getUnitMs(unit),
    now,
  );
}

/** "try again at 5:38 AM", "resets Jan 7th, 2027 3pm". The agents print this machine's local time. */
function parseClockTime(message: string, now: number): number | undefined {
  const date = "(?:([a-z]{3,9} \\d{1,2})(?:st|nd|rd|th)?,?(?: (\\d{4}),?)?(?: at)? )?";
  const match = new RegExp(`${RETRY_PHRASE}(?: at| on)? ${date}(\\d{1,2})(?::(\\d\\d))?\\s?([ap])m`, "i").exec(message);
  if (!match) return undefined;
  const [, day, year, hour, minute = "0", meridiem = ""] = match;
  const time = day ? new Date(`${day} ${year ?? new Date(now).getFullYear()}`) : new Date(now);
  // The seconds are not printed, so the limit may last to the end of that minute.
  time.setHours((Number(hour) % 12) + (meridiem.toLowerCase() === "p" ? 12 : 0), Number(minute) + 1, 0, 0);
  // A time less than 15 minutes in the past refers to today, not tomorrow.
  if (!day && time.getTime() < now - DAY_MS / 96) time.setDate(time.getDate() + 1);
  return time.getTime() || undefined;
}
