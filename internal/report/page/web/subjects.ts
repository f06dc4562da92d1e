// The findings, the incidents, and the one of them that is chosen.

import {cleared, link} from './address';
import {filterLink, subjectLink} from './choose';
import {everyOf, findings, hasManyServers, hasTime, incidents, isAbout, isSample, labelOf, listNames, stallById, subjectById, summary, traceById} from './data';
import type {Lists, Timed} from './data';
import {byId, copyable, html, muted, show} from './dom';
import type {Content} from './dom';
import {fold} from './folded';
import {formatCount, formatDuration, formatInstant, formatList, formatNumber, formatTime} from './format';
import {severityLabel} from './labels';
import type {Server, Step, Subject} from './types';
import {membersOf} from './view';
import type {View} from './view';

/** More findings than this would push the timeline far out of sight. */
const FIRST_FINDINGS = 3;
const FIRST_STEPS = 6;
/** A sentence of the evidence names this many. */
const NAMED_IN_EVIDENCE = 3;

/** Returns them in the order of their tags. */
const serversIn = (subject: Subject): Server[] => hasManyServers ? summary.servers.filter(({name}) => subject.servers?.includes(name)) : [];

const serversOf = (subject: Subject): string => serversIn(subject).map(({name}) => labelOf(name)).join(', ');

function evidenceOf(subject: Subject): Content {
  return [
    ...(subject.evidence ?? []).map((sentence) => html('p', {}, sentence)),
    subject.next && html('p', {class: 'next'}, [html('b', {}, 'Next: '), subject.next]),
  ];
}

function namesOf({id, names = []}: Subject): HTMLElement | false {
  return names.length > NAMED_IN_EVIDENCE && html('details', {}, [
    html('summary', {}, `Show ${formatNumber(names.length)} names`),
    html('ul', {class: 'names'}, names.map((name) => html('li', {}, [filterLink({show: id, filter: name}, name)]))),
  ]);
}

function findingItem(finding: Timed<Subject>): HTMLElement {
  const servers = serversOf(finding);
  return html('li', {class: 'finding', 'data-severity': finding.severity, 'data-id': finding.id}, [
    severityLabel(finding),
    html('div', {}, [html('h3', {}, finding.title), servers && html('p', {class: 'muted'}, `On ${servers}`), ...evidenceOf(finding), namesOf(finding)]),
    hasTime(finding) && html('span', {class: 'on-screen'}, [subjectLink(finding.id, 'Show on timeline')]),
  ]);
}

export function showFindings(server: string): void {
  const own = findings.filter((finding) => isAbout(finding, server));
  const list = html('ol', {class: 'card'});
  const more = fold(list, own, findingItem, FIRST_FINDINGS, 'findings');
  show('findings', own.length > 0 ? [list, more] : [html('p', {class: 'card padded'}, 'This server has no finding.')]);
  byId('findings-section').hidden = findings.length === 0;
}

const stepItem = (step: Step): HTMLElement => html('li', {class: 'step', 'data-severity': step.severity}, [
  severityLabel(step), subjectLink(step.incidents[0], formatTime(Date.parse(step.time))), html('span', {}, step.text),
]);

export function showChronology(server: string): void {
  const steps = (summary.chronology ?? []).filter((step) => !server || step.incidents.some((id) => subjectById.get(id)?.servers?.includes(server)));
  const list = html('ol');
  show('chronology', [list, fold(list, steps, stepItem, FIRST_STEPS, 'steps', (step) => step.rank)]);
  byId('chronology-section').hidden = steps.length === 0;
}

function incidentItem(incident: Timed<Subject>): HTMLElement {
  const length = incident.to - incident.from;
  const servers = serversIn(incident);
  const tags = servers.length > 4 ? formatCount(servers.length, 'server') : servers.map(({tag}) => tag).join(' ');
  const heading = html('span', {class: 'when'}, [
    html('b', {}, formatTime(incident.from)), length >= 100 && muted(formatDuration(length)), tags && muted(tags), severityLabel(incident),
  ]);
  // The keyboard stays in the list, so that the next incident is one Tab away.
  const reveal = (): void => byId('explorer').scrollIntoView({block: 'start'});
  return html('li', {class: 'incident', 'data-severity': incident.severity, 'data-id': incident.id}, [
    subjectLink(incident.id, [heading, html('span', {class: 'title'}, incident.brief ?? incident.title)], reveal),
  ]);
}

export function showIncidents(server: string): void {
  const items = incidents.filter((incident) => isAbout(incident, server)).map(incidentItem);
  show('incidents', items);
  const isPart = incidents.length < summary.counts.incidents;
  byId('incident-count').textContent = isPart
    ? `the gravest ${formatNumber(items.length)} of ${formatNumber(summary.counts.incidents)}`
    : `${formatNumber(items.length)}, in order of time`;
  byId('incidents-section').hidden = items.length === 0;
}

/** Paper cannot show the evidence on demand. */
export function addEvidenceToIncidents(): void {
  for (const item of document.querySelectorAll<HTMLElement>('.incident:not(:has(.on-paper))')) {
    const incident = subjectById.get(item.dataset.id ?? '');
    if (incident) item.append(html('div', {class: 'on-paper'}, evidenceOf(incident)));
  }
}

/** Says what the page holds of a subject, and how to get the rest. */
function contentsOf(subject: Timed<Subject>, members: Lists): Content {
  const counts = listNames.filter((name) => members[name].length > 0).map((name) => formatCount(members[name].length, name.slice(0, -1)));
  const held = counts.length > 0 ? `Below: its ${formatList(counts)}.` : 'It has no request and no record of its own.';
  const counted = members.stalls.length || everyOf(members).length;
  if (!listNames.some(isSample) || (counted >= subject.count && members.requests.length >= (subject.requests ?? 0))) return [held];
  const command = `klogtrace report --since ${formatInstant(subject.from)} --until ${formatInstant(subject.to + 1)} --html part.html LOG...`;
  return [`The log is long, so this page holds only ${formatList(counts) || 'its summary'}. For all of it: `, copyable(command, 'the command')];
}

function longestOf({trace_id = '', count}: Subject): Node | undefined {
  if (stallById.has(trace_id) && count > 1) return subjectLink(trace_id, 'Show the longest stall');
  return traceById.has(trace_id) ? link({open: trace_id}, 'Open the slowest') : undefined;
}

/** Links an incident to its cause, or to its effects. */
function relativesOf({id}: Subject): HTMLElement | false {
  const [cause, ...effects] = summary.chronology?.find((step) => step.incidents.includes(id))?.incidents ?? [];
  const relatives = (id === cause ? effects : [cause]).flatMap((other) => subjectById.get(other) ?? []);
  return relatives.length > 0 && html('p', {class: 'relatives'}, [
    html('b', {}, id === cause ? 'Led to: ' : 'Followed from: '),
    ...relatives.flatMap((other, i) => [i > 0 && '; ', subjectLink(other.id, other.brief ?? other.title)]),
  ]);
}

export function showChosen({state, subject}: View): void {
  for (const item of document.querySelectorAll<HTMLElement>('[data-id]')) item.ariaCurrent = item.dataset.id === subject?.id ? 'true' : null;
  keepInSight(byId('incidents').querySelector('[aria-current]'));
  if (!subject) {
    show('chosen', [state.show && html('p', {}, 'The address names something that is not on this page.')]);
    return;
  }
  const servers = serversOf(subject);
  const others = (stallById.get(subject.id)?.part_of ?? []).flatMap((id) => incidents.filter((incident) => incident.id === id));
  byId('chosen').dataset.severity = subject.severity;
  show('chosen', [
    html('h3', {}, subject.title),
    servers && html('p', {class: 'muted'}, `On ${servers}`),
    ...evidenceOf(subject),
    namesOf(subject),
    relativesOf(subject),
    html('p', {class: 'contents'}, contentsOf(subject, membersOf(subject.id))),
    html('p', {class: 'actions on-screen'}, [
      longestOf(subject),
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
