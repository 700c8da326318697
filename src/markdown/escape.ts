import { toSingleLine } from "../support/text.js";

/** Returns `text` on one line, escaped so that it renders no HTML, link or image. `formatTable` escapes pipes. */
export const escapeInline = (text: string): string => toSingleLine(text).replace(/[\\<[]/g, "\\$&");
