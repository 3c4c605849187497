import { quote } from 'shell-quote';
import type { IConnectorChoices, IConnectorReport } from '../../../connector/index.ts';
import { type IConnectorOptions, runConnector } from '../../../connector/index.ts';
import type { HqClient } from '../../../controller/client/index.ts';
import { definedIn } from '../../../controller/client/run-choices.ts';
import { requirePerson } from '../../../controller/entries/host.ts';
import { type HubError, isHubError } from '../../../hub/contracts/errors.ts';
import { HqError, type IErrorCode } from '../../../shared/base/errors.ts';
import { type IInvocation, printResult, printWarning, untilStopped } from '../../framework/index.ts';
import { readRules, withClient } from '../common/index.ts';
import type { IHubConnectValues } from './flags.ts';
import { isExposed, parseHubUrl } from './settings.ts';

const CODES: Partial<Record<number, IErrorCode>> = {
  400: 'JG_AGENT_HQ_REQUEST_INVALID',
  403: 'JG_AGENT_HQ_ACCESS_DENIED',
  409: 'JG_AGENT_HQ_ACTION_CONFLICT',
  410: 'JG_AGENT_HQ_ACCESS_DENIED',
};

function explain({ status, message }: HubError): HqError {
  if (status === 401)
    return new HqError('JG_AGENT_HQ_UNAUTHENTICATED', 'This device has been revoked. Pair it again with a new --code.');
  if (status === 404) return new HqError('JG_AGENT_HQ_NOT_FOUND', 'The project is gone, or you are no longer in it.');
  return new HqError(CODES[status] ?? 'JG_AGENT_HQ_UNAVAILABLE', message);
}

function describeChoices({ providers, settings, rules }: IConnectorChoices): string {
  const given = {
    provider: providers,
    'permission-mode': settings.permissionMode,
    sandbox: settings.sandbox,
    allow: rules?.allow,
    deny: rules?.deny,
    unmatched: rules?.unmatched,
  };
  const flags = Object.entries(given).flatMap(([flag, values = []]) =>
    [values].flat().map((value) => `--${flag} ${quote([value])}`),
  );
  return flags.length > 0 ? `\nIn force until you add --reset: ${flags.join(' ')}` : '';
}

export async function connect(
  invocation: IInvocation<IHubConnectValues & { url: string | undefined }>,
): Promise<undefined> {
  const { values } = invocation;
  const location = invocation.location();
  // Only a person may connect, since a connector sets approval rules and lets others use this person's agents.
  await requirePerson('connect to a hub', location.stateRoot, false);
  const url = values.url === undefined ? undefined : parseHubUrl(values.url, 'URL');
  if (url && isExposed(url))
    printWarning(
      `${url} has no TLS, so whoever is on the way can read this device's token, and give its agents orders.`,
    );
  const onReady: IConnectorOptions['onReady'] = (ready): void => {
    const agents = ready.runtimes.map(({ provider }) => provider).join(', ');
    printResult(
      invocation,
      'hub-connected',
      ready,
      () =>
        `Connected to "${ready.project.title}" at ${ready.url}.\nYour requests there run in ${ready.workspaceRoot}, with ${agents}. Ctrl-C stops this.${describeChoices(ready.choices)}`,
    );
  };
  const run = (hq: HqClient): Promise<void> =>
    runConnector({
      hq,
      url,
      onReady,
      stateRoot: location.stateRoot,
      stopping: untilStopped(),
      workspaceRoot: location.isWorkspaceChosen ? location.workspaceRoot() : undefined,
      defaultWorkspace: location.workspaceRoot,
      code: values.code,
      project: values.project,
      deviceName: values.deviceName,
      given: {
        providers: values.provider,
        settings: definedIn({ permissionMode: values.permissionMode, sandbox: values.sandbox }) ?? {},
        rules: readRules(values),
      },
      isReset: values.reset,
      isUploading: values.uploadLocalTurns,
      report: (report: IConnectorReport) =>
        printResult(
          invocation,
          'hub-report',
          report,
          () => `${new Date().toTimeString().slice(0, 8)} ${report.message}`,
        ),
    });
  await withClient(invocation, run).catch((error: unknown): never => {
    throw isHubError(error) ? explain(error) : error;
  });
}
