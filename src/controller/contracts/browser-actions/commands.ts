import { z } from 'zod';
import { command, httpCommand } from '../declaration.ts';
import { LIMITS } from '../limits.ts';
import { IdSchema, WellFormedSchema } from '../primitives.ts';
import { BrowserThreadDetailSchema } from './browser.ts';

const FileNameSchema = WellFormedSchema.regex(
  /^(?!\.\.?$)[^\p{C}/]+$/u,
  'Expected the name of a file, with no folder',
).refine((name: string): boolean => new TextEncoder().encode(name).length <= 255, 'Expected a name of up to 255 bytes');

/** The requests that exist for browser pages and other HTTP clients. */
export const HOST_COMMANDS = {
  'thread-detail': httpCommand(
    'Read a thread with its plan scope, pending approvals, live items and latest receipts',
    {
      threadId: IdSchema.describe('The ID of a thread'),
      afterRevision: z.int().min(0).optional().describe('Return no items if the window is still at this revision'),
    },
    BrowserThreadDetailSchema,
  ),
  upload: httpCommand(
    'Store part of a file for a week, so that an input can attach it',
    {
      id: IdSchema.describe('A UUID for the file'),
      name: FileNameSchema.describe("The file's name"),
      offset: z.int().min(0).max(LIMITS.fileBytes).optional().describe('How many bytes came before this part'),
      data: z.base64().describe('The bytes, in base64'),
    },
    z.object({ path: z.string(), byteCount: z.int() }),
  ),
  'http-open': command(
    'Start the HTTP gateway unless it runs, and make a one-use link to the dashboard',
    { port: z.int().min(0).max(65_535).optional().describe('The last one used, or any that is free, unless set') },
    z.object({ url: z.string(), link: z.string(), tokenPath: z.string() }),
  ),
};
