import { createHash } from 'node:crypto';
import type { ISkill, ISkillPreview } from '../contracts/catalog/catalog.ts';
import type { IProviderSkill } from './port-reads.ts';

export function publicSkill({ invocation: _invocation, ...skill }: IProviderSkill): ISkill {
  return {
    id: createHash('sha256')
      .update(JSON.stringify([skill.name, skill.path]))
      .digest('hex')
      .slice(0, 24),
    ...skill,
  };
}

/**
 * Finds a skill by its ID, or by its name with or without a leading `/` or `$`, and returns the text that would be sent
 * to run it.
 */
export function previewSkill(catalog: readonly IProviderSkill[], idOrName: string, args: string = ''): ISkillPreview {
  const wanted = idOrName.replace(/^[/$]/, '');
  const found =
    catalog.find((skill) => skill.name === wanted || publicSkill(skill).id === idOrName) ??
    catalog.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (!found) return { state: 'missing', skill: null, text: null };
  if (!found.isEnabled) return { state: 'disabled', skill: publicSkill(found), text: null };
  return {
    state: 'ready',
    skill: publicSkill(found),
    text: args === '' ? found.invocation : `${found.invocation} ${args}`,
  };
}
