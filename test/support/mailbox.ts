import { EventEmitter, once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';

function decode(raw) {
  const [head, ...rest] = raw.split('\r\n\r\n');
  const body = rest.join('\n\n');
  return /encoding: base64/i.test(head) ? Buffer.from(body, 'base64').toString() : body.replaceAll('=\r\n', '');
}

/** An SMTP server on loopback, which wants a password. It refuses any address that starts with `bounce`. */
export async function openMailbox() {
  const [mails, arrivals] = [[], new EventEmitter()];
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    allowInsecureAuth: true,
    onAuth: ({ username, password }, _session, done) =>
      done(password === 'p@ss' ? null : new Error('Wrong password'), { user: username }),
    onRcptTo: ({ address }, _session, done) => done(address.startsWith('bounce') ? new Error('No such user') : null),
    async onData(stream, { envelope }, done) {
      mails.push({
        to: envelope.rcptTo.map(({ address }) => address).join(),
        from: envelope.mailFrom.address,
        body: decode(await text(stream)),
      });
      arrivals.emit('mail');
      done();
    },
  }).on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const sentTo = (address) => mails.filter(({ to }) => to === address);
  return {
    url: `smtp://hub:p%40ss@127.0.0.1:${server.server.address().port}`,
    sentTo,
    async codeFor(address, index = 0) {
      while (!sentTo(address)[index]) await once(arrivals, 'mail');
      return sentTo(address)[index].body.match(/\b\d{8}\b/)?.[0];
    },
    [Symbol.dispose]: () => server.close(),
  };
}
