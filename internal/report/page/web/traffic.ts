// The tables of all requests, the fast ones too. Those of the whole log come ready. Those of a part are counted here.

import {go} from './address';
import {data, labelOf} from './data';
import {byId, html, show} from './dom';
import {fold} from './folded';
import {formatCount, formatDuration, formatList, formatNumber, formatRange} from './format';
import {termsOf} from './search';
import type {Figures, Traffic, TrafficRow} from './types';
import type {View} from './view';

const FIRST_ROWS = 8;
const MOST_ROWS = 100;
/** The places in a request's numbers. Its other names follow that of the server. */
const [START, MICROS, SERVER] = [0, 1, 2];

interface Request {
  numbers: number[];
  weight: number;
  ms: number;
  status: number;
}

const {traffic} = data;
const chooser = byId<HTMLSelectElement>('by');
let fastestFirst: Request[] | undefined;

function select({strata = [], names = [], origin, ways}: Traffic, {state, subject, range}: View): Request[] {
  const code = SERVER + 1 + ways.indexOf('code');
  fastestFirst ??= strata.flatMap(({weight, requests}) =>
    requests.map((numbers) => ({numbers, weight, ms: numbers[MICROS] / 1000, status: Number(names[numbers[code]])}))).sort((a, b) => a.ms - b.ms);
  const fits = termsOf(state.filter).map((term) => names.map((name) => name.toLowerCase().includes(term)));
  const [from, to] = subject || state.from ? [range.from - origin, range.to - origin] : [-Infinity, Infinity];
  return fastestFirst.filter(({numbers, ms}) =>
    (!state.server || names[numbers[SERVER]] === state.server) && numbers[START] <= to && numbers[START] + ms >= from &&
    fits.every((fit) => numbers.some((name, place) => place > SERVER && fit[name])));
}

/** Takes requests with the fastest first. */
function figuresOf(requests: Request[]): Figures {
  let [count, total_ms, throttled, failed] = [0, 0, 0, 0];
  for (const {weight, ms, status} of requests) {
    count += weight;
    total_ms += weight * ms;
    if (status === 429) throttled += weight;
    if (status >= 500) failed += weight;
  }
  const percentile = (percent: number): number => {
    let passed = 0;
    return requests.find(({weight}) => (passed += weight) * 100 >= count * percent)?.ms ?? 0;
  };
  return {count, total_ms, p50_ms: percentile(50), p99_ms: percentile(99), longest_ms: requests.at(-1)?.ms ?? 0, throttled, failed};
}

function countBy(by: string, requests: Request[], from: Traffic): Traffic['tables'][string] {
  const place = SERVER + 1 + from.ways.indexOf(by);
  const totals = new Map<number, number>();
  for (const {numbers, weight} of requests) totals.set(numbers[place], (totals.get(numbers[place]) ?? 0) + weight * numbers[MICROS]);
  const groups = new Map([...totals].sort((a, b) => b[1] - a[1]).slice(0, MOST_ROWS).map(([name]): [number, Request[]] => [name, []]));
  const others: Request[] = [];
  for (const request of requests) (groups.get(request.numbers[place]) ?? others).push(request);
  return {
    rows: [...groups].map(([name, group]) => ({name: from.names?.[name] ?? '', ...figuresOf(group)})),
    others: others.length > 0 ? figuresOf(others) : undefined,
  };
}

const exactly = (ms: number): string => ms < 9.95 ? `${ms.toFixed(1)} ms` : formatDuration(ms);

const line = (row: TrafficRow): HTMLElement => html('tr', {}, [
  html('td', {}, row.name),
  ...[formatNumber(row.count), formatDuration(row.total_ms), ...[row.p50_ms, row.p99_ms, row.longest_ms].map(exactly), ...[row.throttled, row.failed].map(formatNumber)]
    .map((text) => html('td', {class: 'figure'}, text)),
]);

function card(by: string, {rows, others, approximate}: Traffic['tables'][string]): HTMLElement {
  const body = html('tbody');
  const titles = ['count', 'total', 'median', 'p99', 'longest', '429', '5xx'].map((title) => html('th', {class: 'figure'}, title));
  return html('div', {class: 'card scrolls', 'data-by': by}, [
    html('table', {}, [html('thead', {}, [html('tr', {}, [html('th', {}, `By ${by}`), ...titles])]), body]),
    fold(body, others ? [...rows, {name: '(others)', ...others}] : rows, line, FIRST_ROWS, 'rows'),
    approximate && html('p', {class: 'muted'}, 'There were too many names to count. A light row may have lost some of its count to the others.'),
  ]);
}

export function setUpTraffic(): void {
  byId('traffic').hidden = !traffic;
  if (!traffic) return;
  chooser.append(html('option', {value: ''}, `By ${formatList(traffic.shown)}`), ...traffic.ways.map((by) => html('option', {value: by}, `By ${by}`)));
  chooser.addEventListener('input', () => go({by: chooser.value}));
}

export function showTraffic(view: View): void {
  if (!traffic) return;
  const {state, subject, range} = view;
  const isChosen = traffic.ways.includes(state.by);
  const ways = isChosen ? [state.by] : traffic.shown;
  chooser.value = isChosen ? state.by : '';
  const narrowings = [state.server && `on ${labelOf(state.server)}`, (subject || state.from) && `from ${formatRange(range)}`, state.filter && `with "${state.filter}" in a name`].filter(Boolean);
  if (narrowings.length === 0 || !traffic.strata) {
    show('traffic-tables', ways.map((by) => card(by, traffic.tables[by])));
    byId('traffic-scope').textContent = `the fast ones too, in ${data.summary.filter ? 'the matching part' : 'the whole log'}`;
    return;
  }
  const requests = select(traffic, view);
  const count = formatCount(requests.reduce((sum, {weight}) => sum + weight, 0), 'request');
  const weight = Math.max(...traffic.strata.map((stratum) => stratum.weight));
  show('traffic-tables', requests.length > 0 ? ways.map((by) => card(by, countBy(by, requests, traffic))) : []);
  byId('traffic-scope').textContent = weight > 1
    ? `about ${count} ${narrowings.join(', ')}: estimated from as few as 1 in ${formatNumber(weight)}. The command's filters give exact figures`
    : `${count} ${narrowings.join(', ')}`;
}
