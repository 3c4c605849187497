/**
 * The `ws` package under an alias. Bun replaces `ws` with its own version, which makes a system call for each frame.
 */
declare module 'ws-unshimmed' {
  export { WebSocket, WebSocketServer } from 'ws';
  export const Sender: {
    frame(
      data: Buffer,
      options: { fin: boolean; opcode: number; mask: boolean; readOnly: boolean; rsv1: boolean },
    ): Buffer[];
  };
}
