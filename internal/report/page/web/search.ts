// The text filter. It takes words and IDs as people paste them.

import {words} from './format';
import type {LogRecord, Stall, Trace} from './types';

/** What stands before a value in a block, an audit event or a request line. */
const LABEL = /\b(audit[-_.]?id|trace[-_]?id|client|srcip|sourceips|user-?agent|username|url|requesturi)["']?\s*[:=]/g;

export function termsOf(filter: string): string[] {
  return filter.toLowerCase().replace(LABEL, ' ').split(/[\s,"'`“”[\]]+/).filter(Boolean);
}

/** Returns the term that is an ID or the start of one, if there is one. */
export const idIn = (terms: string[]): string | undefined => terms.find((term) => /^[0-9a-f]{8}[0-9a-f-]{0,28}$/.test(term));

type Searchable = Trace | Stall | LogRecord;

function textsOf(item: Searchable): (string | number | undefined)[] {
  if ('waterfall' in item) {
    return [
      item.name, item.path, item.object, item.client, item.client_address, item.user_agent, item.user, item.status,
      item.message, item.priority_level, item.detail, item.error, item.audit_id, item.number && `trace ${item.number}`,
      ...[item.cause, item.error_type, item.lease, item.work].flatMap((name) => [name, words(name)]),
      ...item.waterfall.spans.flatMap((span) => [span.name, span.webhook, span.error]),
    ];
  }
  if ('message' in item) {
    // A line of the source, as in leaderelection.go:429, would pass for a status.
    const values = (item.attributes ?? []).filter(([key]) => key !== 'code.line.number').map(([, value]) => value);
    return [item.what, item.message, item.client, words(item.error_type), ...values];
  }
  return ['storage stall', words(item.reason)];
}

/** A term such as etcd-1.log:120 names a line. */
const isAt = ({place}: Searchable, term: string): boolean => /.:\d+$/.test(term) && Boolean(place?.toLowerCase().endsWith(term));

const STATUS_DIGITS = 3;

const texts = new WeakMap<Searchable, string>();

export function matches(item: Searchable, terms: string[]): boolean {
  if (terms.length === 0) return true;
  const text = texts.get(item) ?? textsOf(item).filter(Boolean).join(' ').toLowerCase();
  texts.set(item, text);
  const id = item.trace_id ?? '';
  // An audit ID is a trace ID with dashes. A short number, such as a status, is not taken for a part of one.
  return terms.every((term) => term.length < 4 && /^\d+$/.test(term)
    ? new RegExp(`(^|[^0-9a-f])${term}${term.length === STATUS_DIGITS ? '(?![0-9a-z])' : ''}`).test(text)
    : text.includes(term) || isAt(item, term) || (term.length >= 4 && id.startsWith(term.replaceAll('-', '') || '-')));
}
