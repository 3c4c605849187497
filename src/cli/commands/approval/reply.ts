// `approve` and `deny`.

import type { IReplyAnswer } from '../../../controller/client/index.ts';
import type { IApproval } from '../../../controller/contracts/threads/approvals.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IInvocation } from '../../framework/index.ts';
import { confirmReply, sendReply, wantsAnswers } from './target.ts';

interface IApproveValues {
  approval: string;
  always: boolean;
  forSession: boolean;
  option: string | undefined;
  expect: string | undefined;
}

/** Finds one of the agent's own options, in any letter case. It refuses one that does the opposite of the command. */
function chooseOption({ presentation }: IApproval, given: string, isAllowing: boolean): IReplyAnswer {
  const options = presentation?.options ?? [];
  const [alike, another] = options.filter(({ id }) => id.toLowerCase() === given.trim().toLowerCase());
  const option = another ? options.find(({ id }) => id === given) : alike;
  if (isAllowing && option?.kind.startsWith('reject'))
    throw invalidRequest('That option declines what was asked. Choose it with "deny".');
  if (!isAllowing && option && !option.kind.startsWith('reject'))
    throw invalidRequest('That option may allow what was asked. Choose it with "approve".');
  return { optionId: option?.id ?? given };
}

export function approve(invocation: IInvocation<IApproveValues>): Promise<number | undefined> {
  const { always, forSession, option, expect } = invocation.values;
  if ([always, forSession, option !== undefined].filter(Boolean).length > 1)
    throw invalidRequest('Choose one of --always, --for-session and --option.');
  const decision = always ? 'always' : forSession ? 'acceptForSession' : 'accept';
  const question = always || forSession ? 'Allow this, now and from now on?' : 'Allow this?';
  const answerFor = async (approval: IApproval): Promise<IReplyAnswer> =>
    option === undefined ? decision : chooseOption(approval, option, true);
  return sendReply(invocation, {
    answerFor,
    ask: async (approval, keyboard) =>
      (await confirmReply(approval, keyboard, question)) ? answerFor(approval) : undefined,
    fits: (approval) => !wantsAnswers(approval),
    expectedDigest: expect?.trim().toLowerCase(),
  });
}

export function deny(
  invocation: IInvocation<{ approval: string; option: string | undefined }>,
): Promise<number | undefined> {
  const { option } = invocation.values;
  const answerFor = async (approval: IApproval): Promise<IReplyAnswer> =>
    option === undefined ? 'decline' : chooseOption(approval, option, false);
  return sendReply(invocation, {
    answerFor,
    ask: async (approval, keyboard) =>
      (await confirmReply(approval, keyboard, 'Decline this?')) ? answerFor(approval) : undefined,
    fits: () => true,
  });
}
