// The top of the page, its title, and the account of what was read.

import {go} from './address';
import {between, findingsOn, hasManyServers, hasTime, incidents, isAbout, isAboutInput, labelOf, logsOf, partOf, recordById, summary, traceById} from './data';
import {byId, fill, html, show} from './dom';
import {formatCount, formatList, formatNumber, formatRange, formatStamp, isOneDay} from './format';
import {severityLabel} from './labels';
import type {Server} from './types';
import {timeOf} from './view';
import type {View} from './view';

const {servers, input, verdict} = summary;

const describe = ({name, version}: Server): string => version ? `${labelOf(name)}, ${version}` : labelOf(name);

function scopeOf(server: string): (string | undefined)[] {
  const logs = logsOf(server);
  if (logs.length === 0) return [hasManyServers ? formatCount(servers.length, 'server') : servers.map(describe).at(0), ...summary.scope];
  const covered = timeOf(server);
  const total = (of: 'blocks' | 'requests'): number => logs.reduce((sum, log) => sum + log[of], 0);
  const own = incidents.filter((incident) => isAbout(incident, server));
  return [
    formatList(logs.map(describe)),
    covered && `${isOneDay ? formatStamp(covered.from).slice(0, 11) : ''}${formatRange(covered)}`,
    `${formatCount(own.length, 'incident')}, ${formatCount(total('blocks'), 'block')}, ${formatCount(total('requests'), 'slow request')}`,
  ];
}

/** What the logs cannot show stands right under the verdict, since it says how far that can be trusted. */
export function showHeading(server: string): void {
  byId<HTMLSelectElement>('server').value = server;
  byId('verdict').textContent = partOf(server)?.verdict ?? verdict;
  show('scope', [...scopeOf(server), summary.filter && `Only what matches ${summary.filter}`].map((text) => text && html('li', {}, text)));
  // Several servers may have the same gap.
  const gaps = new Map(findingsOn(server).filter(isAboutInput).map((gap) => [gap.title, gap]));
  show('gaps', [...gaps.values()].map((gap) => html('li', {'data-severity': gap.severity}, [
    severityLabel(gap), html('b', {}, `${gap.title}.`), ` ${gap.next ?? gap.evidence?.[0] ?? ''}`,
  ])));
}

export function setUpHeading(): void {
  const chooser = byId<HTMLSelectElement>('server');
  chooser.append(...servers.filter((s) => !s.log_of).map((s) => html('option', {value: s.name}, describe(s))));
  chooser.hidden = !hasManyServers;
  chooser.addEventListener('input', () => go({server: chooser.value, show: '', from: '', to: ''}));
  showWhatWasRead();
}

function serverRow(server: Server): HTMLElement {
  const covered = between(server.first, server.last);
  return html('tr', {}, [
    html('td', {}, server.log_of ? `${server.name} of ${labelOf(server.log_of)}` : server.name),
    ...[server.service, server.version, hasTime(covered) ? formatRange(covered) : ''].map((text) => html('td', {}, text ?? '')),
    ...[server.blocks, server.requests].map((n) => html('td', {class: 'figure'}, formatNumber(n))),
  ]);
}

function showWhatWasRead(): void {
  const found = [formatCount(input.blocks, 'Trace block'), formatCount(input.requests, 'slow request'), formatCount(input.records, 'record')];
  byId('amount').textContent = `${formatCount(input.lines, 'line')} in ${formatCount(input.files, 'file')}, with ${formatList(found)}`;
  fill(byId('servers'), {}, servers.map(serverRow));
  byId('servers-card').hidden = servers.length === 0;
}

/** Tells tabs and steps of the history apart: what is open, then which log it is. */
export function showTitle({state, subject}: View): void {
  const trace = traceById.get(state.open);
  const opened = trace ? `${trace.name} ${trace.trace_id.slice(0, 8)}` : recordById.get(state.open)?.what;
  const others = hasManyServers ? ` +${servers.length - 1}` : '';
  const who = state.server ? labelOf(state.server) : servers.length > 0 && servers[0].label + others;
  const when = input.first?.slice(0, 16).replace('T', ' ');
  document.title = [opened ?? subject?.title, state.filter && `"${state.filter}"`, who, when, partOf(state.server)?.verdict ?? verdict, 'klogtrace'].filter(Boolean).join(' · ');
}
