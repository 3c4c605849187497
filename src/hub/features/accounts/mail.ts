// The mails that the hub sends, and the SMTP connection that sends them.

import { invalidRequest } from '../../../shared/base/errors.ts';
import type { ILog } from '../../../shared/node/log.ts';
import type { IHubLocale } from '../../contracts/index.ts';
import type { IMailer, IMailKind } from '../../core/index.ts';

const TIMEOUT_MS = 10_000;

type ITemplate = (hub: string, code: string) => [subject: string, text: string];

const TEMPLATES = {
  registration: {
    en: (hub: string, code: string) => [
      'Your sign-up code',
      `Your code is ${code}\n\nIt creates an account at ${hub}, and works for ten minutes. If you did not ask for it, ignore this mail.`,
    ],
    'zh-CN': (hub: string, code: string) => [
      '你的注册验证码',
      `你的验证码是 ${code}\n\n它用于在 ${hub} 创建账号，十分钟内有效。如果不是你本人操作，请忽略此邮件。`,
    ],
  },
  registered: {
    en: (hub: string) => [
      'You already have an account',
      `Someone asked to sign up at ${hub} with this address, which has an account already. Sign in there, or reset your password.`,
    ],
    'zh-CN': (hub: string) => ['你已有账号', `有人用此邮箱在 ${hub} 申请注册，但它已有账号。请直接登录，或重置密码。`],
  },
  reset: {
    en: (hub: string, code: string) => [
      'Your password reset code',
      `Your code is ${code}\n\nIf this address has an account at ${hub}, the code resets its password, and works for ten minutes. If you did not ask for it, ignore this mail.`,
    ],
    'zh-CN': (hub: string, code: string) => [
      '你的密码重置验证码',
      `你的验证码是 ${code}\n\n如果此邮箱在 ${hub} 有账号，可用它重置密码，十分钟内有效。如果不是你本人操作，请忽略此邮件。`,
    ],
  },
  changed: {
    en: (hub: string) => [
      'Your password was changed',
      `The password of your account at ${hub} was reset, and all its devices were signed out. If that was not you, tell whoever runs the hub.`,
    ],
    'zh-CN': (hub: string) => [
      '你的密码已更改',
      `你在 ${hub} 的账号密码已重置，所有设备均已退出。如果不是你本人操作，请联系管理员。`,
    ],
  },
} satisfies Record<IMailKind, Record<IHubLocale, ITemplate>>;

/** Validates the mail settings at once. The mailer is created in a second step, once the hub knows its own URL. */
export async function connectMail(
  smtpUrl: string,
  from: string | undefined,
  log: ILog,
): Promise<(hubUrl: string) => IMailer> {
  if (!/^smtps?:\/\/./i.test(smtpUrl) || !URL.canParse(smtpUrl))
    throw invalidRequest('The SMTP URL must be like smtps://user:password@host:465 or smtp://host:587.');
  const url = new URL(smtpUrl);
  for (const name of ['connectionTimeout', 'greetingTimeout', 'socketTimeout'])
    if (!url.searchParams.has(name)) url.searchParams.set(name, String(TIMEOUT_MS));
  if (from !== undefined && !/\S@\S/.test(from))
    throw invalidRequest('--mail-from must be like hub@example.com or "Team <hub@example.com>".');
  const { createTransport } = await import('nodemailer');
  const transport = createTransport(url.href);
  return (hubUrl: string): IMailer => {
    const sender = from ?? { name: 'Agent HQ', address: `hub@${new URL(hubUrl).hostname}` };
    transport.verify().catch(({ message }: Error) => log(`The mail server cannot be used at the moment: ${message}`));
    return async (to: string, kind: IMailKind, locale: IHubLocale, code: string = ''): Promise<void> => {
      const [subject, text] = TEMPLATES[kind][locale](hubUrl, code);
      await transport.sendMail({ from: sender, to: { name: '', address: to }, subject, text });
    };
  };
}
