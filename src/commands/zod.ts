// The subset of zod/mini that command schemas use. Passing its whole namespace as a value would prevent tree-shaking.
export {
  array,
  boolean,
  enum,
  gte,
  int,
  literal,
  number,
  optional,
  pipe,
  strictObject,
  string,
  transform,
  union,
} from "zod/mini";
