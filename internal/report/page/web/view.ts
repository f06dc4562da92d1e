// Works out what a state shows.

import type {State} from './address';
import {all, between, everyOf, extentOf, findingsOn, hasTime, incidents, isAbout, logsOf, overlaps, rowById, stallById, subjectById, summary} from './data';
import type {Interval, Lists, Timed} from './data';
import {formatCount, formatDuration, formatTime, words} from './format';
import {matches, termsOf} from './search';
import type {GridRow, Member, Stall, Subject} from './types';

export interface View extends Lists {
  state: State;
  /** The chosen finding, incident, stall or row of a table. */
  subject?: Timed<Subject>;
  range: Interval;
}

function widened(interval: Interval | undefined, share: number): Interval {
  const {from, to} = interval ?? {from: 0, to: 0};
  const margin = Math.max(1000, (to - from) * share);
  return {from: from - margin, to: to + margin};
}

/** Returns the time that a server's logs cover. */
export const timeOf = (server: string): Interval | undefined => extentOf(logsOf(server).map(({first, last}) => between(first, last)));

export const wholeLog = (server: string): Interval =>
  widened(extentOf([timeOf(server) ?? between(summary.input.first, summary.input.last), ...incidents.filter((incident) => isAbout(incident, server))]), 0.02);

export const describeStall = (stall: Timed<Stall>): string =>
  `Storage stall at ${formatTime(stall.from)} for ${formatDuration(stall.duration_ms)}`;

function subjectOfRow({id, grid, cells, server, count, first, last}: GridRow): Timed<Subject> {
  const columns = summary.grids?.[grid].columns ?? [];
  const figures = columns.flatMap(({title, figure}, i) => figure ? [`${title}: ${cells[i]}`] : []);
  const title = `${columns[0].title}: ${cells.filter((_, i) => !columns[i].figure).join(', ')}`;
  return {id, kind: 'row', severity: 'note', title, evidence: [figures.join(', ')], servers: [server], count, ...between(first, last)};
}

function subjectOf({show: id, server}: State): Timed<Subject> | undefined {
  const [stall, row] = [stallById.get(id), rowById.get(id)];
  if (row) return subjectOfRow(row);
  if (!stall) return findingsOn(server).find((finding) => finding.id === id) ?? subjectById.get(id);
  return {
    id, kind: 'storage_stall', severity: 'warning', title: describeStall(stall), servers: [stall.server],
    evidence: [`It held up ${formatCount(stall.requests, 'request')}.${stall.reason ? ` Reason: ${words(stall.reason)}.` : ''}`],
    count: 1, requests: stall.requests, from: stall.from, to: stall.to,
  };
}

function filtered(lists: Lists, wanted: (item: Lists[keyof Lists][number]) => boolean): Lists {
  return {
    requests: lists.requests.filter(wanted),
    operations: lists.operations.filter(wanted),
    stalls: lists.stalls.filter(wanted),
    records: lists.records.filter(wanted),
  };
}

const belongsTo = (item: Member & {held_by?: string[]}, id: string): boolean =>
  item.id === id || Boolean(item.part_of?.includes(id) || item.held_by?.includes(id));

/** Returns the IDs whose members stand for a subject. An incident that was concluded from its effects, as a member that was down is, has none of its own. */
export function sourcesOf(id: string): string[] {
  if (everyOf(all).some((item) => belongsTo(item, id))) return [id];
  const own = subjectById.get(id);
  const isOwn = (cause?: Subject): boolean => cause?.id === id || (id.startsWith('finding-') && cause?.kind === own?.kind && cause?.reason === own?.reason);
  return incidents.filter(({caused_by}) => caused_by && isOwn(subjectById.get(caused_by))).map((effect) => effect.id);
}

export function membersOf(id: string, server = ''): Lists {
  const sources = sourcesOf(id);
  return filtered(all, (item) => (!server || item.server === server) && sources.some((source) => belongsTo(item, source)));
}

/** Returns the range that the reader has set, unless the address holds nonsense. */
export function rangeIn(state: State): Interval | undefined {
  const range = between(state.from, state.to);
  return range.from < range.to ? range : undefined;
}

export function viewOf(state: State): View {
  const subject = subjectOf(state);
  const members = subject ? membersOf(subject.id) : all;
  const terms = termsOf(state.filter);
  const range = rangeIn(state);
  const lists = filtered(members, (item) =>
    (!state.server || item.server === state.server) &&
    (!state.cause || ('cause' in item && item.cause === state.cause)) &&
    (!range || overlaps(item, range)) &&
    matches(item, terms));
  const natural = subject && hasTime(subject) ? widened(extentOf([subject, ...everyOf(members)]), 0.1) : wholeLog(state.server);
  return {...lists, state, subject, range: range ?? natural};
}
