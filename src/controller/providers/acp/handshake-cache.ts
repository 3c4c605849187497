import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePrivateDirectory, writePrivateFile } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import { signatureOf } from '../../../shared/node/regular-file.ts';
import type { IProviderContext } from '../port-context.ts';
import type { INamedAgent } from './agents.ts';
import { locateAgent } from './connection.ts';
import { HandshakeSchema, type IHandshake } from './frames.ts';

/** Caches the capabilities that an agent last reported. Asking it takes seconds, and every action needs them. */
export class HandshakeCache {
  latest: IHandshake | undefined;
  readonly #context: IProviderContext;
  readonly #path: string;

  /** The cache file's name includes the program's present identity, so an agent that was upgraded is asked again. */
  constructor(agent: INamedAgent, context: IProviderContext) {
    const identity = JSON.stringify([agent, signatureOf(statSync(locateAgent(agent, context)))]);
    this.#context = context;
    this.#path = join(context.cacheDirectory, `handshake-${sha256(identity).slice(0, 16)}.json`);
    try {
      this.latest = HandshakeSchema.parse(JSON.parse(readFileSync(this.#path, 'utf8')));
    } catch {
      // Without a readable cache, the agent is asked.
    }
  }

  keep(handshake: IHandshake): void {
    this.latest = handshake;
    try {
      ensurePrivateDirectory(this.#context.cacheDirectory);
      writePrivateFile(this.#path, JSON.stringify(handshake));
    } catch (error) {
      this.#context.log('A handshake could not be kept', error);
    }
  }
}
