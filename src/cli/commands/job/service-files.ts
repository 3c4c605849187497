// The files and commands with which systemd and launchd run one command every minute, for the present user.

import { join } from 'node:path';

export interface IServiceDefinition {
  /** Letters, digits and hyphens. */
  name: string;
  command: string[];
  env: Record<string, string>;
  home: string;
  configHome: string;
  uid: number;
}

export interface IService {
  files: { path: string; text: string }[];
  /** The commands that start it once its files are written. */
  start: string[][];
  /** The command that stops it. It fails if the service is not running. */
  stop: string[];
  /** What else the person should know. */
  remark: string;
}

function forSystemd({ name, command, env, configHome }: IServiceDefinition): IService {
  // systemd reads C escapes between quotes, and expands % everywhere and $ in a command.
  const quote = (text: string): string => JSON.stringify(text).replaceAll('%', '%%');
  const lines = (...all: string[]): string => `${all.join('\n')}\n`;
  const path = join(configHome, 'systemd/user', name);
  const service = lines(
    '[Unit]',
    'Description=Start a jg-agent-hq controller if its work is due',
    '',
    '[Service]',
    'Type=oneshot',
    '# The controller has to outlive the command that starts it.',
    'KillMode=process',
    'LogLevelMax=notice',
    ...Object.entries(env).map(([key, value]) => `Environment=${quote(`${key}=${value}`)}`),
    `ExecStart=${command.map((word, at) => (at === 0 ? quote(word) : quote(word).replaceAll('$', '$$$$'))).join(' ')}`,
  );
  const timer = lines(
    '[Unit]',
    'Description=Look for due jg-agent-hq work',
    '',
    '[Timer]',
    'OnCalendar=minutely',
    'AccuracySec=1s',
    '',
    '[Install]',
    'WantedBy=timers.target',
  );
  return {
    files: [
      { path: `${path}.service`, text: service },
      { path: `${path}.timer`, text: timer },
    ],
    start: [
      ['systemctl', '--user', 'daemon-reload'],
      ['systemctl', '--user', 'enable', '--now', `${name}.timer`],
    ],
    stop: ['systemctl', '--user', 'disable', '--now', `${name}.timer`],
    remark: 'To have it run while you are logged out too: loginctl enable-linger',
  };
}

function forLaunchd({ name, command, env, home, uid }: IServiceDefinition): IService {
  const element = (tag: string, text: string): string =>
    `<${tag}>${text.replace(/[&<>]/g, (each) => `&#${each.charCodeAt(0)};`)}</${tag}>`;
  const path = join(home, 'Library/LaunchAgents', `${name}.plist`);
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${element('string', name)}
  <key>ProgramArguments</key><array>${command.map((word) => element('string', word)).join('')}</array>
  <key>EnvironmentVariables</key><dict>${Object.entries(env)
    .map(([key, value]) => element('key', key) + element('string', value))
    .join('')}</dict>
  <key>StartInterval</key><integer>60</integer>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;
  return {
    files: [{ path, text }],
    start: [['launchctl', 'bootstrap', `gui/${uid}`, path]],
    stop: ['launchctl', 'bootout', `gui/${uid}/${name}`],
    remark: 'It runs while you are logged in, and the Mac is awake.',
  };
}

export function serviceFor(platform: string, definition: IServiceDefinition): IService {
  return platform === 'darwin' ? forLaunchd(definition) : forSystemd(definition);
}
