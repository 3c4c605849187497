/**
 * The requests that a client sends by itself, for which no caller waits. On the socket, such a request does not keep the
 * process running, is not retried, and starts no controller.
 */
export const BACKGROUND_REQUESTS: WeakSet<object> = new WeakSet();
