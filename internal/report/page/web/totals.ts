// The tables of totals. A row's name and its count lead to just what it counts.

import {subjectLink} from './choose';
import {data, hasManyServers, labelOf, summary} from './data';
import {byId, html, show} from './dom';
import type {Content} from './dom';
import {fold} from './folded';
import type {Grid, GridRow} from './types';

const FIRST_ROWS = 8;

function gridCard({columns, is_of_messages, footnote}: Grid, rows: GridRow[], hasServer: boolean): HTMLElement {
  const countColumn = columns.findIndex(({figure}) => figure);
  const classOf = (column: number): string => columns[column].figure ? 'figure' : '';
  const contentOf = ({id, cells, example}: GridRow, column: number): Content => {
    if (column === 0 && !is_of_messages) return [subjectLink(id, cells[0]), example && html('small', {class: 'example muted'}, example)];
    return column === countColumn ? [subjectLink(id, cells[column])] : cells[column];
  };
  const withServer = (cells: HTMLElement[], server: HTMLElement): HTMLElement[] => hasServer ? cells.toSpliced(countColumn, 0, server) : cells;
  const line = (row: GridRow): HTMLElement => html('tr', {}, withServer(
    row.cells.map((_, i) => html('td', {class: i === countColumn ? 'figure counted' : classOf(i)}, contentOf(row, i))),
    html('td', {class: 'narrow', title: row.server}, labelOf(row.server))));
  const body = html('tbody');
  // Messages are long, and get the whole width.
  const isWide = is_of_messages || rows.some((row) => row.example);
  return html('div', {class: `card scrolls${isWide ? ' full' : ''}`}, [
    html('table', {}, [
      html('thead', {}, [html('tr', {}, withServer(columns.map(({title}, i) => html('th', {class: classOf(i)}, title)), html('th', {}, 'server')))]),
      body,
    ]),
    fold(body, rows, line, FIRST_ROWS, 'rows'),
    footnote && html('p', {class: 'muted'}, footnote),
  ]);
}

export function showTotals(server: string): void {
  const cards = (summary.grids ?? []).flatMap((grid, index) => {
    const rows = data.rows.filter((row) => row.grid === index && (!server || row.server === server));
    return rows.length > 0 ? [gridCard(grid, rows, hasManyServers && !server)] : [];
  });
  show('grids', cards);
  byId('totals-scope').textContent = `of slow requests and records, for ${summary.filter ? 'the matching part' : 'the whole log'}${server && ` of ${labelOf(server)}`}`;
  byId('totals').hidden = cards.length === 0;
}
