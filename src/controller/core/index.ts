// The core of the controller: the store, the event journal, threads with their ledger of actions, and the gateway for
// agent tools. This is its entry for the main thread. Code in the store worker imports `store.ts` instead.
export { BackgroundLoop } from './background-loop.ts';
export { EventBus } from './events/event-bus.ts';
export type { ICore, IFeature } from './feature.ts';
export type { IInboxPart, IRestoreStep } from './feature-store.ts';
export { type IOpenStore, openStore } from './store/client.ts';
export type { IPageRequest } from './store/pages.ts';
export type { IPruneStep } from './store/pruning.ts';
export { StoredEnvironments } from './stored-environments.ts';
export { digestCommand, fingerprintInput, withSortedKeys } from './threads/digest.ts';
export { Dispatcher } from './threads/dispatcher.ts';
export { actionHandlers, type ICoreRequestKind } from './threads/handlers.ts';
export type { IPreparedCommand, IWorktreePlan } from './threads/ledger/admission.ts';
export type { IEffectOf } from './threads/ledger/effects.ts';
export type { IEvidence } from './threads/ledger/evidence-types.ts';
export type { IAgentRights } from './threads/ledger/guards.ts';
export type { IKeptItem } from './threads/ledger/kept-items.ts';
export type { IUnresolvedInput } from './threads/ledger/reconciliation.ts';
export { type IPlace, type IThreadRecord, sessionState, workingDirectoryOf } from './threads/ledger/threads.ts';
export { hasPrice, type IPrices, withCost } from './threads/prices.ts';
export { ControllerRules } from './threads/rules/controller-rules.ts';
export { sealSetup, unsealAll, unsealSetup } from './threads/sealed-setup.ts';
export type {
  IActionGate,
  IActionServices,
  IBriefs,
  IConfigured,
  IGatedAction,
  ISessionAccess,
  ISubmission,
  IThreadFiles,
  IThreadHooks,
} from './threads/services.ts';
export { ThreadEnvironments } from './threads/thread-environments.ts';
export type { ThreadSession } from './threads/thread-session.ts';
export { toTurnResult } from './threads/turn-result.ts';
export { waitForReceipt } from './threads/wait.ts';
export { authorizeWorkspace, resolveInside } from './threads/workspace.ts';
export { WorktreeFolders } from './threads/worktree-folders.ts';
export { ToolGateway } from './tools/gateway.ts';
export type { IAgentTool, IAgentTools, IProgramToolRunner, IToolCaller, IToolSet } from './tools/tool.ts';
