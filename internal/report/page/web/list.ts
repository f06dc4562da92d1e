// A table of requests, records, stalls or operations, with its order and its length.

import {currentState, go} from './address';
import {all} from './data';
import {button, byId, fill, html, muted} from './dom';
import type {Content} from './dom';
import {formatNumber} from './format';
import type {ListName} from './types';

const MORE_ROWS = 100;

export interface Column<T> {
  /** Its name in the address. */
  key: string;
  title: string;
  /** What it sorts by. A column is left out if nothing on the page has a value for it. */
  value: (item: T) => string | number | undefined;
  /** What it shows, if not the value. */
  content?: (item: T) => Content;
  className?: string;
  /** Set if its first order is from the largest down. */
  falls?: boolean;
}

export interface ListOptions<T> {
  name: ListName;
  title: string;
  items: T[];
  columns: Column<T>[];
  /** The key of the column that it is sorted by at first, or else what gives each item its place. */
  sortedBy: string | ((item: T) => number);
  firstRows: number;
  rowsOnPaper: number;
}

/** Rows are made only when they are shown, since there may be thousands. */
export class List<T> {
  private readonly options: ListOptions<T>;
  private readonly columns: Column<T>[];
  private readonly headings: HTMLElement[];
  private readonly section: HTMLElement;
  private readonly count = html('span', {class: 'muted count', role: 'status'});
  private readonly body = html('tbody');
  private readonly more = button('more', 'Show more', () => this.showMore());
  private readonly rest = html('p', {class: 'on-paper muted'});
  private rows: T[] = [];
  private limit = 0;

  constructor(options: ListOptions<T>) {
    this.options = options;
    this.columns = options.columns.filter((column) => options.items.some((item) => column.value(item)));
    this.headings = this.columns.map((column) =>
      html('th', {class: column.className ?? '', 'data-title': column.title}, [button('bare', column.title, () => this.sortBy(column))]));
    this.section = html('section', {id: options.name, class: 'list', 'aria-label': options.title}, [
      html('div', {class: 'heading'}, [html('h2', {}, options.title), this.count]),
      html('div', {class: 'card scrolls'}, [html('table', {}, [html('thead', {}, [html('tr', {}, this.headings)]), this.body]), this.more]),
      this.rest,
    ]);
    byId('lists').append(this.section);
  }

  show(items: T[]): void {
    const {column, falls} = this.order();
    const {sortedBy} = this.options;
    const valueOf = (item: T): string | number => !column && typeof sortedBy === 'function' ? sortedBy(item) : column?.value(item) ?? '';
    this.rows = items.toSorted((a, b) => (falls ? -1 : 1) * (Number(valueOf(a) > valueOf(b)) - Number(valueOf(a) < valueOf(b))));
    this.headings.forEach((heading, i) => heading.ariaSort = this.columns[i] !== column ? null : falls ? 'descending' : 'ascending');
    const total = all[this.options.name].length;
    this.count.textContent = items.length === total ? formatNumber(total) : `${formatNumber(items.length)} of ${formatNumber(total)}`;
    this.section.hidden = items.length === 0;
    this.limit = this.options.firstRows;
    this.draw(false);
  }

  draw(onPaper: boolean): void {
    const shown = this.rows.slice(0, Math.max(this.limit, onPaper ? this.options.rowsOnPaper : 0));
    const left = this.rows.length - shown.length;
    fill(this.body, {}, shown.map((item) => this.row(item)));
    this.more.hidden = left === 0;
    fill(this.more, {}, [`Show ${formatNumber(Math.min(left, MORE_ROWS))} more`, left > MORE_ROWS && muted(` of ${formatNumber(left)}`)]);
    this.rest.textContent = left > 0 ? `The page has ${formatNumber(left)} more.` : '';
  }

  private row(item: T): HTMLElement {
    const row = html('tr', {}, this.columns.map(({key, className, content, value}) =>
      html('td', {class: className ?? '', 'data-key': key}, content?.(item) ?? String(value(item) ?? ''))));
    // The whole row acts as its link, unless the reader is selecting text in it.
    row.addEventListener('click', () => getSelection()?.isCollapsed && row.querySelector('a')?.click());
    return row;
  }

  private order(): {column?: Column<T>; falls: boolean} {
    const {sort} = currentState();
    const chosen = this.columns.find(({key}) => sort.replace(/^-/, '') === `${this.options.name}.${key}`);
    const usual = this.columns.find(({key}) => key === this.options.sortedBy);
    return chosen ? {column: chosen, falls: sort.startsWith('-')} : {column: usual, falls: usual?.falls ?? false};
  }

  private sortBy(column: Column<T>): void {
    const now = this.order();
    const falls = column === now.column ? !now.falls : column.falls;
    go({sort: `${falls ? '-' : ''}${this.options.name}.${column.key}`}, 'sort');
  }

  private showMore(): void {
    const firstNew = this.limit;
    this.limit += MORE_ROWS;
    this.draw(false);
    this.body.children[firstNew].querySelector('a')?.focus();
  }
}
