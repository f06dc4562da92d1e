// The findings, the chronology and the incidents.

import {filterLink, subjectLink} from './choose';
import {findings, findingsOn, hasManyServers, hasTime, incidents, isAbout, labelOf, subjectById, summary} from './data';
import type {Timed} from './data';
import {byId, html, muted, show} from './dom';
import type {Content} from './dom';
import {fold} from './folded';
import {formatCount, formatDuration, formatNumber, formatTime, words} from './format';
import {severityLabel} from './labels';
import type {Server, Step, Subject} from './types';

/** More findings than this would push the timeline far out of sight. */
const FIRST_FINDINGS = 3;
const FIRST_STEPS = 6;
/** A sentence of the evidence names this many. */
const NAMED_IN_EVIDENCE = 3;

const serversIn = (subject: Subject): Server[] => hasManyServers ? summary.servers.filter(({name}) => subject.servers?.includes(name)) : [];

export const serversOf = (subject: Subject): string => serversIn(subject).map(({name}) => labelOf(name)).join(', ');

export function evidenceOf(subject: Subject): Content {
  return [
    ...(subject.evidence ?? []).map((sentence) => html('p', {}, sentence)),
    subject.next && html('p', {class: 'next'}, [html('b', {}, 'Next: '), subject.next]),
  ];
}

export function namesOf({id, names = []}: Subject): HTMLElement | false {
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
  const own = findingsOn(server);
  const list = html('ol', {class: 'card'});
  const more = fold(list, own, findingItem, FIRST_FINDINGS, 'findings');
  show('findings', own.length > 0 ? [list, more] : [html('p', {class: 'card padded'}, 'This server has no finding.')]);
  byId('findings-section').hidden = findings.length === 0;
}

const stepItem = (step: Step): HTMLElement => html('li', {class: 'step', 'data-severity': step.severity}, [
  severityLabel(step), subjectLink(step.incidents[0], formatTime(Date.parse(step.time))), html('span', {}, step.text),
]);

function recurrences(): HTMLElement | false {
  const told = (summary.recurring ?? []).map(({kind, reason, count, every}) =>
    `${words(kind)}${reason ? ` (${words(reason)})` : ''} ${formatCount(count, 'time')}, ${every ? `every ${every}` : 'irregularly'}`);
  return told.length > 0 && html('p', {id: 'recurring'}, [html('b', {}, 'Comes back: '), `${told.join('; ')}.`]);
}

export function showChronology(server: string): void {
  const steps = (summary.chronology ?? []).filter((step) => !server || step.incidents.some((id) => subjectById.get(id)?.witnesses?.includes(server)));
  const list = html('ol');
  show('chronology', [list, fold(list, steps, stepItem, FIRST_STEPS, 'steps', (step) => step.rank), !server && recurrences()]);
  byId('chronology-section').hidden = steps.length === 0;
}

function incidentItem(incident: Timed<Subject>): HTMLElement {
  const length = incident.to - incident.from;
  const servers = serversIn(incident);
  const where = servers.length > 1 ? formatCount(servers.length, 'server') : servers.at(0)?.label;
  const heading = html('span', {class: 'when'}, [
    html('b', {}, formatTime(incident.from)), length >= 100 && muted(formatDuration(length)), where && html('span', {class: 'muted where'}, where), severityLabel(incident),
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
  byId('incidents-section').hidden = byId('tracks-section').hidden = items.length === 0;
}

/** Paper cannot show the evidence on demand. */
export function addEvidenceToIncidents(): void {
  for (const item of document.querySelectorAll<HTMLElement>('.incident:not(:has(.on-paper))')) {
    const incident = subjectById.get(item.dataset.id ?? '');
    if (incident) item.append(html('div', {class: 'on-paper'}, evidenceOf(incident)));
  }
}
