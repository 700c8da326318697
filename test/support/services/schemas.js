// Validates requests against vendors' schemas. Most are not on npm, so they are read from the directory in
// ORCH_TEST_SPECS (see docs/trackers.md). If it is unset, only the fakes' own checks apply.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { buildSchema, getOperationAST, getVariableValues, parse, validate } from "graphql";

const specDirectory = process.env.ORCH_TEST_SPECS;
const checks = new Map();

/** A fake's `check`, from these files: one .graphql schema, or OpenAPI 3 and Swagger 2 documents in JSON. */
export function createVendorCheck(...files) {
  if (!specDirectory) return undefined;
  const readSpecs = () => files.map((file) => readFileSync(join(specDirectory, file), "utf8"));
  const key = files.join();
  if (!checks.has(key))
    checks.set(key, key.endsWith(".graphql") ? createGraphqlCheck(readSpecs()[0]) : createOpenApiCheck(...readSpecs()));
  return checks.get(key);
}

export function createGraphqlCheck(sdl) {
  const schema = buildSchema(sdl, { assumeValid: true });
  return ({ body }) => {
    const document = parse(body.query);
    const definitions = getOperationAST(document).variableDefinitions;
    const { errors = [] } = getVariableValues(schema, definitions, body.variables ?? {});
    return [...validate(schema, document), ...errors].map((error) => error.message);
  };
}

export function createOpenApiCheck(...texts) {
  const operations = texts.flatMap(listOperations);
  return (request) => {
    const found = operations.find(({ method, pattern }) => method === request.method && pattern.test(request.path));
    return found ? found.check(request) : ["the vendor's schema has no such operation"];
  };
}

function listOperations(text) {
  // Ajv rejects `nullable` without `type`.
  const spec = JSON.parse(text, (_key, value) => {
    if (value?.nullable !== undefined && !value.type) delete value.nullable;
    return value;
  });
  const { components, definitions } = spec;
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
  const resolve = (item) =>
    item?.$ref
      ?.split("/")
      .slice(1)
      .reduce((part, key) => part[key], spec) ?? item;

  return Object.entries(spec.paths).flatMap(([path, { parameters: shared = [], ...methods }]) =>
    Object.entries(methods).map(([method, operation]) => {
      const parameters = [...shared, ...(operation.parameters ?? [])].map(resolve);
      const inQuery = parameters.filter((parameter) => parameter.in === "query");
      const { schema } =
        resolve(operation.requestBody)?.content["application/json"] ?? parameters.find((p) => p.in === "body") ?? {};
      let validBody;
      const check = ({ query, body }) => {
        validBody ??= ajv.compile({ ...schema, components, definitions });
        return [
          ...Object.keys(query).flatMap((name) => (inQuery.some((p) => p.name === name) ? [] : `${name} is unknown`)),
          ...inQuery.flatMap((parameter) => checkEnum(parameter, query[parameter.name])),
          ...inQuery.flatMap(({ name, required }) => (required && !(name in query) ? `${name} is missing` : [])),
          ...(validBody(body) ? [] : [ajv.errorsText(validBody.errors)]),
        ];
      };
      return { method: method.toUpperCase(), pattern: new RegExp(`${path.replace(/\{\w+\}/g, "[^/]+")}$`, "i"), check };
    }),
  );
}

function checkEnum(parameter, value) {
  const { enum: allowed } = parameter.schema?.items ?? parameter.schema ?? parameter;
  const provided = allowed && value ? value.split(",") : [];
  return provided.filter((item) => !allowed.includes(item)).map((item) => `${parameter.name} cannot be ${item}`);
}
