// Works out what a state shows.

import type {State} from './address';
import {all, between, everyOf, extentOf, hasTime, incidents, overlaps, stallById, subjectById, summary} from './data';
import type {Interval, Lists, Timed} from './data';
import {formatCount, formatDuration, formatTime, words} from './format';
import {matches, termsOf} from './search';
import type {Member, Stall, Subject} from './types';

export interface View extends Lists {
  state: State;
  /** The chosen finding, incident or stall. */
  subject?: Timed<Subject>;
  range: Interval;
}

function widened(interval: Interval | undefined, share: number): Interval {
  const {from, to} = interval ?? {from: 0, to: 0};
  const margin = Math.max(1000, (to - from) * share);
  return {from: from - margin, to: to + margin};
}

export const wholeLog = widened(extentOf([between(summary.input.first, summary.input.last), ...incidents]), 0.02);

export const describeStall = (stall: Timed<Stall>): string =>
  `Storage stall at ${formatTime(stall.from)} for ${formatDuration(stall.duration_ms)}`;

function subjectOf(id: string): Timed<Subject> | undefined {
  const stall = stallById.get(id);
  if (!stall) return subjectById.get(id);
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

export const membersOf = (id: string): Lists => filtered(all, (item) => belongsTo(item, id));

/** Returns the range that the reader has set, unless the address holds nonsense. */
export function rangeIn(state: State): Interval | undefined {
  const range = between(state.from, state.to);
  return range.from < range.to ? range : undefined;
}

export function viewOf(state: State): View {
  const subject = subjectOf(state.show);
  const members = subject ? membersOf(subject.id) : all;
  const terms = termsOf(state.filter);
  const range = rangeIn(state);
  const lists = filtered(members, (item) =>
    (!state.server || item.server === state.server) &&
    (!state.cause || ('cause' in item && item.cause === state.cause)) &&
    (!range || overlaps(item, range)) &&
    matches(item, terms));
  const natural = subject && hasTime(subject) ? widened(extentOf([subject, ...everyOf(members)]), 0.1) : wholeLog;
  return {...lists, state, subject, range: range ?? natural};
}
