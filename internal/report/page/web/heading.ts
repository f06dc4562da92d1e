// The top of the page, its title, and the account of what was read.

import {go} from './address';
import {between, hasManyServers, hasTime, labelOf, recordById, summary, tagOf, traceById} from './data';
import {byId, fill, html, show} from './dom';
import {formatCount, formatList, formatNumber, formatRange} from './format';
import type {Server} from './types';
import type {View} from './view';

const {servers, input, verdict} = summary;

const describe = ({name, version}: Server): string => version ? `${labelOf(name)}, ${version}` : labelOf(name);

export function setUpHeading(): void {
  byId('verdict').textContent = verdict;
  const who = hasManyServers ? formatCount(servers.length, 'server') : servers.map(describe).at(0);
  show('scope', [who, ...summary.scope, summary.filter && `Only what matches ${summary.filter}`].map((text) => text && html('li', {}, text)));

  const chooser = byId<HTMLSelectElement>('server');
  chooser.append(...servers.filter((s) => !s.log_of || s.requests > 0).map((s) => html('option', {value: s.name}, describe(s))));
  chooser.hidden = !hasManyServers;
  chooser.addEventListener('input', () => go({server: chooser.value, show: ''}));
  showWhatWasRead();
}

function serverRow(server: Server): HTMLElement {
  const covered = between(server.first, server.last);
  return html('tr', {}, [
    html('td', {}, `${server.tag} ${server.name}${server.log_of ? ` of ${tagOf(server.log_of)}` : ''}`.trim()),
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
  document.title = [opened ?? subject?.title, state.filter && `"${state.filter}"`, who, when, verdict, 'klogtrace'].filter(Boolean).join(' · ');
}
