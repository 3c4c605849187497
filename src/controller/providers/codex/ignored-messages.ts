// The messages that Codex's schema declares and that we ignore, each with its reason. A test compares these lists, and
// the tables of handled messages, with the schema of the pinned CLI.

import { ignoredBecause } from '../wire.ts';

export const IGNORED_NOTIFICATIONS: Readonly<Record<string, string>> = {
  ...ignoredBecause('The finished item has the whole of it', [
    'item/plan/delta',
    'item/commandExecution/outputDelta',
    'item/commandExecution/terminalInteraction',
    'item/fileChange/outputDelta',
    'item/fileChange/patchUpdated',
    'item/mcpToolCall/progress',
    'thread/compacted',
    'turn/diff/updated',
  ]),
  ...ignoredBecause('Reasoning is not shown', [
    'item/reasoning/summaryTextDelta',
    'item/reasoning/summaryPartAdded',
    'item/reasoning/textDelta',
  ]),
  ...ignoredBecause('Its end is shown, or the request that it leads to', [
    'hook/started',
    'item/autoApprovalReview/started',
    'autoApprovalReview/strictReviewRequired',
  ]),
  ...ignoredBecause('The reply to our own request says the same, and history is read afresh each time', [
    'thread/archived',
    'thread/unarchived',
    'thread/deleted',
    'thread/reverted',
    'thread/name/updated',
  ]),
  ...ignoredBecause('It is read afresh when it is asked for', ['skills/changed', 'account/rateLimits/updated']),
  ...ignoredBecause('It concerns the whole server, and names no thread to show it in', [
    'deprecationNotice',
    'remoteControl/status/changed',
    'account/gatewayOAuth/changed',
    'app/list/updated',
  ]),
  ...ignoredBecause("It is state for Codex's own apps to draw", [
    'thread/readState/changed',
    'thread/section/changed',
    'thread/attachment/updated',
    'thread/prediction/updated',
    'thread/queue/changed',
    'project/changed',
    'thread/project/updated',
    'turn/moderationMetadata',
    'model/safetyBuffering/updated',
  ]),
  ...ignoredBecause("A goal's work arrives as turns, which are followed", [
    'thread/goal/updated',
    'thread/goal/cleared',
  ]),
  ...ignoredBecause('It follows only a request or an option that we never use', [
    'thread/environment/connected',
    'thread/environment/disconnected',
    'thread/sample/textDelta',
    'thread/search/partial',
    'command/exec/outputDelta',
    'process/outputDelta',
    'process/exited',
    'mcpServer/event/stream/notification',
    'externalAgentConfig/import/progress',
    'externalAgentConfig/import/completed',
    'fs/changed',
    'fuzzyFileSearch/sessionUpdated',
    'fuzzyFileSearch/sessionCompleted',
    'thread/realtime/started',
    'thread/realtime/itemAdded',
    'thread/realtime/item/started',
    'thread/realtime/item/transcript/delta',
    'thread/realtime/item/completed',
    'thread/realtime/transcript/delta',
    'thread/realtime/transcript/done',
    'thread/realtime/outputAudio/delta',
    'thread/realtime/sdp',
    'thread/realtime/error',
    'thread/realtime/closed',
  ]),
  ...ignoredBecause('Windows is not supported', ['windows/worldWritableWarning', 'windowsSandbox/setupCompleted']),
};

/** The server requests that get an error for a reply, so that Codex does not wait. */
export const REFUSED_REQUESTS: Readonly<Record<string, string>> = {
  ...ignoredBecause('It is sent only to a client that supplies the tokens or the attestation', [
    'account/chatgptAuthTokens/refresh',
    'attestation/generate',
  ]),
  ...ignoredBecause('It belongs to the first version of the protocol', ['applyPatchApproval', 'execCommandApproval']),
};

export const IGNORED_ITEMS: Readonly<Record<string, string>> = { reasoning: 'Reasoning is not shown' };
