// The state of the page. It lives in the address, so that a view can be linked
// to, a reload keeps it, and Back undoes a step.

import {html} from './dom';
import type {Content} from './dom';

/** Each field is "" unless it is set. */
const blank = {
  server: '',
  /** The ID of the chosen finding, incident, stall or row. */
  show: '',
  filter: '',
  cause: '',
  /** The time range, if the reader has set one. */
  from: '',
  to: '',
  /** A list and its column, such as "requests.start", after a minus for falling order. */
  sort: '',
  /** What the table of all requests groups them by. */
  by: '',
  /** The ID of the request, operation or record that is open. */
  open: '',
};

export type State = typeof blank;

const keys = Object.keys(blank) as (keyof State)[];

export function currentState(): State {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = {...blank};
  for (const key of keys) state[key] = given.get(key) ?? '';
  return state;
}

function addressOf(changes: Partial<State>): string {
  const state = {...currentState(), ...changes};
  const query = new URLSearchParams(keys.filter((key) => state[key]).map((key) => [key, state[key]]));
  return `#${query.toString().replaceAll('%3A', ':')}`;
}

/** The changes that undo every choice but that of the server. */
export const cleared: Partial<State> = {show: '', filter: '', cause: '', from: '', to: '', open: ''};

let render = (): void => {};
let lastGesture = '';

/** Changes the state. Changes in a row of one gesture, such as typing, make one step for Back. */
export function go(changes: Partial<State>, gesture = ''): void {
  const address = addressOf(changes);
  if (address === addressOf({})) return;
  if (gesture && gesture === lastGesture) history.replaceState(null, '', address);
  else history.pushState(null, '', address);
  lastGesture = gesture;
  render();
}

/** Returns a real link, which the reader can also copy or open in a new tab. */
export function link(changes: Partial<State>, content: Content, afterwards?: () => void): HTMLAnchorElement {
  const element = html('a', {href: addressOf(changes)}, content);
  // The rest of the state may have changed since the link was made.
  for (const type of ['focus', 'pointerenter']) element.addEventListener(type, () => element.href = addressOf(changes));
  element.addEventListener('click', (event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
    afterwards?.();
  });
  return element;
}

export function onStateChange(listener: () => void): void {
  render = listener;
  addEventListener('popstate', () => {
    lastGesture = '';
    render();
  });
}
