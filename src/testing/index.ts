/// <reference lib="esnext.disposable" preserve="true" />
// `jg-agent-hq/testing`: a scripted model, and a sandbox in which the real CLIs run against it with no account.

export { type IPromptPattern, type IScriptedModel, startScriptedModel } from './model.ts';
export { createSandbox, type ISandbox, type ISandboxOptions } from './sandbox.ts';
export type { IModelRequest, IScript, IScriptedError, IScriptedQuestion, IScriptStep } from './script.ts';
export { SCRIPTED_USAGE } from './wire-format.ts';
