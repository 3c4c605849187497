// Lets a request over HTTP give a thread's name wherever the controller takes a `threadId`.

import { z } from 'zod';
import { hasErrorCode, nullIfNotFound } from '../../shared/base/errors.ts';
import { parseInput } from '../../shared/base/parse.ts';
import { isUuid } from '../client/sdk/index.ts';
import { COMMANDS, type IHqRequestKind, type IRequester } from '../contracts/commands.ts';
import { ThreadReferenceSchema } from '../contracts/run/run.ts';
import { type IFields, isObject } from './exposure.ts';

type IController = { request: IRequester };

const NamingSchema = z.object({ threadId: ThreadReferenceSchema });

function namesThread({ threadId }: IFields): boolean {
  return typeof threadId === 'string' && !isUuid(threadId);
}

async function findThreadId(hq: IController, fields: IFields): Promise<string> {
  const { threadId: name } = parseInput(NamingSchema, fields, 'request');
  return (await hq.request({ kind: 'managed-thread-name', name })).result.id;
}

/** A repeated action must still get its receipt after its thread has lost the name, as it does in a rename. */
async function findThreadIdOfAction(hq: IController, actionId: unknown, command: IFields): Promise<string> {
  try {
    return await findThreadId(hq, command);
  } catch (error) {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND') || typeof actionId !== 'string' || !isUuid(actionId)) throw error;
    const earlier = await hq.request({ kind: 'action-receipt', actionId }).catch(nullIfNotFound);
    if (!earlier?.result.threadId) throw error;
    return earlier.result.threadId;
  }
}

/** Replaces a name in the `threadId` of a request, or of its action, with the thread's ID. The controller checks the rest. */
export async function withThreadIds(hq: IController, kind: IHqRequestKind, fields: IFields): Promise<IFields> {
  if ('threadId' in COMMANDS[kind].fields && namesThread(fields))
    return { ...fields, threadId: await findThreadId(hq, fields) };
  const { action } = fields;
  if (kind !== 'action' || !isObject(action) || !isObject(action.command) || !namesThread(action.command))
    return fields;
  const threadId = await findThreadIdOfAction(hq, action.id, action.command);
  return { ...fields, action: { ...action, command: { ...action.command, threadId } } };
}
