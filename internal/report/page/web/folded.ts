// Long lists show a few items, and the rest on demand or on paper.

import {button} from './dom';
import {formatNumber} from './format';

/**
 * Fills a list with some of its items, and returns the button for the rest, if there is any.
 * It shows the first, or those of the lowest rank. The rest is made only when it is needed, since there may be thousands.
 */
export function fold<T>(
  list: HTMLElement, items: T[], make: (item: T) => HTMLElement, few: number, noun: string, rankOf = (_: T): number => 0,
): HTMLElement | undefined {
  // One more item takes no more room than the button would.
  const shown = new Set(items.length <= few + 1 ? items : items.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, few));
  const elements = items.map((item) => shown.has(item) ? list.appendChild(make(item)) : undefined);
  if (shown.size === items.length) return undefined;

  let later: HTMLElement[] | undefined;
  const complete = (): HTMLElement[] => {
    if (!later) {
      const whole = items.map((item, i) => elements[i] ?? make(item));
      later = whole.filter((_, i) => !elements[i]);
      for (const element of later) element.classList.add('folded');
      list.replaceChildren(...whole);
    }
    return later;
  };
  addEventListener('beforeprint', () => list.isConnected && complete());
  const more = button('more', `Show all ${formatNumber(items.length)} ${noun}`, () => {
    const added = complete();
    for (const element of added) element.classList.remove('folded');
    more.remove();
    added[0].tabIndex = -1;
    added[0].focus();
  });
  return more;
}
