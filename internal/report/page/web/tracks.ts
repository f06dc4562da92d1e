// Draws the incidents that the page leads with: a track for each member of storage and each host, and causes above their effects.

import {timeAxis, timeScale} from './axes';
import type {TimeScale} from './axes';
import {thinned, titled} from './chart';
import {choose, revealTimeline} from './choose';
import {between, incidents, isAbout, overlaps, subjectById, summary} from './data';
import type {Interval, Timed} from './data';
import {byId, fill, svg} from './dom';
import {words} from './format';
import type {Subject, Track} from './types';
import {rangeIn, wholeLog} from './view';
import type {View} from './view';

const ROW_HEIGHT = 15;
const MOST_ROWS = 8;
const PADDING = 5;
const AXIS_HEIGHT = 26;
/** Below this width a track's name stands above it. */
const NARROW = 700;
const NAMES_WIDTH = 190;
/** About the width of a letter. */
const LETTER = 6;
/** With so many pixels for each bar, all get a label. With a tenth of that, the grave causes do. */
const ROOMY = 60;

/** An incident on one track, or the work of storage that explains it. */
interface Bar extends Interval {
  incident: Timed<Subject>;
  track: Track;
  label: string;
  cause?: Bar;
}

/** Where a bar is drawn. It takes the room from start to end, which includes its label. */
interface Spot {
  row: number;
  left: number;
  width: number;
  start: number;
  end: number;
  label: string;
  y: number;
}

const tracks = (summary.tracks ?? []).toSorted((a, b) => a.depth - b.depth);
const trackOf = new Map(tracks.flatMap((track) => track.servers.map((server) => [server, track] as const)));

const depthOf = (incident?: Subject): number => incident?.caused_by ? 1 + depthOf(subjectById.get(incident.caused_by)) : 0;

/** Returns each cause before its effects. */
function barsOf(shown: Timed<Subject>[]): Bar[] {
  const topBars = new Map<string, Bar>();
  return shown.toSorted((a, b) => depthOf(a) - depthOf(b)).flatMap((incident) => {
    const {works = [], from, to, kind, reason} = incident;
    const own = tracks.filter((track) => track.servers.some((server) => incident.servers?.includes(server)));
    const cause = topBars.get(incident.caused_by ?? '');
    const reasons = works.flatMap((work) => {
      const track = trackOf.get(work.server);
      return track && !own.includes(track) ? [{...between(work.first, work.last), incident, track, label: work.kind, cause}] : [];
    });
    const label = kind === 'slow_requests' ? `slow: ${words(reason)}` : words(kind.startsWith('etcd') ? reason ?? kind : kind);
    const bars = own.map((track) => ({from, to, incident, track, label, cause: reasons.at(0) ?? cause}));
    topBars.set(incident.id, bars[0]);
    return [...reasons, ...bars];
  });
}

/** Takes next the track that has the fewest causes in those that are left. So a cause is below its effect only if two tracks trouble each other. */
function inOrder(shown: Track[], bars: Bar[]): Track[] {
  const left = new Set(shown);
  const crossing = bars.filter(({cause, track}) => cause && cause.track !== track);
  return shown.map(() => {
    const causes = new Map<Track, number>();
    for (const {cause, track} of crossing) if (cause && left.has(cause.track)) causes.set(track, (causes.get(track) ?? 0) + 1);
    const next = [...left].reduce((best, track) => (causes.get(track) ?? 0) < (causes.get(best) ?? 0) ? track : best);
    left.delete(next);
    return next;
  });
}

/** Gives each bar of a track the first row that is free and below its cause. */
function arrange(bars: Bar[], top: number, {x, left: edge, right}: TimeScale, spots: Map<Bar, Spot>): number {
  const rows: Spot[][] = [[]];
  const room = (right - edge) / bars.length;
  for (const bar of bars) {
    const isGraveCause = bar.incident.severity !== 'note' && !bar.incident.caused_by;
    const label = room >= ROOMY || (isGraveCause && room >= ROOMY / 10) ? bar.label : '';
    const left = x(bar.from), width = Math.max(5, x(bar.to) - left), labelWidth = label ? label.length * LETTER + 6 : 0;
    const start = left + width + labelWidth > right ? left - labelWidth : left;
    const end = start + width + labelWidth + 1;
    const above = bar.cause?.track === bar.track ? spots.get(bar.cause) : undefined;
    let row = above ? above.row + 1 : 0;
    while (row < MOST_ROWS && rows[row]?.some((other) => other.start < end && start < other.end)) row++;
    const spot = {row, left, width, start, end, label: row < MOST_ROWS ? label : '', y: top + row * ROW_HEIGHT};
    (rows[row] ??= []).push(spot);
    spots.set(bar, spot);
  }
  return rows.length * ROW_HEIGHT;
}

function drawBar({incident, track}: Bar, {left, width, start, label, y}: Spot, chosen?: string): SVGElement {
  const isLabelLeft = start < left;
  return titled(svg('g', {class: chosen === incident.id ? 'track-bar current' : 'track-bar', 'data-severity': incident.severity, 'data-incident': incident.id, 'data-track': track.name}, [
    svg('rect', {x: left, y: y + 2, width, height: ROW_HEIGHT - 4, rx: 2}),
    label && svg('text', {x: isLabelLeft ? left - 3 : left + width + 3, y: y + 11, 'text-anchor': isLabelLeft ? 'end' : 'start'}, label),
  ]), incident.title, () => {
    choose(incident.id);
    revealTimeline();
  });
}

/** A long name keeps its end, where those of pods and files differ. */
const shortened = (name: string, letters: number): string => name.length > letters ? `…${name.slice(1 - letters)}` : name;

export function drawTracks({state, subject}: View, width: number): void {
  const isNarrow = width < NARROW;
  const scale = timeScale(rangeIn(state) ?? wholeLog(state.server), width, isNarrow ? 12 : NAMES_WIDTH);
  const inSight = incidents.filter((incident) => isAbout(incident, state.server) && overlaps(incident, scale.range));
  // Nobody felt a note, and there are many. They would bury the rest.
  const felt = inSight.filter(({id, severity}) => severity !== 'note' || id === subject?.id);
  const all = barsOf(felt.some(({severity}) => severity !== 'note') ? felt : inSight);
  const bars = thinned(all, ({from, to, track}) => [scale.x(from), scale.x(to), tracks.indexOf(track) * 2]);
  // A quiet member or API server is worth seeing beside one in trouble.
  const isWanted = (track: Track): boolean => state.server ? track.servers.includes(state.server) : track.depth < 2;
  const spots = new Map<Bar, Spot>();
  let bottom = 0;
  const grounds = inOrder(tracks.filter((track) => isWanted(track) || bars.some((bar) => bar.track === track)), bars).flatMap((track) => {
    const top = bottom, heading = isNarrow ? ROW_HEIGHT : 0;
    bottom += heading + 2 * PADDING + arrange(bars.filter((bar) => bar.track === track), top + heading + PADDING, scale, spots);
    return [
      svg('line', {class: 'rule', x1: 0, x2: width, y1: bottom, y2: bottom}),
      svg('text', {class: 'track-name', x: 12, y: top + PADDING + 11}, shortened(track.name, isNarrow ? 50 : 27)),
    ];
  });
  const links = [...spots].flatMap(([{cause}, effect]) => {
    const from = cause && spots.get(cause);
    if (!from) return [];
    const x = Math.min(Math.max(effect.left, from.left), from.left + from.width - 4) + 2;
    return [svg('path', {class: 'link', d: `M${x} ${from.y + ROW_HEIGHT / 2}V${effect.y + ROW_HEIGHT / 2}H${effect.left + 2}`})];
  });
  fill(byId('tracks'), {viewBox: `0 0 ${width} ${bottom + AXIS_HEIGHT}`}, [
    ...timeAxis(scale, 0, bottom), ...grounds, ...links, ...[...spots].map(([bar, spot]) => drawBar(bar, spot, subject?.id)),
  ]);
}
