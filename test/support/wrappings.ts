// The ways in which editors and the CLIs wrap a person's words in context of their own.

export const OPENED = '<ide_opened_file>The user opened the file /a/secret.ts in the IDE.</ide_opened_file>';
export const REMINDER = '<system-reminder>\nA secret note.\n</system-reminder>';
export const PREAMBLE = '# Context from my IDE setup:\n\n## Active file: secret.ts\n\n## My request for Codex:\n';
export const WRAPPINGS = [
  (words) => `${OPENED}\n${words}`,
  (words) => `<ide_selection>The user selected:\n<b>secret</b></ide_selection>\r\n${REMINDER}\n\n${words}`,
  (words) => `${words}\n\n${REMINDER}\n${REMINDER}\n`,
  (words) => `<terminal name="zsh">secret</terminal>${words}`,
  (words) => `\n\n<pasted_content id="a1">\n${words}\n</pasted_content id="a1">\n`,
  (words) => `<teammate-message teammate_id="secret">\n${words}\n</teammate-message>`,
  (answer) =>
    `<send_user_message_question_reply>\n${JSON.stringify([{ questionItemId: 'secret', answer }])}\n</send_user_message_question_reply>`,
  (words) => `${PREAMBLE}${words}\n`,
  (words) => `\r\n# Files mentioned by the user:\r\n\r\n## secret.png: /secret.png\r\n\r\n## My request:\r\n${words}`,
  (words) =>
    `<in-app-browser-context source="ambient-ui-state">secret</in-app-browser-context>\n## My request:\n${words}`,
  (words) =>
    `<heartbeat>\n<automation_id>secret</automation_id>\n<instructions>\n${words}\n</instructions>\n</heartbeat>`,
];
