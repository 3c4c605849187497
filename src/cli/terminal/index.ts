// What a person sees and types: tables, spinners, a turn as it runs, and the prompts for approvals and questions.
export { readAnswer } from './answers.ts';
export { askQuestions, fillInForm, type ILineReader, type IPausableView, terminalHandlers } from './ask.ts';
export { drawBar } from './bar.ts';
export { describeFolder } from './folder.ts';
export { readForm } from './form.ts';
export { followIndexing, HistoryProgress } from './history-progress.ts';
export { askYesOrNo, openKeyboard, readLine } from './keyboard.ts';
export { printEvent, printLaidOut, table } from './layout.ts';
export { outcomeMark } from './outcome-mark.ts';
export { describeRequest, describeSubject } from './request-text.ts';
export { shortId } from './short-id.ts';
export { Spinner } from './spinner.ts';
export { describeSteering, describeUndelivered, steeringDroppedBy } from './steering.ts';
export { adviseOnApproval, reportOutcome, TURN_EXIT_STATUSES } from './turn-report.ts';
export { TurnSession } from './turn-session.ts';
