// How a script's steps become the tool calls of Codex's models. Its default models write JavaScript for an `exec` tool,
// which is called code mode. A model that Codex does not know calls each tool directly.

import { AGENT_TOOLS_SERVER } from '../controller/contracts/tasks/bridge.ts';
import { type IToolStep, wireId } from './wire-format.ts';

const BACKGROUND_AFTER_MS = 250;
const FOREGROUND_MS = 30_000;
const WAIT_MS = 600_000;
const MCP_TEXT = "result.content.map((part) => part.text).join('\\n')";

/**
 * The prefixes of tool call IDs that mark what the model must still wait for in a step. The calls that it makes while
 * it waits do not count as steps.
 */
export const CALL_PREFIXES = { question: 'call_question', subagent: 'call_subagent', waiting: 'call_waiting' } as const;

/** The namespace of each tool that the model may call directly, by name. */
export type IDirectTools = ReadonlyMap<string, string | undefined>;

type ICallStep = Exclude<IToolStep, { kind: 'json' }>;

function functionCall(name: string, namespace: string | undefined, input: object, prefix: string = 'call'): object {
  const ids = { id: wireId('fc'), call_id: wireId(prefix) };
  return { type: 'function_call', ...ids, name, namespace, arguments: JSON.stringify(input) };
}

function execCall(code: string): object {
  const ids = { id: wireId('ctc'), call_id: wireId('call') };
  return { type: 'custom_tool_call', ...ids, namespace: 'functions', name: 'exec', input: code };
}

/**
 * A tool call in Codex's code mode, in which the model writes JavaScript for the `exec` tool. `tool` is an expression for
 * the function, and `output` one of `result`, which becomes the text that the model gets back.
 */
function codeModeCall(tool: string, input: unknown, output: string = 'result'): object {
  const code = [
    `// @exec: {"yield_time_ms": ${WAIT_MS}}`,
    `const result = await ${tool}(${JSON.stringify(input)});`,
    `text(${output});`,
  ].join('\n');
  return execCall(code);
}

function addFilePatch(path: string, content: string): string {
  const lines = content.replace(/\n$/, '').replace(/^/gm, '+');
  return `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`;
}

function commandInput({ command, isBackground, isSandboxed }: Extract<IToolStep, { kind: 'command' }>): object {
  return {
    cmd: command,
    login: false,
    yield_time_ms: isBackground ? BACKGROUND_AFTER_MS : FOREGROUND_MS,
    ...(!isSandboxed && { sandbox_permissions: 'require_escalated', justification: 'The script asks for it.' }),
  };
}

function questionCall({ questions }: Extract<IToolStep, { kind: 'ask' }>, tools: IDirectTools): object {
  const asynchronous = 'request_user_input_async';
  if (tools.has(asynchronous)) {
    const input = { questions: questions.map(({ question, options }) => ({ title: question, options })) };
    return functionCall(asynchronous, tools.get(asynchronous), input, CALL_PREFIXES.question);
  }
  const blocking = questions.map(({ question, options }, index) => ({
    id: `question_${index + 1}`,
    header: 'Question',
    question,
    options: options.map((label) => ({ label, description: label })),
  }));
  return functionCall('request_user_input', undefined, { questions: blocking });
}

function toolCall(step: Extract<IToolStep, { kind: 'tool' }>, tools: IDirectTools): object {
  const { name, server, input = {} } = step;
  if (name === 'exec' && 'code' in input) return execCall(String(input.code));
  const namespace = server ? `mcp__${server.replace(/\W/g, '_')}` : (step.namespace ?? tools.get(name));
  if (!tools.has('exec') || (!server && tools.has(name)))
    return functionCall(server ? name.replace(/\W/g, '_') : name, namespace, input);
  const whole = namespace ? `${namespace}__${name}` : name;
  return codeModeCall(`tools.${whole.replace(/\W/g, '_')}`, input, server ? MCP_TEXT : undefined);
}

/** A call of a tool that the controller serves: as a dynamic tool where the thread has one, and otherwise over MCP. */
function agentToolCall(step: Extract<IToolStep, { kind: 'agent-tool' }>, tools: IDirectTools): object {
  const { name, input = {} } = step;
  const viaMcp = { ...step, kind: 'tool', server: AGENT_TOOLS_SERVER } as const;
  if (!tools.has('exec'))
    return toolCall(tools.has(name) && !tools.get(name) ? { ...step, kind: 'tool' } : viaMcp, tools);
  const [dynamic, mcp] = [name, `mcp__${AGENT_TOOLS_SERVER}__${name}`].map((each) => each.replace(/\W/g, '_'));
  return codeModeCall(`(tools.${mcp} ?? tools.${dynamic})`, input, `result.content ? ${MCP_TEXT} : result`);
}

/** The tool call with which the model carries out a step, as an output item of the Responses API. */
export function callFor(step: ICallStep, tools: IDirectTools): object {
  const isCodeMode = tools.has('exec');
  switch (step.kind) {
    case 'command':
      return isCodeMode
        ? codeModeCall('tools.exec_command', commandInput(step), 'result.output')
        : functionCall('exec_command', undefined, commandInput(step));
    case 'write': {
      const patch = addFilePatch(step.path, step.content);
      return isCodeMode
        ? codeModeCall('tools.apply_patch', patch)
        : functionCall('exec_command', undefined, { cmd: `apply_patch <<'EOF'\n${patch}\nEOF`, login: false });
    }
    case 'tool':
      return toolCall(step, tools);
    case 'agent-tool':
      return agentToolCall(step, tools);
    case 'ask':
      return questionCall(step, tools);
    case 'subagent': {
      const input = { task_name: step.name ?? wireId('task').slice(0, 12), message: step.prompt, fork_turns: 'none' };
      return functionCall('spawn_agent', 'collaboration', input, step.isBackground ? 'call' : CALL_PREFIXES.subagent);
    }
    case 'plan':
      throw new Error('Only Claude Code asks for the approval of a plan');
  }
}

/**
 * The call with which the model waits. It returns early when the user answers a question, or when a subagent reports.
 */
export function waitingCall(awaited: 'question' | 'subagent'): object {
  return awaited === 'question'
    ? functionCall('sleep', 'clock', { duration_ms: WAIT_MS }, CALL_PREFIXES.waiting)
    : functionCall('wait_agent', 'collaboration', { timeout_ms: WAIT_MS }, CALL_PREFIXES.waiting);
}
