// The panel with one request, operation or record.

import {currentState, go, link} from './address';
import {subjectLink} from './choose';
import {all, incidents, recordById, stallById, summary, traceById} from './data';
import type {Timed} from './data';
import {byId, copyable, definitions, fill, html, muted} from './dom';
import type {Content} from './dom';
import {formatDuration, formatStamp, words} from './format';
import {causeLabel, failureLabel} from './labels';
import {idIn} from './search';
import type {LogRecord, Member, Trace} from './types';
import {describeStall} from './view';
import {attributeList, waterfallOf} from './waterfall';

const dialog = byId<HTMLDialogElement>('detail');

/** The ID must be hexadecimal digits and dashes, since the reader will give this to a shell. */
export const showCommand = (id: string): HTMLElement => copyable(`klogtrace show ${id} LOG...`, 'the command');

const lines = (items: Node[]): Node[] => items.map((item) => html('div', {}, [item]));

const incidentsOf = (member: Member): Node[] =>
  lines(incidents.filter(({id}) => member.part_of?.includes(id)).map(({id, title}) => subjectLink(id, title)));

function stallsOf(trace: Trace): Node[] {
  const stalls = (trace.held_by ?? []).flatMap((id) => stallById.get(id) ?? []).sort((a, b) => a.from - b.from);
  return lines(stalls.map((stall) => subjectLink(stall.id, describeStall(stall))));
}

function recordsOf(trace: Trace): Node[] {
  const records = all.records.filter((record) => record.trace_id === trace.trace_id).slice(0, 10);
  return lines(records.map((record) => link({open: record.id}, record.message)));
}

function traceDetail(trace: Timed<Trace>): Content {
  const failedSpan = trace.waterfall.spans.find((span) => span.error);
  return [
    html('dl', {id: 'facts'}, definitions([
      trace.path ? ['Path', trace.path] : ['Object', trace.object],
      ['Client', trace.client && [trace.client, trace.client_address && trace.client_address !== trace.client && muted(` at ${trace.client_address}`)]],
      ['User', trace.user],
      ['Status', trace.status?.toString()],
      ['Priority level', trace.priority_level],
      ['Time', `${formatDuration(trace.duration_ms)} from ${formatStamp(trace.from)} ${summary.zone}`],
      ['Cause', trace.cause && [...causeLabel(trace.cause), trace.detail && !trace.webhooks?.[1] && muted(` (${trace.detail})`)]],
      ['Webhooks', lines((trace.webhooks ?? []).map(({name, count, total_ms}) =>
        html('span', {}, [name, muted(` ${formatDuration(total_ms)}${count > 1 ? ` in ${count} calls` : ''}`)])))],
      ['Message', trace.message],
      ['Error', trace.error ?? failedSpan?.error],
      ['Held up by', stallsOf(trace)],
      ['Incident', incidentsOf(trace)],
      ['Records', recordsOf(trace)],
      ['Server', trace.server],
      ['Trace ID', [copyable(trace.trace_id, 'the trace ID')]],
      ['Line', trace.place && [copyable(trace.place, 'the file and line')]],
      ['In a terminal', [showCommand(trace.trace_id)]],
    ])),
    ...waterfallOf(trace),
  ];
}

function recordDetail(record: Timed<LogRecord>): Content {
  const request = traceById.get(record.trace_id ?? '');
  return [
    html('p', {id: 'message'}, record.message),
    html('dl', {id: 'facts'}, definitions([
      ['Time', record.time && `${formatStamp(record.from)} ${summary.zone}`],
      ['About', record.name],
      ['Client', record.client],
      ['User', record.user],
      ['Incident', incidentsOf(record)],
      ['Request', request && [link({open: request.id}, `${request.name}, ${formatDuration(request.duration_ms)}`)]],
      ['Server', record.server],
      ['Line', record.place && [copyable(record.place, 'the file and line')]],
      ['Trace ID', record.trace_id && [copyable(record.trace_id, 'the trace ID')]],
    ])),
    html('h3', {}, 'Attributes'),
    attributeList(record.attributes),
  ];
}

function contentOf(id: string): [title: Content, body: Content] {
  // A link that was written by hand may have the audit ID.
  const trace = traceById.get(id) ?? traceById.get(id.replaceAll('-', ''));
  if (trace) return [[trace.name, ...failureLabel(trace.error_type)], traceDetail(trace)];
  const record = recordById.get(id);
  if (record) return [[record.what, record.error_type && muted(`: ${words(record.error_type)}`)], recordDetail(record)];
  const traceID = idIn(id.split('.'));
  return ['Not on this page', [traceID ? html('p', {}, ['If the log has that ID, this shows it: ', showCommand(traceID)]) : 'The address names no request.']];
}

export function showDetail(id: string): void {
  if (!id) {
    dialog.close();
    return;
  }
  const [title, body] = contentOf(id);
  fill(byId('detail-title'), {}, title);
  fill(byId('detail-body'), {}, body);
  if (!dialog.open) dialog.showModal();
  byId('detail-title').focus();
}

export function setUpDetail(): void {
  const close = (): void => go({open: ''});
  byId('close').addEventListener('click', close);
  // Escape closes the dialog by itself. This event comes late, when another may be open already.
  dialog.addEventListener('cancel', close);
  dialog.addEventListener('close', () => !dialog.open && currentState().open && close());
  // A press on the backdrop reaches the dialog, from a point to its left.
  dialog.addEventListener('mousedown', (event) => event.clientX < dialog.getBoundingClientRect().left && close());
}
