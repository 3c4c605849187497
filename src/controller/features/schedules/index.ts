// Schedules: starts jobs at set times, and says when the controller is next needed.

export { Schedules } from './schedules.ts';
