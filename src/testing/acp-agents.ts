import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const OPENCODE_SWITCHES = ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD', 'CLAUDE_CODE'];

function writeSettings(directory: string, name: string, settings: object): void {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, name), JSON.stringify(settings));
}

/**
 * For each ACP agent, a function that points the agent's home folder at the scripted model, and returns the variables
 * that it also needs.
 */
export const ACP_SETUPS = {
  opencode(home: string, modelUrl: string): Record<string, string> {
    const model = {
      limit: { context: 200_000, output: 8000 },
      modalities: { input: ['text', 'image'], output: ['text'] },
    };
    writeSettings(join(home, '.config/opencode'), 'opencode.json', {
      enabled_providers: ['scripted'],
      share: 'disabled',
      permission: { bash: 'ask', edit: 'ask' },
      provider: {
        scripted: {
          npm: '@ai-sdk/anthropic',
          options: { baseURL: `${modelUrl}/v1`, apiKey: 'scripted' },
          models: { a: model, b: model },
        },
      },
    });
    return {
      ...Object.fromEntries(OPENCODE_SWITCHES.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
      OPENCODE_PURE: '1',
      // opencode asks npm for its plugin package at every start.
      npm_config_registry: modelUrl,
    };
  },
  gemini(home: string, modelUrl: string): Record<string, string> {
    writeSettings(join(home, '.gemini'), 'settings.json', {
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      tools: { useRipgrep: false },
    });
    return { GEMINI_API_KEY: 'scripted', GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_CLI_TRUST_WORKSPACE: 'true' };
  },
};
