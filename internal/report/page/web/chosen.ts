// The card of the finding, incident, stall or row that is chosen.

import {cleared, link} from './address';
import {subjectLink} from './choose';
import {everyOf, incidents, isSample, listNames, stallById, subjectById, traceById} from './data';
import type {Lists, Timed} from './data';
import {byId, copyable, html, muted, show} from './dom';
import type {Content} from './dom';
import {formatCount, formatDuration, formatInstant, formatList, formatNumber, formatTime, shortPlace} from './format';
import {evidenceOf, namesOf, serversOf} from './subjects';
import type {Subject} from './types';
import {membersOf, sourcesOf} from './view';
import type {View} from './view';

const FIRST_LINES = 4;
const MOST_RELATIVES = 16;

/** Says what the page holds of a subject, and how to get the rest. */
function contentsOf(subject: Timed<Subject>, members: Lists, whole: Lists): Content {
  const counts = listNames.filter((name) => members[name].length > 0).map((name) => formatCount(members[name].length, name.slice(0, -1)));
  const what = sourcesOf(subject.id).includes(subject.id) ? `its ${formatList(counts)}` : `the ${formatList(counts)} of its effects`;
  const held = counts.length > 0 ? `Below: ${what}.` : 'It has no request and no record of its own.';
  const counted = whole.stalls.length || everyOf(whole).length;
  if (!listNames.some(isSample) || (counted >= subject.count && whole.requests.length >= (subject.requests ?? 0))) return [held];
  const command = `klogtrace report --since ${formatInstant(subject.from)} --until ${formatInstant(subject.to + 1)} --html part.html LOG...`;
  return [`The log is long, so this page holds only ${formatList(counts) || 'its summary'}. For all of it: `, copyable(command, 'the command')];
}

function longestOf({trace_id = '', count}: Subject): Node | undefined {
  if (stallById.has(trace_id) && count > 1) return subjectLink(trace_id, 'Show the longest stall');
  return traceById.has(trace_id) ? link({open: trace_id}, 'Open the slowest') : undefined;
}

/** Links an incident to its cause and its effects. */
function relativesOf({id, caused_by = ''}: Subject): Content {
  const sentence = (lead: string, relatives: Subject[]): HTMLElement | false => relatives.length > 0 && html('p', {class: 'relatives'}, [
    html('b', {}, lead), ...relatives.slice(0, MOST_RELATIVES).flatMap((other, i) => [i > 0 && '; ', subjectLink(other.id, other.brief ?? other.title)]),
  ]);
  const cause = subjectById.get(caused_by);
  return [sentence('Followed from: ', cause ? [cause] : []), sentence('Led to: ', incidents.filter((other) => other.caused_by === id))];
}

/** Cites the first lines: the work of storage that explains it, then records, then the slowest of the rest. */
function linesOf({operations, records, requests}: Lists): HTMLElement | false {
  const byTime = (a: {from: number}, b: {from: number}): number => a.from - b.from;
  const isReason = ({work}: {work?: string}): boolean => Boolean(work) && work !== 'request';
  const slowest = [requests, operations.filter((t) => !isReason(t))].flatMap((traces) => traces.toSorted((a, b) => b.duration_ms - a.duration_ms));
  const lines = [...operations.filter(isReason).sort(byTime), ...records.toSorted(byTime), ...slowest].slice(0, FIRST_LINES);
  return lines.length > 0 && html('ul', {class: 'lines'}, lines.map((line) => html('li', {}, [
    link({open: line.id}, shortPlace(line.place ?? '') || formatTime(line.from) || 'open'), ' ', line.message ?? line.name ?? '',
    'duration_ms' in line && muted(` ${formatDuration(line.duration_ms)}`),
  ])));
}

export function showChosen({state, subject}: View): void {
  for (const item of document.querySelectorAll<HTMLElement>('[data-id]')) item.ariaCurrent = item.dataset.id === subject?.id ? 'true' : null;
  keepInSight(byId('incidents').querySelector('[aria-current]'));
  if (!subject) {
    show('chosen', [state.show && html('p', {}, 'The address names something that is not on this page.')]);
    return;
  }
  const servers = serversOf(subject);
  const [members, whole] = [membersOf(subject.id, state.server), membersOf(subject.id)];
  const elsewhere = everyOf(whole).length - everyOf(members).length;
  const others = (stallById.get(subject.id)?.part_of ?? []).flatMap((id) => incidents.filter((incident) => incident.id === id));
  byId('chosen').dataset.severity = subject.severity;
  show('chosen', [
    html('h3', {}, subject.title),
    servers && html('p', {class: 'muted'}, `On ${servers}`),
    ...evidenceOf(subject),
    namesOf(subject),
    ...relativesOf(subject),
    linesOf(members),
    html('p', {class: 'contents'}, contentsOf(subject, members, whole)),
    html('p', {class: 'actions on-screen'}, [
      longestOf(subject),
      elsewhere > 0 && link({server: ''}, `Show ${formatNumber(elsewhere)} more on other servers`),
      ...others.map((incident) => subjectLink(incident.id, 'Show its incident')),
      link(cleared, 'Show everything', () => byId('chart').focus({preventScroll: true})),
    ]),
  ]);
}

/** Scrolls the list of incidents, and not the page. */
function keepInSight(item: HTMLElement | null): void {
  const list = byId('incidents');
  if (item && (item.offsetTop < list.scrollTop || item.offsetTop + item.offsetHeight > list.scrollTop + list.clientHeight)) {
    list.scrollTop = item.offsetTop - list.clientHeight / 3;
  }
}
