// The inbox: what needs a person, gathered from the threads and from every other feature.

export { Inbox } from './inbox.ts';
