// Ajv's CommonJS modules behind one ES module, so that a dynamic import gives the same names on Bun, Node and in a bundle.
import formats from 'ajv-formats';

export { Ajv } from 'ajv';
export { Ajv2020 } from 'ajv/dist/2020.js';
export const addFormats: typeof formats.default = formats.default;
