/** The operator who owns a task, or decides on a plan, when none is named. */
export const LOCAL_OPERATOR = 'local';
