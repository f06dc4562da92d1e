// Links that lead to the timeline and its lists.

import {cleared, currentState, go, link} from './address';
import type {State} from './address';
import {everyOf} from './data';
import {byId} from './dom';
import type {Content} from './dom';
import {membersOf} from './view';

/** Brings the timeline into sight, and the keyboard with it. */
export function revealTimeline(): void {
  byId('chart').focus({preventScroll: true});
  byId('explorer').scrollIntoView({block: 'start'});
}

/** Old filters would hide some of a subject's members, so they go. The chosen server stays if it has any. */
function choosing(id: string): Partial<State> {
  const {server} = currentState();
  const members = server ? everyOf(membersOf(id)) : [];
  const staysOnServer = members.length === 0 || members.some((member) => member.server === server);
  return {...cleared, show: id, server: staysOnServer ? server : ''};
}

export const choose = (id: string): void => go(choosing(id));

/** Returns a link to a finding, an incident, a stall or a row. */
export const subjectLink = (id: string, content: Content, afterwards = revealTimeline): HTMLAnchorElement => link(choosing(id), content, afterwards);

export const filterLink = (changes: Partial<State>, content: Content): HTMLAnchorElement => link({...cleared, ...changes}, content, revealTimeline);
