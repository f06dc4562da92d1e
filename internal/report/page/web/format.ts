// Puts values in words.

import {summary} from './data';
import type {Interval} from './data';

export const words = (identifier = ''): string => identifier === '_OTHER' ? 'other error' : identifier.replaceAll('_', ' ').replace(/\bapi\b/, 'API');

export const formatNumber = (n: number): string => n.toLocaleString('en-US');

export const formatCount = (n: number, noun: string): string => `${formatNumber(n)} ${noun}${n === 1 ? '' : 's'}`;

export const formatList = (items: string[]): string => new Intl.ListFormat('en-GB').format(items);

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms >= 7_200_000) return `${(ms / 3_600_000).toFixed(1)} h`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(2)} s` : `${(ms / 60_000).toFixed(1)} min`;
}

export const offsetAt = (at: number): number => (summary.offsets.findLast((o) => o.from <= at) ?? summary.offsets[0]).by;

/** Returns "2006-01-02 15:04:05.000" in the report's zone. */
export const formatStamp = (at: number): string =>
  Number.isNaN(at) ? '' : new Date(at + offsetAt(at)).toISOString().slice(0, 23).replace('T', ' ');

export const isOneDay = summary.input.first?.slice(0, 10) === summary.input.last?.slice(0, 10);

export const formatTime = (at: number, withMillis = false): string => formatStamp(at).slice(isOneDay ? 11 : 5, withMillis ? 23 : 19);

export const formatRange = ({from, to}: Interval): string => `${formatTime(from)} to ${formatTime(to)} ${summary.zone}`;

/** Returns RFC 3339 in UTC, as the address and the command take it. */
export const formatInstant = (at: number): string => new Date(at).toISOString();

/** Returns FILE:LINE without the folder. */
export const shortPlace = (place: string): string => place.replace(/^.*[/\\]/, '');
