// The scales of the timeline, and their rules and labels.

import {all} from './data';
import type {Interval} from './data';
import {svg} from './dom';
import {formatTime, isOneDay, offsetAt} from './format';

/** The margins of the plot, in the units of its viewBox. */
export const LEFT = 76;
const RIGHT = 16;
export const LANE_HEIGHT = 18;

export interface TimeScale {
  range: Interval;
  left: number;
  right: number;
  x: (at: number) => number;
}

export function timeScale(range: Interval, width: number, left = LEFT): TimeScale {
  const right = Math.max(left + 1, width - RIGHT);
  const x = (at: number): number => left + (right - left) * Math.min(1, Math.max(0, (at - range.from) / (range.to - range.from)));
  return {range, left, right, x};
}

/** Round durations, in milliseconds, for both axes. */
const STEPS = [
  1, 2, 5, 10, 20, 50, 100, 200, 500,
  ...[1, 2, 5, 10, 20, 30].map((s) => s * 1000),
  ...[1, 2, 5, 10, 30].map((m) => m * 60_000),
  ...[1, 3, 6, 12, 24, 48, 168, 720, 2160, 8760, 87_600].map((h) => h * 3_600_000),
];

function formatStep(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${ms / 1000} s`;
  return ms < 3_600_000 ? `${ms / 60_000} min` : `${ms / 3_600_000} h`;
}

// The scale of durations is logarithmic, and the same whatever is filtered.
const durations = all.requests.map((request) => request.duration_ms);
const lowest = STEPS.findLast((step) => step <= Math.min(...durations)) ?? 1;
const highest = STEPS.find((step) => step > Math.max(lowest, ...durations)) ?? Math.max(lowest * 2, ...durations);

/** Returns the height of a duration, in a plot between top and bottom. */
export const durationScale = (top: number, bottom: number) => (ms: number): number =>
  bottom - 14 - (bottom - top - 26) * Math.log(Math.max(ms, lowest) / lowest) / Math.log(highest / lowest);

export const labelAt = (text: string, y: number): SVGElement => svg('text', {x: LEFT - 8, y: y + 4, 'text-anchor': 'end'}, text);

export function timeAxis({range, left, right, x}: TimeScale, top: number, bottom: number): SVGElement[] {
  const room = Math.max(2, (right - left) / (isOneDay ? 80 : 115));
  const step = STEPS.find((s) => (range.to - range.from) / s <= room) ?? range.to - range.from;
  const offset = offsetAt(range.from);
  const parts = [];
  for (let at = Math.ceil((range.from + offset) / step) * step - offset; at <= range.to; at += step) {
    parts.push(svg('line', {class: 'rule', x1: x(at), x2: x(at), y1: top, y2: bottom + 4}));
    if (x(at) > 30 && x(at) < right - 24) parts.push(svg('text', {x: x(at), y: bottom + 17, 'text-anchor': 'middle'}, formatTime(at, step < 1000)));
  }
  return parts;
}

export function durationAxis({right}: TimeScale, y: (ms: number) => number): SVGElement[] {
  const steps: number[] = [];
  for (const step of STEPS.filter((s) => s >= lowest && s <= highest)) {
    if (steps.every((below) => y(below) - y(step) >= LANE_HEIGHT)) steps.push(step);
  }
  return steps.flatMap((step) => [svg('line', {class: 'rule', x1: LEFT, x2: right, y1: y(step), y2: y(step)}), labelAt(formatStep(step), y(step))]);
}
