// The dashboard's server: one process for each user, which shows every project at one address, pairs devices and pushes notices.
// It is a client of the controllers. The command line steers it through the files in its folder, with `control.ts`.

export { serveDashboard } from './server.ts';
