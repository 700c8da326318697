import type { ZodMiniOptional, ZodMiniType } from "zod/mini";
import type { Option, Positional } from "./command.js";
import type * as zod from "./zod.js";

export type ZodModule = typeof zod;
type Metadata = Option & Pick<Positional, "completes">;
type Settings = Pick<Metadata, "alias" | "hidden" | "completes">;

/** One field of a command's schema, with the metadata for help and completion. */
export interface ArgumentField<Schema extends ZodMiniType = ZodMiniType> {
  metadata: Metadata;
  required: boolean;
  /** A factory, because loading zod and building every command's schema would add 20 ms of CPU time to each start. */
  createSchema(z: ZodModule): Schema;
}

const createField = <Schema extends ZodMiniType>(
  createSchema: (z: ZodModule) => Schema,
  metadata: Metadata,
): ArgumentField<ZodMiniOptional<Schema>> => ({
  metadata,
  required: false,
  createSchema: (z) => z.optional(createSchema(z)),
});

/** Field builders. A field is optional unless it is wrapped in `required`. `describe` is its help text. */
export const argumentTypes = {
  boolean: (describe: string, settings?: Settings) =>
    createField((z) => z.boolean(), { type: "boolean", describe, ...settings }),

  string: (describe: string, settings?: Settings) =>
    createField((z) => z.string(), { type: "string", describe, ...settings }),

  number: (describe: string, settings?: Settings) =>
    createField((z) => z.number(), { type: "number", describe, ...settings }),

  integer: (minimum: number, describe: string, settings?: Settings) =>
    createField((z) => z.int().check(z.gte(minimum)), { type: "number", countsFrom: minimum, describe, ...settings }),

  enum: <const Choices extends readonly string[]>(choices: Choices, describe: string, settings?: Settings) =>
    createField((z) => z.enum(choices), { type: "string", choices, describe, ...settings }),

  /** An array of strings: a repeatable option or a variadic positional. */
  array: (describe: string, settings?: Settings) =>
    createField((z) => z.array(z.string()), { type: "string", array: true, describe, ...settings }),

  /** Like `array`, for values that the handler joins or splits, so one string is accepted too. */
  words: (describe: string) =>
    createField(
      (z) =>
        z.pipe(
          z.union([z.string(), z.array(z.string())]),
          z.transform((value) => [value].flat()),
        ),
      { type: "string", array: true, describe },
    ),

  /** A string on the command line, for which the library also accepts a number. */
  stringOrNumber: (describe: string) =>
    createField((z) => z.union([z.string(), z.number()]), { type: "string", describe }),

  /** One of `values`, as a number or as its decimal string. */
  numericEnum<const Value extends number>(values: readonly Value[], describe: string) {
    const choices = values.map((value) => `${value}` as const);
    return createField((z) => z.literal([...values, ...choices]), { type: "string", choices, describe });
  },

  required: <Schema extends ZodMiniType>(field: ArgumentField<ZodMiniOptional<Schema>>): ArgumentField<Schema> => ({
    metadata: field.metadata,
    required: true,
    createSchema: (z) => field.createSchema(z).def.innerType,
  }),
};
