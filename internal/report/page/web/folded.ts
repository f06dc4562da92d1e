// Long lists show their first items, and the rest on demand or on paper.

import {button} from './dom';
import {formatNumber} from './format';

/**
 * Fills a list with its first items, and returns the button for the rest, if there is any.
 * The rest is made only when it is needed, since there may be thousands.
 */
export function fold<T>(list: HTMLElement, items: T[], make: (item: T) => HTMLElement, first: number, noun: string): HTMLElement | undefined {
  // One more item takes no more room than the button would.
  const shown = items.length <= first + 1 ? items.length : first;
  list.append(...items.slice(0, shown).map(make));
  if (shown === items.length) return undefined;

  let later: HTMLElement[] | undefined;
  const complete = (): HTMLElement[] => {
    if (!later) {
      later = items.slice(shown).map(make);
      for (const element of later) list.appendChild(element).classList.add('folded');
    }
    return later;
  };
  addEventListener('beforeprint', () => list.isConnected && complete());
  const more = button('more', `Show all ${formatNumber(items.length)} ${noun}`, () => {
    const elements = complete();
    for (const element of elements) element.classList.remove('folded');
    more.remove();
    elements[0].tabIndex = -1;
    elements[0].focus();
  });
  return more;
}
