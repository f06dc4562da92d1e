// The tables of totals.

import {filterLink} from './choose';
import {data, labelOf, summary} from './data';
import {byId, html, show} from './dom';
import type {Content} from './dom';
import {fold} from './folded';
import type {Grid, GridRow} from './types';

const FIRST_ROWS = 8;

function firstCell({cells: [text], search, cause, example}: GridRow): Content {
  const name = search || cause ? filterLink({filter: search ?? '', cause: cause ?? ''}, text) : text;
  return [name, example && html('small', {class: 'example muted'}, example)];
}

function gridCard(grid: Grid, rows: GridRow[]): HTMLElement {
  const classOf = (column: number): string => grid.columns[column].figure ? 'figure' : '';
  const line = (row: GridRow): HTMLElement =>
    html('tr', {}, row.cells.map((text, i) => html('td', {class: classOf(i)}, i === 0 ? firstCell(row) : text)));
  const body = html('tbody');
  // Messages are long, and get the whole width.
  const hasMessages = rows.some((row) => row.example || !(row.search || row.cause));
  return html('div', {class: `card scrolls${hasMessages ? ' full' : ''}`}, [
    html('table', {}, [
      html('thead', {}, [html('tr', {}, grid.columns.map(({title}, i) => html('th', {class: classOf(i)}, title)))]),
      body,
    ]),
    fold(body, rows, line, FIRST_ROWS, 'rows'),
    grid.footnote && html('p', {class: 'muted'}, grid.footnote),
  ]);
}

export function showTotals(server: string): void {
  const cards = (summary.grids ?? []).flatMap((grid, index) => {
    const rows = data.rows.filter((row) => row.grid === index && (!server || row.server === server));
    return rows.length > 0 ? [gridCard(grid, rows)] : [];
  });
  show('grids', cards);
  byId('totals-scope').textContent = `for ${summary.filter ? 'the matching part' : 'the whole log'}${server && ` of ${labelOf(server)}`}`;
  byId('totals').hidden = cards.length === 0;
}
