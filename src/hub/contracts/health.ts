// The routes that a load balancer or a supervisor probes.

import { z } from 'zod';
import { type IHubRoutes, NO_FIELDS } from './route.ts';

const HealthSchema = z.strictObject({ status: z.literal('ok') });

export const HEALTH_ROUTES = {
  live: {
    method: 'GET',
    path: '/health/live',
    access: 'public',
    summary: 'Succeeds while the process is running',
    input: NO_FIELDS,
    result: HealthSchema,
  },
  ready: {
    method: 'GET',
    path: '/health/ready',
    access: 'public',
    summary: 'Succeeds while the database is reachable',
    input: NO_FIELDS,
    result: HealthSchema,
  },
} as const satisfies IHubRoutes;
