import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rows } from '../support/matrix.ts';
import { agentPids, isAlive } from '../support/processes.ts';
import { createWorld, say, scripted } from '../support/world.ts';

describe.each(rows(['executable', 'Node'], ['Bun from source']))('the main journey on %s', (form) => {
  test.each(form === 'Node' ? rows(['claude'], ['codex']) : rows(['codex'], ['claude']))(
    '%s: run, approve, wait, repeat after a restart, continue',
    async (provider) => {
      await using world = await createWorld({ form });
      const prompt = scripted(world, { kind: 'write', path: 'note.txt', content: 'Noted\n' }, say('Written.'));
      const id = randomUUID();
      const run = ['run', prompt, '--provider', provider, '--thread', 'notes', '--id', id];

      const first = await world.cli([...run, '--json']);
      expect([first.status, first.result.status, first.result.actionId]).toEqual([3, 'needs-approval', id]);
      expect(existsSync(join(world.workspaceRoot, 'note.txt'))).toBe(false);
      expect((await world.cli(['approve', first.result.approvalId])).status).toBe(0);
      expect(await world.cli(['wait', id])).toMatchObject({ status: 0, stdout: 'Written.\n', stderr: '' });
      expect(readFileSync(join(world.workspaceRoot, 'note.txt'), 'utf8')).toBe('Noted\n');

      const agents = agentPids(world);
      expect(agents).toHaveLength(1);
      expect((await world.cli(['stop'])).result).toEqual({ state: 'stopped', threads: [] });
      expect(agents.filter(isAlive)).toEqual([]);
      expect((await world.cli(['status'])).error.code).toBe('JG_AGENT_HQ_RUNTIME_NOT_RUNNING');

      expect(await world.cli(run)).toMatchObject({ status: 0, stdout: 'Written.\n' });
      expect(world.model.timesPrompted(prompt)).toBe(1);
      const next = scripted(world, say('Continued.'));
      expect(await world.cli(['run', '--thread', 'NOTES'], { input: next })).toMatchObject({
        status: 0,
        stdout: 'Continued.\n',
      });
      expect(JSON.stringify((await world.model.waitForRequest(next)).body)).toContain('Written.');
    },
  );
});
