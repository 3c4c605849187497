import type { IAccount, IUsage, IUsageWindow } from '../contracts/catalog/accounts.ts';
import type {
  IConfiguration,
  IEffectiveSettings,
  IMcpResource,
  IMcpServer,
  IMcpTool,
  IModel,
  ISkill,
} from '../contracts/catalog/catalog.ts';

// The optional reads that a provider can offer, such as its models and skills. Return each list whole: the controller
// bounds, sorts and pages it. No read may call a model, and each should give up when its signal aborts.

export interface IInventory<Row> {
  rows: Row[];
  /** How many entries the CLI listed that could not be read. */
  unavailableCount: number;
}

export interface IProviderSkill extends Omit<ISkill, 'id'> {
  /** The text that runs the skill, such as `/name`. Arguments follow after a space. */
  invocation: string;
}

export interface IProviderConfiguration extends Pick<IConfiguration, 'instructionSources' | 'choices'> {
  settings: Partial<IEffectiveSettings>;
}

export interface IProviderMcpServer extends Pick<IMcpServer, 'name' | 'state' | 'version'> {
  /** The MCP server's tools. Null when the CLI does not list them. */
  tools: IInventory<IMcpTool> | null;
  resources: IInventory<IMcpResource> | null;
}

export type IProviderAccount = Omit<IAccount, 'provider' | 'observedAt' | 'source'>;

export type IProviderUsageWindow = Omit<IUsageWindow, 'period' | 'remainingPercent'>;

export interface IProviderUsage extends Pick<IUsage, 'ordinaryUsageAllowed' | 'credits' | 'resetCredits'> {
  windows: IProviderUsageWindow[];
  isExhausted: boolean;
}

export interface IProviderReads {
  readModels?(signal: AbortSignal): Promise<IModel[]>;
  /** The settings that a new session in this workspace would have. */
  readConfiguration?(workspaceRoot: string, signal: AbortSignal): Promise<IProviderConfiguration>;
  readSkills?(workspaceRoot: string, signal: AbortSignal): Promise<IInventory<IProviderSkill>>;
  readAccount?(signal: AbortSignal): Promise<IProviderAccount>;
  readUsage?(signal: AbortSignal): Promise<IProviderUsage>;
  /** How long a usage reading may be cached, where taking one is costly. */
  readonly usageReuseMs?: number;
}

export interface ISessionReads {
  readConfiguration?(signal: AbortSignal): Promise<IProviderConfiguration>;
  readSkills?(signal: AbortSignal): Promise<IInventory<IProviderSkill>>;
  readMcpServers?(signal: AbortSignal): Promise<IInventory<IProviderMcpServer>>;
}
