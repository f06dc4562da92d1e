// The time range, and how buttons, keys and the pointer change it.

import {currentState, go} from './address';
import {LEFT, timeScale} from './axes';
import type {Interval} from './data';
import {byId, fill, svg} from './dom';
import {formatInstant} from './format';
import {viewOf, wholeLog} from './view';

const SHORTEST_RANGE = 200;
/** A drag of fewer pixels is a click. */
const SHORTEST_DRAG = 6;

const chart = byId('chart');
const currentRange = (): Interval => viewOf(currentState()).range;

/** Moves and cuts what is wanted to lie within the log. */
export function setRange(wanted: Interval, gesture = ''): void {
  const whole = wholeLog(currentState().server);
  const length = Math.min(Math.max(wanted.to - wanted.from, SHORTEST_RANGE), whole.to - whole.from);
  const from = Math.max(whole.from, Math.min((wanted.from + wanted.to - length) / 2, whole.to - length));
  go({from: formatInstant(from), to: formatInstant(from + length)}, gesture);
}

/** Moves both ends by shares of the range. */
function moveEnds(start: number, end: number): void {
  const {from, to} = currentRange();
  setRange({from: from + start * (to - from), to: to + end * (to - from)}, 'moving');
}

const moves: {id: string; keys: string[]; act: () => void}[] = [
  {id: 'earlier', keys: ['ArrowLeft'], act: () => moveEnds(-0.25, -0.25)},
  {id: 'later', keys: ['ArrowRight'], act: () => moveEnds(0.25, 0.25)},
  {id: 'zoom-in', keys: ['+', '='], act: () => moveEnds(0.25, -0.25)},
  {id: 'zoom-out', keys: ['-'], act: () => moveEnds(-0.5, 0.5)},
  {id: 'zoom-reset', keys: ['0'], act: () => go({from: '', to: '', show: ''})},
];

function dragToZoom(press: PointerEvent): void {
  if (press.button !== 0) return;
  const box = chart.getBoundingClientRect();
  const {range, right} = timeScale(currentRange(), box.width);
  const brush = chart.appendChild(svg('rect', {class: 'brush', y: 0, height: box.height}));
  const ends = (event: PointerEvent): number[] =>
    [press, event].map((e) => Math.min(right, Math.max(LEFT, e.clientX - box.left))).sort((a, b) => a - b);
  const timeAt = (x: number): number => range.from + (range.to - range.from) * (x - LEFT) / (right - LEFT);

  const drag = new AbortController();
  drag.signal.addEventListener('abort', () => brush.remove());
  addEventListener('pointercancel', () => drag.abort(), {signal: drag.signal});
  addEventListener('pointermove', (event) => {
    const [from, to] = ends(event);
    fill(brush, {x: from, width: to - from}, []);
  }, {signal: drag.signal});
  addEventListener('pointerup', (event) => {
    const [from, to] = ends(event);
    drag.abort();
    if (to - from >= SHORTEST_DRAG) setRange({from: timeAt(from), to: timeAt(to)});
  }, {signal: drag.signal});
}

export function setUpRange(): void {
  for (const {id, act} of moves) byId(id).addEventListener('click', act);
  chart.addEventListener('pointerdown', dragToZoom);
  chart.addEventListener('keydown', (event) => {
    const move = moves.find(({keys}) => keys.includes(event.key));
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move.act();
  });
}
