// Codex's default models ask without waiting, and read the reply as a later message from the user.

const HEADING = 'In reply to your question:';

/** The message that carries a person's answers. A question with no answers was declined. */
export function writeQuestionReply(replies: readonly { question: string; answers: readonly string[] }[]): string {
  const describe = ({ question, answers }: (typeof replies)[number]): string =>
    `${question.replace(/^/gm, '> ')}\n\n${answers.join(', ') || 'I decline to answer.'}`;
  return [HEADING, ...replies.map(describe)].join('\n\n');
}

export function isQuestionReply(text: string): boolean {
  return text.startsWith(`${HEADING}\n\n> `);
}
