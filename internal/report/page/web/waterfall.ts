// The bars of a request's spans, and the attributes of the one that is chosen.

import {button, definitions, fill, html} from './dom';
import {formatDuration, words} from './format';
import {coloured, failureLabel} from './labels';
import type {Attribute, Span, Trace} from './types';

export const attributeList = (attributes: Attribute[] = []): HTMLElement => html('dl', {id: 'attributes'}, definitions(attributes));

function spanRow(span: Span, length: number, namesSource: boolean, select: () => void): HTMLElement {
  const percent = (ms: number): string => `${100 * Math.min(1, Math.max(0, ms / length))}%`;
  const remarks = [
    span.webhook ?? words(span.phase), namesSource && span.source && `from the ${words(span.source).replace(/^audit$/, 'audit log')}`,
    span.linked && 'separate block', span.estimated && 'place estimated',
  ];
  const name = html('span', {class: 'name'}, [
    html('span', {}, span.name), html('small', {class: 'muted'}, remarks.filter(Boolean).join(', ')), ...failureLabel(span.error && 'failed'),
  ]);
  name.style.setProperty('--depth', String(span.depth));
  const bar = coloured(html('span', {class: span.estimated ? 'bar estimated' : 'bar'}), span.phase);
  bar.style.setProperty('--left', percent(span.offset_ms));
  bar.style.setProperty('--width', percent(span.duration_ms));
  return button('bare', [name, html('span', {class: 'track'}, [bar]), html('span', {class: 'figure'}, formatDuration(span.duration_ms))], select);
}

function attributesOf(span: Span): Node[] {
  const start = span.depth > 0 ? formatDuration(Math.max(0, span.offset_ms)) : '';
  return [html('h3', {}, `Attributes of ${span.name}`), attributeList([['starts after', start], ['error', span.error ?? ''], ...span.attributes ?? []])];
}

export function waterfallOf({waterfall: {spans, cut}}: Trace): Node[] {
  const roots = spans.filter((span) => span.depth === 0);
  const length = Math.max(...roots.map((root) => root.offset_ms + root.duration_ms)) || 1;
  const namesSource = roots.length > 1 || roots[0].source === 'audit' || roots[0].source === 'request_line';
  const attributes = html('div');
  const rows = spans.map((span) => spanRow(span, length, namesSource, () => select(span)));
  const select = (selected: Span): void => {
    rows.forEach((row, i) => row.ariaPressed = String(spans[i] === selected));
    fill(attributes, {}, attributesOf(selected));
  };
  select(spans[0]);
  return [
    html('h3', {}, 'Waterfall'),
    html('ol', {id: 'waterfall'}, rows.map((row, i) => html('li', spans[i].depth === 0 ? {class: 'root'} : {}, [row]))),
    ...cut ? [html('p', {class: 'muted'}, 'This is too large to show in full. The command above gives all of it.')] : [],
    attributes,
  ];
}
