import { constants } from 'node:fs';
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Lanes } from '../../../shared/base/async.ts';
import { conflict, HqError } from '../../../shared/base/errors.ts';
import type { IHandlers, IHqRequest, IHqResult } from '../../contracts/commands.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ICore, IFeature } from '../../core/index.ts';
import { statePaths } from '../../system/state-root.ts';

const KEEP_MS = 7 * 24 * 3_600_000;
const MAX_FILES = 512;

/** Files that came over the wire, for inputs to attach. Each has a folder named for its ID. */
export class Uploads implements IFeature {
  readonly handlers: Pick<IHandlers, 'upload'> = { upload: (request) => this.#store(request) };
  readonly #directory: string;
  readonly #lanes = new Lanes();

  constructor({ stateRoot }: ICore) {
    this.#directory = statePaths(stateRoot).uploads;
  }

  /** Writes one part of a file. A part that is sent again changes nothing. */
  #store({ id, name, offset = 0, data }: IHqRequest<'upload'>): Promise<IHqResult<'upload'>> {
    const bytes = Buffer.from(data, 'base64');
    const path = join(this.#directory, id, name);
    return this.#lanes.run('', async (): Promise<IHqResult<'upload'>> => {
      if (offset + bytes.length > LIMITS.fileBytes)
        throw new HqError(
          'JG_AGENT_HQ_FILE_INVALID',
          `${name} is larger than the limit of ${LIMITS.fileBytes} bytes (16 MiB).`,
        );
      const [known] = await readdir(join(this.#directory, id)).catch(() => []);
      if (known === undefined) await this.#makeRoom(id);
      else if (known !== name) throw conflict(`The ID ${id} was already used for another file. Use a new ID.`);
      const file = await open(path, constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
      try {
        const { size } = await file.stat();
        if (offset > size) throw conflict(`${name} has ${size} bytes so far, so the next part starts there.`);
        await file.write(bytes, 0, bytes.length, offset);
        return { path, byteCount: Math.max(size, offset + bytes.length) };
      } finally {
        await file.close();
      }
    });
  }

  /** Makes the folder for a new upload. It deletes the uploads that are a week old and, past the limit, the oldest. */
  async #makeRoom(id: string): Promise<void> {
    await mkdir(join(this.#directory, id), { recursive: true, mode: 0o700 });
    const folders = (await readdir(this.#directory)).map((name) => join(this.#directory, name));
    const dated = await Promise.all(folders.map(async (path) => ({ path, time: (await stat(path)).mtimeMs })));
    for (const [index, { path, time }] of dated.sort((a, b) => b.time - a.time).entries())
      if (index >= MAX_FILES || Date.now() - time > KEEP_MS) await rm(path, { recursive: true, force: true });
  }
}
