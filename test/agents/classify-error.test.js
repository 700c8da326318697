import { expect, test } from "vitest";
import { classifyErrorMessage } from "../../src/agents/classify-error.ts";
import { parseResetTime } from "../../src/agents/reset-time.ts";

test.each([
  ["limit", "You’ve hit your usage limit. Upgrade to Pro, or purchase more credits"],
  ["limit", "exceeded retry limit, last status: 429 Too Many Requests"],
  ["limit", "Quota exceeded for metric: requests per minute"],
  ["limit", "Request too large on tokens per min. Rate limit reached."],
  ["credit", '429: {"code":"insufficient_quota"}'],
  ["login", "OAuth token has expired. Please run /login"],
  ["outage", '529 {"type":"overloaded_error"}'],
  ["context", "prompt is too long: 240129 tokens > 200000 maximum"],
  ["machine", "ENOSPC: no space left on device, write"],
  ["error", "400: messages.429.content is empty"],
  ["error", "Unexpected token at line 401"],
])("%s: %s", (cause, message) => {
  expect(classifyErrorMessage(message)).toBe(cause);
});

const now = new Date(2027, 0, 5, 18, 0).getTime();

test.each([
  ["Please try again in 1m30.5s.", now + 90_500],
  ["try again in 2 days 3 hours 1 minute", now + (51 * 60 + 1) * 60_000],
  ["Try again in ~12 min.", now + 720_000],
  ["try again in 250ms", now + 250],
  ['{"resets_in_seconds": 60}', now + 60_000],
  ["resets at 2027-01-06T03:00:00Z", Date.UTC(2027, 0, 6, 3)],
  ["try again at 7:38 PM.", new Date(2027, 0, 5, 19, 39).getTime()],
  ["try again at 12:05 AM.", new Date(2027, 0, 6, 0, 6).getTime()],
  ["try again at 5:58 PM.", new Date(2027, 0, 5, 17, 59).getTime()],
  ["try again at Jan 9th, 2027 3:04 AM.", new Date(2027, 0, 9, 3, 5).getTime()],
  ["You've hit your limit · resets 9pm (UTC)", new Date(2027, 0, 5, 21, 1).getTime()],
  ["Slow down", undefined],
])("the reset time is parsed from %j", (message, time) => {
  expect(parseResetTime(message, now)).toBe(time);
});
