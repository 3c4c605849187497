import {
  ElicitationSchema,
  type IApprovalPresentation,
  type IApprovalResponse,
} from '../contracts/threads/approvals.ts';

/**
 * What to show of an MCP server's request. Null for a mode that we do not know, a schema past its limits, or a link
 * that is not plain HTTP.
 */
export function presentElicitation(
  fields: { mode: unknown; serverName: unknown; message: unknown; schema: unknown; url: unknown },
  native: unknown,
): IApprovalPresentation | null {
  const { data: elicitation } = ElicitationSchema.safeParse(fields);
  if (!elicitation) return null;
  const title = `${elicitation.serverName} asks: ${elicitation.message}`;
  return {
    title,
    detail: JSON.stringify(native, null, 2),
    command: null,
    files: [],
    tool: null,
    decisions: ['accept', 'decline', 'cancel'],
    questions: [],
    elicitation,
  };
}

/** The result as MCP spells it, which both CLIs pass on to the server. */
export function elicitationResult(response: IApprovalResponse): object {
  return response.kind === 'elicitation'
    ? { action: response.action, content: response.content ?? undefined }
    : { action: 'decline' };
}
