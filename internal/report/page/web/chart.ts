// Draws the timeline. From the top: incidents as bars, requests by start and duration
// in front of the stalls' bands, and a lane for operations and for each kind of record.

import {go} from './address';
import {LANE_HEIGHT, LEFT, durationAxis, durationScale, labelAt, timeAxis, timeScale} from './axes';
import type {TimeScale} from './axes';
import {choose} from './choose';
import {all, bands, incidents, isAbout, isSample, labelOf, marks, overlaps, summary} from './data';
import type {Interval, Timed} from './data';
import {byId, fill, html, onClick, show, svg} from './dom';
import {formatCount, formatDuration, formatTime, words} from './format';
import {causeLabel, coloured, shapeOf, withIcon} from './labels';
import {setRange} from './range';
import type {Trace} from './types';
import {describeStall, membersOf} from './view';
import type {View} from './view';

const TOP = 10;
const INCIDENT_ROWS = 3;
const INCIDENT_HEIGHT = 10;
const PLOT_HEIGHT = 230;
const AXIS_HEIGHT = 26;
const MOST_UNTHINNED = 500;

/** Something on a lane or a band: its time, its tooltip, and what a click does. */
interface Piece extends Interval {
  title: string;
  act: () => void;
}

/** The tooltip is made when the pointer comes, which halves the elements of a full chart. */
export function titled(element: SVGElement, title: string, act: () => void): SVGElement {
  element.addEventListener('pointerenter', () => element.prepend(svg('title', {}, title)), {once: true});
  return onClick(element, act);
}

/** Of very many items, leaves out those that a later one in the same place would hide. */
export function thinned<T>(items: T[], placeOf: (item: T) => number[]): T[] {
  if (items.length <= MOST_UNTHINNED) return items;
  return [...new Map(items.map((item) => [placeOf(item).map((at) => Math.round(at / 2)).join(), item])).values()];
}

const zoomTo = ({from, to}: Interval): void => setRange({from: from - 1000, to: to + 1000});

const describeTrace = (trace: Trace): string =>
  `${trace.name}: ${[formatDuration(trace.duration_ms), words(trace.cause)].filter(Boolean).join(', ')}\n${trace.path || (trace.object ?? '')}`;

/** Reports whether the view is of all that a server has, of which the page may list only some. */
const isUnfiltered = ({subject, state}: View): boolean => !subject && !state.filter && !state.cause;

const isOnServer = ({state}: View, item: {server: string}): boolean => !state.server || item.server === state.server;

function recordPieces(view: View, lane: string): Piece[] {
  if (isUnfiltered(view)) {
    return marks.filter((m) => m.lane === lane && isOnServer(view, m)).map((m) =>
      ({...m, title: `${formatTime(m.from)}: ${formatCount(m.count, 'record')}`, act: () => zoomTo(m)}));
  }
  return view.records.filter((r) => r.lane === lane).map((r) =>
    ({from: r.from, to: r.to, title: `${formatTime(r.from)}: ${r.what}`, act: () => go({open: r.id})}));
}

/** Only a choice takes lanes away, so that the chart keeps its height while the reader types or zooms. */
function lanesOf(view: View): {name: string; className: string; pieces: Piece[]}[] {
  const members = view.subject && membersOf(view.subject.id);
  const operations = [{name: 'etcd work', isStorage: true}, {name: 'operations', isStorage: false}].flatMap(({name, isStorage}) => {
    const isHere = (trace: Trace): boolean => Boolean(trace.work) === isStorage && isOnServer(view, trace);
    const pieces = view.operations.filter(isHere).map((t) => ({from: t.from, to: t.to, title: describeTrace(t), act: () => go({open: t.id})}));
    return (members ?? all).operations.some(isHere) ? [{name, className: 'operation', pieces}] : [];
  });
  const records = summary.lanes.filter((lane) => (members?.records ?? marks).some((m) => m.lane === lane && isOnServer(view, m)));
  return [...operations, ...records.map((name) => ({name, className: 'mark', pieces: recordPieces(view, name)}))];
}

function drawLane({name, className, pieces}: ReturnType<typeof lanesOf>[number], top: number, {x, range, right}: TimeScale): SVGElement[] {
  const ground = svg('rect', {class: 'lane', x: LEFT, y: top + 1, width: right - LEFT, height: LANE_HEIGHT - 2});
  const visible = thinned(pieces.filter((piece) => overlaps(piece, range)), ({from, to}) => [x(from), x(to)]);
  return [ground, labelAt(name, top + LANE_HEIGHT / 2), ...visible.map(({from, to, title, act}) =>
    titled(svg('rect', {class: className, x: x(from) - 1, y: top + 4, width: Math.max(2, x(to) - x(from)), height: LANE_HEIGHT - 8}), title, act))];
}

function drawBands(view: View, top: number, bottom: number, {x, range}: TimeScale): SVGElement[] {
  const band = (className: string, {from, to, title, act}: Piece): SVGElement => {
    const place = {x: x(from), y: top, width: Math.max(2, x(to) - x(from) - 1)};
    return titled(svg('g', {class: className}, [
      svg('rect', {class: 'band', ...place, height: bottom - top}), svg('rect', {class: 'band-top', ...place, height: 3}),
    ]), title, act);
  };
  // Stalls that the page does not list are still drawn, as stretches that stand for several.
  const stretches = isSample('stalls') && !view.subject ? bands.filter((b) => overlaps(b, range) && isOnServer(view, b)) : [];
  const stalls = (view.subject ? view.stalls : all.stalls).filter((s) => overlaps(s, range) && isOnServer(view, s));
  const placeOf = ({from, to}: Interval): number[] => [x(from), x(to)];
  return [
    ...thinned(stretches, placeOf).map((b) => band('stretch', {...b, title: `${formatCount(b.count, 'stall')} from ${formatTime(b.from)}`, act: () => zoomTo(b)})),
    ...thinned(stalls, placeOf).map((s) => band('stall', {
      ...s, title: `${describeStall(s)}, ${formatCount(s.requests, 'request')}\n${labelOf(s.server)}`, act: () => choose(s.id),
    })),
  ];
}

function drawIncidents(view: View, {x, range}: TimeScale): SVGElement[] {
  const ends = Array<number>(INCIDENT_ROWS).fill(-Infinity);
  const visible = incidents.filter((incident) => overlaps(incident, range) && isAbout(incident, view.state.server));
  return thinned(visible, ({from, to}) => [x(from), x(to)]).map((incident) => {
    const left = x(incident.from), width = Math.max(4, x(incident.to) - left);
    const free = ends.findIndex((end) => end < left);
    const row = free >= 0 ? free : ends.indexOf(Math.min(...ends));
    ends[row] = Math.max(ends[row], left + width + 1);
    const isFaint = view.subject && view.subject.id !== incident.id;
    return titled(svg('rect', {
      class: isFaint ? 'incident-bar faint' : 'incident-bar', 'data-severity': incident.severity,
      x: left, y: TOP + row * INCIDENT_HEIGHT, width, height: INCIDENT_HEIGHT - 2, rx: 2,
    }), incident.title, () => choose(incident.id));
  });
}

function drawRequest(request: Timed<Trace>, y: number, {x}: TimeScale): SVGElement {
  return titled(coloured(svg('g', {class: 'request'}, [
    svg('line', {class: 'extent', x1: x(request.from), x2: x(request.to), y1: y, y2: y}),
    shapeOf(request.cause, x(request.from), y),
  ]), request.cause), describeTrace(request), () => go({open: request.id}));
}

/** Draws for that width in pixels. The viewBox lets it fit any other, such as that of paper. */
export function drawChart(view: View, width: number): void {
  const scale = timeScale(view.range, width);
  const lanes = lanesOf(view);
  const hasPlot = all.requests.length > 0;
  const plotTop = TOP + (incidents.length > 0 ? INCIDENT_ROWS * INCIDENT_HEIGHT + 4 : 0);
  const plotBottom = plotTop + (hasPlot ? PLOT_HEIGHT : 0);
  const bottom = plotBottom + lanes.length * LANE_HEIGHT;
  const y = durationScale(plotTop, plotBottom);
  // The slowest are drawn last, on top.
  const requests = view.requests.filter((r) => overlaps(r, view.range)).sort((a, b) => a.duration_ms - b.duration_ms);
  fill(byId('chart'), {viewBox: `0 0 ${width} ${bottom + AXIS_HEIGHT}`}, [
    ...timeAxis(scale, TOP, bottom),
    ...hasPlot ? durationAxis(scale, y) : [],
    ...drawBands(view, plotTop, bottom, scale),
    incidents.length > 0 && labelAt('incidents', TOP + INCIDENT_HEIGHT),
    ...drawIncidents(view, scale),
    ...lanes.flatMap((lane, i) => drawLane(lane, plotBottom + i * LANE_HEIGHT, scale)),
    ...thinned(requests, (r) => [scale.x(r.from), y(r.duration_ms)]).map((request) => drawRequest(request, y(request.duration_ms), scale)),
  ]);
}

export function showLegend(): void {
  const entries = summary.causes.filter(({name}) => all.requests.some((r) => r.cause === name)).map(({name}) => causeLabel(name));
  const place = {x: -6, y: -7, width: 12};
  if (bands.length > 0) {
    entries.push(withIcon([svg('rect', {class: 'band', ...place, height: 14}), svg('rect', {class: 'band-top', ...place, height: 3})], 'storage stall'));
  }
  if (marks.length > 0) entries.push(withIcon([svg('rect', {class: 'mark', x: -1, y: -5, width: 2, height: 10})], 'log records'));
  show('legend', entries.map((entry) => html('li', {}, entry)));
}
