// Makes elements. Text goes in as text nodes, and never as markup.

type Attributes = Record<string, string | number>;

/** What is empty or false is left out, so that `condition && element` can stand in a list. */
export type Content = string | (Node | string | false | undefined)[];

export function fill<E extends Element>(element: E, attributes: Attributes, content: Content): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  if (typeof content === 'string') element.textContent = content;
  else element.replaceChildren(...content.flatMap((child) => child ? [child] : []));
  return element;
}

export const html = <Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes = {}, content: Content = []): HTMLElementTagNameMap[Tag] =>
  fill(document.createElement(tag), attributes, content);

export const svg = (tag: keyof SVGElementTagNameMap, attributes: Attributes = {}, content: Content = []): SVGElement =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, content);

export const byId = <E extends HTMLElement = HTMLElement>(id: string): E => document.getElementById(id) as E;

/** Fills the element with that ID, and hides it if nothing is left to show. */
export function show(id: string, content: Content): void {
  const element = fill(byId(id), {}, content);
  element.hidden = !element.hasChildNodes();
}

export const muted = (text: string): HTMLElement => html('span', {class: 'muted'}, text);

export function onClick<E extends Element>(element: E, act: () => void): E {
  element.addEventListener('click', act);
  return element;
}

export const button = (className: string, content: Content, act: () => void): HTMLButtonElement =>
  onClick(html('button', {type: 'button', class: className}, content), act);

/** Returns text with a button that copies it. */
export function copyable(text: string, label: string): HTMLElement {
  const code = html('code', {}, text);
  const copy = button('copy', 'Copy', () => {
    // Where the browser gives no clipboard, the reader's own keys copy the selection.
    getSelection()?.selectAllChildren(code);
    navigator.clipboard?.writeText(text).then(() => copy.textContent = 'Copied', () => copy.textContent = 'Selected');
  });
  copy.setAttribute('aria-label', `Copy ${label}`);
  return html('span', {class: 'copyable'}, [code, copy]);
}

/** Returns the terms and values of a dl, without those that are empty. */
export const definitions = (pairs: [string, Content | undefined][]): Node[] =>
  pairs.flatMap(([term, content]) => content?.length ? [html('dt', {}, term), html('dd', {}, content)] : []);
