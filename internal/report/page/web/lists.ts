// The four lists under the timeline, and the filters above them.

import {cleared, go, link} from './address';
import {subjectLink} from './choose';
import {all, data, everyOf, hasManyServers, isSample, labelOf, listNames, summary} from './data';
import type {Interval, Timed} from './data';
import {showCommand} from './detail';
import {byId, html, show} from './dom';
import type {Content} from './dom';
import {formatDuration, formatList, formatNumber, formatTime, shortPlace, words} from './format';
import {causeLabel, failureLabel} from './labels';
import {List} from './list';
import type {Column} from './list';
import {idIn, termsOf} from './search';
import type {LogRecord, Member, Stall, Trace} from './types';
import type {View} from './view';

const start: Column<Interval> = {
  key: 'start', title: `Start (${summary.zone})`, className: 'tight', value: (item) => item.from || 0, content: (item) => formatTime(item.from, true),
};
const took: Column<{duration_ms: number}> = {
  key: 'took', title: 'Took', className: 'figure tight', falls: true, value: (item) => item.duration_ms, content: (item) => formatDuration(item.duration_ms),
};

/** A column of text from the log, which may be too long for its cell. */
function textColumn<T>(key: string, title: string, className: string, value: (item: T) => string | undefined): Column<T> {
  return {key, title, className, value, content: (item) => [html('bdi', {title: value(item) ?? ''}, value(item) ?? '')]};
}

const server = textColumn<Member>('server', 'Server', 'narrow', (item) => hasManyServers ? labelOf(item.server) : '');
const place: Column<Member> = {
  key: 'place', title: 'Line', className: 'narrow', value: (item) => item.place,
  content: ({place = ''}) => [html('bdi', {title: place}, shortPlace(place))],
};

const traceColumns = (title: string): Column<Timed<Trace>>[] => [
  start,
  took,
  {
    key: 'name', title, className: 'name', value: (t) => t.name,
    content: (t) => [link({open: t.id}, t.name), ...failureLabel(t.error_type)],
  },
  {key: 'status', title: 'Status', value: (t) => t.status},
  {key: 'cause', title: 'Cause', value: (t) => t.cause, content: (t) => causeLabel(t.cause)},
  textColumn('client', 'Client', 'narrow', (t) => t.client),
  textColumn('user', 'User', 'narrow keeps-end', (t) => t.user),
  textColumn('object', 'Object', 'wide', (t) => t.object),
];

/** Goes by time, but a log begins with the notices of its start, and those would fill the first rows. */
const troubleFirst = (record: Timed<LogRecord>): number => (record.from || 0) + (record.kind ? 0 : Number.MAX_SAFE_INTEGER / 2);

/** Goes by length, but a sync, a defragmentation or an election explains the slow requests around it, which last longer. */
const reasonsFirst = ({work, duration_ms}: Trace): number => -duration_ms - (work && work !== 'request' ? Number.MAX_SAFE_INTEGER / 2 : 0);

const requests = new List({
  name: 'requests', title: 'Slow requests', items: all.requests, columns: [...traceColumns('Request'), server], sortedBy: 'took', firstRows: 12, rowsOnPaper: 100,
});
const records = new List<Timed<LogRecord>>({
  name: 'records', title: 'Log records', items: all.records, sortedBy: troubleFirst, firstRows: 6, rowsOnPaper: 30,
  columns: [
    {...start, title: `Time (${summary.zone})`},
    {key: 'what', title: 'What', value: (r) => r.what, content: (r) => [link({open: r.id}, r.what)]},
    {key: 'error', title: 'Error', value: (r) => words(r.error_type)},
    {key: 'status', title: 'Status', value: (r) => r.status},
    textColumn('client', 'Client', 'narrow', (r) => r.client),
    textColumn('user', 'User', 'narrow keeps-end', (r) => r.user),
    {key: 'message', title: 'Message', className: 'message', value: (r) => r.message, content: (r) => [html('span', {}, r.message)]},
    server,
    place,
  ],
});
const stalls = new List<Timed<Stall>>({
  name: 'stalls', title: 'Storage stalls', items: all.stalls, sortedBy: 'start', firstRows: 8, rowsOnPaper: 100,
  columns: [
    {...start, content: (s) => [subjectLink(s.id, formatTime(s.from, true))]},
    {...took, title: 'Lasted'},
    {key: 'requests', title: 'Requests held up', className: 'figure', falls: true, value: (s) => s.requests},
    {key: 'reason', title: 'Reason', value: (s) => words(s.reason)},
    server,
  ],
});
const operations = new List<Timed<Trace>>({
  name: 'operations', title: 'Calls without a request, and other operations', items: all.operations,
  columns: [...traceColumns('Operation'), textColumn('message', 'Message', 'narrow', (t) => t.message), server, place], sortedBy: reasonsFirst, firstRows: 6, rowsOnPaper: 30,
});

const filter = byId<HTMLInputElement>('filter');
const cause = byId<HTMLSelectElement>('cause');

export function setUpLists(): void {
  const traces = [...all.requests, ...all.operations];
  const causes = summary.causes.filter(({name}) => traces.some((trace) => trace.cause === name));
  cause.append(...causes.map(({name}) => html('option', {value: name}, words(name))));
  cause.hidden = causes.length === 0;
  cause.addEventListener('input', () => go({cause: cause.value}));
  filter.addEventListener('input', () => go({filter: filter.value}, 'typing'));

  const samples = listNames.filter(isSample).map((name) => `${formatNumber(all[name].length)} of ${formatNumber(summary.counts[name])} ${name}`);
  show('capped', [
    samples.length > 0 && `This page holds ${formatList(samples)}: the slowest, and those of the worst incidents. Findings and totals count them all. `,
    data.is_cut && 'Long texts filled the page, so its lists and tables were cut short.',
  ]);
}

function noMatch({state}: View): Content {
  const id = idIn(termsOf(state.filter));
  const isNarrowed = Boolean(state.show || state.server || state.cause || state.from);
  return [
    html('p', {class: 'actions'}, [
      html('b', {}, 'Nothing on this page matches.'),
      isNarrowed && state.filter && link({...cleared, server: '', filter: state.filter}, 'Look for it in the whole page'),
      link({...cleared, server: ''}, 'Show everything'),
    ]),
    id && html('p', {}, ['If the log has that ID, this shows it: ', showCommand(id)]),
  ];
}

export function showLists(view: View): void {
  const {state} = view;
  if (filter.value !== state.filter) filter.value = state.filter;
  cause.value = state.cause;
  requests.show(view.requests);
  records.show(view.records);
  stalls.show(view.stalls);
  operations.show(view.operations);
  show('no-match', everyOf(view).length === 0 && (state.filter || state.cause || state.from || state.server) ? noMatch(view) : []);
  const filters = [state.server && `server ${labelOf(state.server)}`, state.filter && `"${state.filter}"`, state.cause && `cause ${words(state.cause)}`].filter(Boolean);
  show('filters-in-use', filters.length > 0 ? `Filtered by ${formatList(filters)}.` : '');
}

export function drawLists(onPaper: boolean): void {
  for (const list of [requests, records, stalls, operations]) list.draw(onPaper);
}
