// For `ui --foreground`.
export { serveDashboard } from '../dashboard-server/index.ts';
