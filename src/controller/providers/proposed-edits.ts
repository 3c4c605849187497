import { z } from 'zod';

const path = z.string();

/**
 * What an agent asks to do to one file, in the terms in which it will do that. The controller compares it with the disk,
 * to show the true change. A relative path starts from the workspace.
 */
export const ProposedEditSchema = z.discriminatedUnion('kind', [
  /** Creates the file, or replaces all of it. */
  z.object({ kind: z.literal('write'), path, content: z.string() }),
  z.object({
    kind: z.literal('replace'),
    path,
    oldText: z.string(),
    newText: z.string(),
    isEverywhere: z.boolean().optional(),
    /**
     * Set when the agent may mean to replace the whole file. If `oldText` is all of the file when the agent asks,
     * `newText` will be written whatever the file holds by then.
     */
    mayBeWhole: z.boolean().optional(),
    /** Even a whole new text gets the line ends that the file has. */
    keepsLineEnds: z.boolean().optional(),
    /** Replacing text with nothing also removes a line end that follows it. */
    takesLineEnd: z.boolean().optional(),
  }),
  /** `hunks` are those of a unified diff. With `toPath`, the file is moved there too. */
  z.object({ kind: z.literal('patch'), path, hunks: z.string(), toPath: path.optional() }),
  z.object({ kind: z.literal('delete'), path }),
]);
export type IProposedEdit = z.infer<typeof ProposedEditSchema>;
