// Notifications: tells the configured commands and webhooks when work ends or needs a person, from an outbox.

export { Notifications } from './notifications.ts';
