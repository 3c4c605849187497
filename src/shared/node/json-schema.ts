import type { Options } from 'ajv';

/** Says what is wrong with a value, or gives null. It never changes the value. */
export type IValidator = (value: unknown) => string | null;

const OLDER_DRAFT = /draft-0[467]/;

/**
 * Throws a plain `Error`, whose message names the fault, for a schema that is not valid. Ajv is loaded on first use,
 * and each schema gets an instance of its own, so that one caller's `$id` cannot clash with another's.
 */
export async function compileJsonSchema(
  { $schema, ...schema }: Record<string, unknown>,
  { isStrictDraft7 = false }: { isStrictDraft7?: boolean } = {},
): Promise<IValidator> {
  if (schema.$async) throw new Error('$async is not a JSON Schema keyword');
  const options: Options = {
    strict: false,
    strictSchema: isStrictDraft7,
    logger: false,
    validateFormats: !isStrictDraft7,
  };
  const { Ajv, Ajv2020, addFormats } = await import('./ajv.ts');
  const ajv = isStrictDraft7 || OLDER_DRAFT.test(String($schema)) ? new Ajv(options) : new Ajv2020(options);
  addFormats(ajv);
  const validate = ajv.compile(schema);
  return (value: unknown): string | null => {
    try {
      return validate(value) ? null : ajv.errorsText(validate.errors, { dataVar: 'value' }).slice(0, 400);
    } catch {
      return 'value is nested too deeply to check';
    }
  };
}
