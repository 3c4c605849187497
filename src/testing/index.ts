/// <reference lib="esnext.disposable" preserve="true" />

export { type IPromptPattern, type IScriptedModel, startScriptedModel } from './model.ts';
export { createSandbox, type ISandbox, type ISandboxOptions } from './sandbox.ts';
export type { IModelRequest, IScript, IScriptedError, IScriptedQuestion, IScriptStep } from './script.ts';
export { SCRIPTED_USAGE } from './wire-format.ts';
