import type { z } from 'zod';

export interface ICommandDeclaration<
  Fields extends z.ZodRawShape = z.ZodRawShape,
  Result extends z.ZodType = z.ZodType,
> {
  summary: string;
  fields: Fields;
  result: Result;
  /** `http` commands may be offered by a host's HTTP gateway; `local` ones belong to the socket and the library. */
  exposure: 'local' | 'http';
}

export function command<Fields extends z.ZodRawShape, Result extends z.ZodType>(
  summary: string,
  fields: Fields,
  result: Result,
): ICommandDeclaration<Fields, Result> {
  return { summary, fields, result, exposure: 'local' };
}

export function httpCommand<Fields extends z.ZodRawShape, Result extends z.ZodType>(
  summary: string,
  fields: Fields,
  result: Result,
): ICommandDeclaration<Fields, Result> {
  return { summary, fields, result, exposure: 'http' };
}
