// What a client does while the fault waits for its moment. Between them, these send every kind of action.
import { randomUUID } from 'node:crypto';
import { initRepository, write } from '../support/git.ts';
import { CHECKS, IDS, planFiles } from '../support/plans.ts';

const operatorConfirmation = 'The fault harness';
const isAcknowledged = ({ delivery }) => delivery === 'acknowledged';

async function create(client, { provider, workspaceRoot }, fields, plan) {
  return (await client.perform({ kind: 'thread-create', provider, workspaceRoot, ...fields }, plan)).threadId;
}

async function answer(client, threadId, input, decision) {
  const { approvalId } = await client.event(
    ({ type, actionId }) => type === 'approval-requested' && actionId === input.id,
  );
  await client.perform({ kind: 'reply', threadId, approvalId, response: { kind: 'decision', decision } });
  await client.reached(input);
}

async function turns(client, place) {
  const threadId = await create(client, place);
  const asking = await client.send('message', threadId, 'Ask');
  const [holding, withdrawn, last] = [
    await client.send('queue', threadId, 'Hold'),
    await client.send('queue', threadId, 'Never'),
    await client.send('queue', threadId, 'Last'),
  ];
  await client.perform({ kind: 'queue-cancel', threadId, actionId: withdrawn.id });
  await answer(client, threadId, asking, 'accept');
  const { turnId } = await client.reached(holding, isAcknowledged);
  await client.perform({ kind: 'steer', threadId, turnId, text: 'Faster' });
  await client.perform({ kind: 'interrupt', threadId });
  await client.reached(holding);
  await client.perform({ kind: 'queue-resume', threadId });
  await client.reached(last);
  await client.perform({ kind: 'thread-rules-set', threadId, rules: { deny: ['command:it'] } });
  await client.reached(client.send('message', threadId, 'Ask'));
}

async function threads(client, place) {
  const { provider, workspaceRoot } = place;
  const { threadId } = await client.perform({
    kind: 'thread-adopt',
    provider,
    workspaceRoot,
    nativeId: randomUUID(),
    operatorConfirmation,
  });
  const { turnId } = await client.perform({ kind: 'thread-compact', threadId });
  const steps = [
    ['thread-rename', { name: 'renamed' }],
    ['thread-fork'],
    ['thread-revert', { beforeTurnId: turnId }],
    ['thread-close'],
    ['thread-archive'],
    ['thread-unarchive'],
    ['thread-resume', { operatorConfirmation }],
    ['thread-close'],
    ['thread-recover', { operatorConfirmation }],
  ];
  for (const [kind, fields] of steps) await client.perform({ kind, threadId, ...fields });
}

async function controls(client, place) {
  const account = { provider: place.provider, operatorConfirmation };
  const login = await client.reached(client.act({ kind: 'account-login', ...account }), isAcknowledged);
  await client.perform({ kind: 'account-login-cancel', ...account, loginActionId: login.id });
  await client.reached(login);
  await client.perform({ kind: 'account-logout', ...account });
  const threadId = await create(client, place);
  const serverName = 'server';
  const steps = [
    ['skills-reload'],
    ['plugins-reload'],
    ['mcp-reload'],
    ['mcp-reconnect', { serverName }],
    ['mcp-set-enabled', { serverName, isEnabled: false }],
    ['mcp-login', { serverName }],
  ];
  for (const [kind, fields] of steps) await client.perform({ kind, threadId, ...fields });
}

async function delegation(client, place) {
  const { provider, workspaceRoot } = place;
  const taskId = randomUUID();
  const abilities = {
    canSpawn: false,
    canManagePeerSubscriptions: false,
    canExecuteRequests: true,
    automaticDispatch: true,
  };
  const policy = {
    providers: [provider],
    workspaceRoots: [workspaceRoot],
    effects: ['read'],
    ...abilities,
    concurrencyLimit: 2,
    spawnLimit: 0,
    automaticTurnLimit: 9,
  };
  await client.collaborate({ kind: 'task-create', id: taskId, title: 'Faults', workspaceRoot, policy });
  const [lead, peer] = [await create(client, place), await create(client, place)];
  for (const [role, agentId] of Object.entries({ lead, peer }))
    await client.collaborate({ kind: 'member-add', taskId, agentId, role });
  await client.collaborate({ kind: 'subscription-set', taskId, streamId: taskId, agentId: peer, isSubscribed: true });
  const goal = {
    taskId,
    streamId: taskId,
    messageKind: 'request',
    summary: 'Goal',
    body: '',
    request: { targetAgentId: lead },
  };
  const { operation } = await client.collaborate({ kind: 'message-publish', ...goal });
  await client.event(({ requestId, state }) => requestId === operation.id && state === 'completed');
}

async function plans(client, place) {
  const { directory, edit } = planFiles(place.workspaceRoot);
  const target = { directory };
  const { revision: expected } = (await client.read('plan', { command: { kind: 'status', target } })).status;
  const decide = (kind, fields) => {
    const decision = { id: randomUUID(), operatorId: 'test', source: { kind: 'user-action', reference: 'Faults' } };
    return client.change({ kind: 'plan', command: { kind, target, ...decision, ...fields } });
  };
  await decide('approve', { expected, subject: 'plan' });
  await decide('finalize', { expected });
  await decide('approve', { expected, subject: 'sequence' });
  const { authorization } = (await decide('authorize', { expected, mode: 'step', milestoneIds: IDS })).status;
  const scope = {
    kind: 'execution',
    authorizationId: authorization.id,
    milestoneId: IDS[1],
    mode: 'step',
    revision: expected,
  };
  const holding = await client.send('queue', await create(client, place, {}, scope), 'Hold');
  await client.reached(holding, isAcknowledged);
  await decide('complete', { expected, milestoneId: IDS[0], ...CHECKS });
  await decide('revision-begin', { expected });
  edit('plan.md', 'CSV', 'TSV');
  await client.reached(holding);
}

async function worktrees(client, place) {
  initRepository(place.workspaceRoot);
  const threadId = await create(client, place, { worktree: true });
  const { path } = (await client.read('managed-thread', { threadId })).worktree;
  const holding = await client.send('message', threadId, 'Hold');
  await client.reached(holding, isAcknowledged);
  write(path, { undone: 'u\n' });
  await client.perform({ kind: 'interrupt', threadId });
  await client.reached(holding);
  await client.perform({ kind: 'thread-undo', threadId, unattributed: 'undo' });
  write(path, { merged: 'm\n' });
  await client.perform({ kind: 'worktree-exec', threadId, shellCommand: ':' });
  for (const kind of ['worktree-setup', 'worktree-commit', 'worktree-update']) await client.perform({ kind, threadId });
  // The repository has no remote, so this is recorded and then refused.
  await client.reached(client.act({ kind: 'worktree-pr', threadId }));
  await client.perform({ kind: 'thread-update', threadId, metadata: { step: 'handoff' } });
  const successor = await client.perform({ kind: 'thread-handoff', threadId, provider: place.provider });
  for (const kind of ['worktree-merge', 'thread-close', 'worktree-remove'])
    await client.perform({ kind, threadId: successor.threadId });
}

/** For a real CLI: one command that is allowed, one of a subagent's that is not, and an input queued behind both. */
async function approvals(client, place) {
  const threadId = await create(client, place);
  const inputs = [];
  for (const prompt of place.prompts) inputs.push(await client.send('queue', threadId, prompt));
  await answer(client, threadId, inputs[0], 'accept');
  await answer(client, threadId, inputs[1], 'decline');
  await client.reached(inputs[2]);
}

export const ECHO_SCENARIOS = { turns, threads, controls, delegation, plans, worktrees };
export const SCENARIOS = { ...ECHO_SCENARIOS, approvals };
