// Reads the report from the page, and gives each thing its place in time.

import type {Data, ListName, LogRecord, Mark, Part, Server, Severity, Stall, Subject, Trace} from './types';

/** Milliseconds since 1970. Both are NaN for what has no time. */
export interface Interval {
  from: number;
  to: number;
}

export type Timed<T> = T & Interval;

export const data: Data = JSON.parse(document.getElementById('data')?.textContent ?? '');
export const {summary} = data;

export const overlaps = (a: Interval, b: Interval): boolean => a.from <= b.to && b.from <= a.to;

export const between = (first?: string, last?: string): Interval => ({from: Date.parse(first ?? ''), to: Date.parse(last ?? '')});

export const hasTime = (interval: Interval): boolean => !Number.isNaN(interval.from);

/** Returns the shortest interval that covers all, or undefined if none has a time. */
export function extentOf(intervals: Interval[]): Interval | undefined {
  const timed = intervals.filter(hasTime);
  return timed.length > 0 ? timed.reduce((a, b) => ({from: Math.min(a.from, b.from), to: Math.max(a.to, b.to)})) : undefined;
}

function lasting<T extends {start: string; duration_ms: number}>(item: T): Timed<T> {
  const from = Date.parse(item.start);
  return {...item, from, to: from + item.duration_ms};
}

const spanning = <T extends {first?: string; last?: string}>(item: T): Timed<T> => ({...item, ...between(item.first, item.last)});

export interface Lists {
  requests: Timed<Trace>[];
  operations: Timed<Trace>[];
  stalls: Timed<Stall>[];
  records: Timed<LogRecord>[];
}

export const all: Lists = {
  requests: data.requests.map(lasting),
  operations: data.operations.map(lasting),
  stalls: data.stalls.map(lasting),
  records: data.records.map((record) => ({...record, ...between(record.time, record.time)})),
};

export const listNames: ListName[] = ['requests', 'records', 'stalls', 'operations'];

export const everyOf = (lists: Lists): Lists[ListName][number][] => listNames.flatMap((name): Lists[ListName][number][] => lists[name]);

/** Reports whether the log has more of something than the page. */
export const isSample = (name: ListName): boolean => all[name].length < summary.counts[name];

export const findings: Timed<Subject>[] = data.findings.map(spanning);
/** Their numbers are in order of time. */
export const incidents: Timed<Subject>[] = data.incidents.map(spanning).sort((a, b) => a.id.localeCompare(b.id, 'en', {numeric: true}));
export const marks: Timed<Mark>[] = data.marks.map(spanning);
export const bands: Timed<Mark>[] = data.bands.map(spanning);

const indexed = <T extends {id: string}>(items: T[]): Map<string, T> => new Map(items.map((item) => [item.id, item]));

export const subjectById = indexed([...incidents, ...findings]);
export const traceById = indexed([...all.requests, ...all.operations]);
export const rowById = indexed(data.rows);
export const stallById = indexed(all.stalls);
export const recordById = indexed(all.records);

export const hasManyServers = summary.servers.length > 1;

const serverByName = new Map(summary.servers.map((server) => [server.name, server]));

export const labelOf = (server: string): string => serverByName.get(server)?.label ?? server;

/** Returns a server's own log and its audit log. */
export const logsOf = (server: string): Server[] => summary.servers.filter(({name, log_of}) => name === server || log_of === server);

/** A subject of no server is about the input as a whole. */
export const isAbout = (subject: Subject, server: string): boolean => !server || ((subject.witnesses ?? subject.servers)?.includes(server) ?? true);

export const isAboutInput = ({kind}: Subject): boolean => kind === 'no_blocks' || kind === 'partial_input';

export const partOf = (server: string): Part | undefined => data.parts.find((part) => part.server === server);

const severities: Severity[] = ['critical', 'warning', 'note'];

/** Returns the gravest first. Those of one server sum up only its own incidents. */
export function findingsOn(server: string): Timed<Subject>[] {
  const part = partOf(server);
  const about = findings.filter((finding) => isAbout(finding, server));
  if (!part) return about;
  return [...(part.findings ?? []).map(spanning), ...about.filter(isAboutInput)].sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
}
