import * as z from "zod";
import { stripControlCharacters, toSingleLine } from "../support/text.js";

/** Field schemas for planner answers. They coerce unambiguous deviations, such as a number for a string. */
export const lineSchema = z
  .union([z.string(), z.number()])
  .transform(String)
  .transform(toSingleLine)
  .pipe(z.string().min(1));

export const optionalLineSchema = z
  .union([z.string(), z.number()])
  .nullish()
  .transform((value) => toSingleLine(String(value ?? "")));

export const proseSchema = z.string().transform(stripControlCharacters).pipe(z.string().trim().min(1));

export const createListSchema = <T>(item: z.ZodType<T>, maxLength = 1000): z.ZodType<T[]> =>
  z.preprocess((value) => value ?? [], z.array(item).max(maxLength));

/** One of `words`, in any letter case. */
export function createEnumSchema<const Word extends string>(
  words: readonly [Word, ...Word[]],
  fallback?: Word,
): z.ZodType<Word> {
  const normalizeCase = (value: unknown): unknown =>
    words.find((known) => known.toLowerCase() === String(value).trim().toLowerCase()) ?? value ?? fallback;
  return z.preprocess(normalizeCase, z.enum(words));
}
