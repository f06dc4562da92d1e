// The signs of causes, severities and failures. Colour is never the only sign.

import {summary} from './data';
import {html, svg} from './dom';
import {words} from './format';
import type {Cause, Severity} from './types';

const causeNamed = (name?: string): Cause => summary.causes.find((cause) => cause.name === name) ?? summary.causes[summary.causes.length - 1];

/** Gives an element a cause's two colours, of which the stylesheet takes one. */
export function coloured<E extends HTMLElement | SVGElement>(element: E, cause?: string): E {
  const {name, colour, dark_colour} = causeNamed(cause);
  element.dataset.cause = name;
  element.style.setProperty('--on-light', colour);
  element.style.setProperty('--on-dark', dark_colour);
  return element;
}

export const shapeOf = (cause: string, x = 0, y = 0): SVGElement =>
  svg('path', {class: 'shape', d: causeNamed(cause).shape, transform: `translate(${x} ${y})`});

export const withIcon = (drawing: Node[], label: string): Node[] =>
  [svg('svg', {class: 'icon', viewBox: '-7 -7 14 14', 'aria-hidden': 'true'}, drawing), html('span', {}, label)];

export const causeLabel = (cause: string): Node[] => cause ? withIcon([coloured(shapeOf(cause), cause)], words(cause)) : [];

export const failureLabel = (errorType?: string): Node[] => errorType ? [html('span', {class: 'failed'}, `✕ ${words(errorType)}`)] : [];

const severitySigns: Record<Severity, string> = {critical: '■', warning: '▲', note: '●'};

export const severityLabel = ({severity}: {severity: Severity}): HTMLElement =>
  html('span', {class: 'severity'}, [html('span', {'aria-hidden': 'true'}, `${severitySigns[severity]} `), html('span', {}, severity)]);
