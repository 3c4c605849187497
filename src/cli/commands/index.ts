// The command tree. Each folder here is one topic of the help: its `index.ts` declares the commands, and its other
// files implement them. Every start loads all the declarations, so they import their implementations only on use.

import type { IProgram, ITopic } from '../framework/index.ts';
import { apiTopic } from './api/index.ts';
import { APPROVAL_TOPIC } from './approval/index.ts';
import { CONFIG_TOPIC } from './config/index.ts';
import { CONTROLLER_TOPIC } from './controller/index.ts';
import { HISTORY_TOPIC } from './history/index.ts';
import { HUB_TOPIC } from './hub/index.ts';
import { INBOX_TOPIC } from './inbox/index.ts';
import { JOB_TOPIC } from './job/index.ts';
import { PLAN_TOPIC } from './plan/index.ts';
import { PROTOCOL_TOPIC } from './protocol/index.ts';
import { PROVIDER_TOPIC } from './provider/index.ts';
import { SNAPSHOT_TOPIC } from './snapshot/index.ts';
import { STORAGE_TOPIC } from './storage/index.ts';
import { TASK_TOPIC } from './task/index.ts';
import { THREAD_TOPIC } from './thread/index.ts';
import { TURN_TOPIC } from './turn/index.ts';
import { WORKTREE_TOPIC } from './worktree/index.ts';

const TOPICS: readonly ITopic[] = [
  TURN_TOPIC,
  INBOX_TOPIC,
  APPROVAL_TOPIC,
  THREAD_TOPIC,
  HISTORY_TOPIC,
  WORKTREE_TOPIC,
  JOB_TOPIC,
  CONFIG_TOPIC,
  TASK_TOPIC,
  PLAN_TOPIC,
  PROVIDER_TOPIC,
  PROTOCOL_TOPIC,
  HUB_TOPIC,
  SNAPSHOT_TOPIC,
  STORAGE_TOPIC,
  CONTROLLER_TOPIC,
];

export const PROGRAM: IProgram = {
  name: 'jg-agent-hq',
  summary: 'run Claude Code, Codex and any ACP agent through one durable controller',
  topics: [...TOPICS, apiTopic(TOPICS)],
};
