// What the commands `ui`, `device` and `stop --all` need. None of it loads the dashboard's server.
export {
  ensureDashboard,
  findDashboard,
  type IDashboardWishes,
  settingsFor,
  stopDashboard,
  tryPort,
} from '../dashboard-server/control.ts';
export { Devices } from '../dashboard-server/devices.ts';
export { dashboardPaths, type IServerRecord } from '../dashboard-server/folder.ts';
export { saveSignInCode } from '../gateway/one-use-codes.ts';
