// Joins the parts: the address gives a state, the state a view, and each part shows its share of that.

import {currentState, onStateChange} from './address';
import type {State} from './address';
import {drawChart, showLegend} from './chart';
import {showChosen} from './chosen';
import {all, everyOf, incidents} from './data';
import {setUpDetail, showDetail} from './detail';
import {byId} from './dom';
import {formatRange} from './format';
import {setUpHeading, showHeading, showTitle} from './heading';
import {drawLists, setUpLists, showLists} from './lists';
import {setUpRange} from './range';
import {addEvidenceToIncidents, showChronology, showFindings, showIncidents} from './subjects';
import {showTotals} from './totals';
import {drawTracks} from './tracks';
import {setUpTraffic, showTraffic} from './traffic';
import {viewOf} from './view';

/** About the width of a sheet within its margins, in pixels. */
const PAPER_WIDTH = 720;

let view = viewOf(currentState());
let shown: State | undefined;
let isOnPaper = false;

const widthOf = (id: string): number => isOnPaper ? PAPER_WIDTH : byId(id).getBoundingClientRect().width;

function redrawCharts(): void {
  drawChart(view, widthOf('chart'));
  drawTracks(view, widthOf('tracks'));
}

/** Leaves alone the parts that stay the same, so that they keep the focus and what was unfolded. */
function render(): void {
  const [before, state] = [shown, currentState()];
  const changed = (...keys: (keyof State)[]): boolean => keys.some((key) => state[key] !== before?.[key]);
  [view, shown] = [viewOf(state), state];
  if (changed('server')) {
    showHeading(state.server);
    showChronology(state.server);
    showFindings(state.server);
    showIncidents(state.server);
    showTotals(state.server);
  }
  if (changed('server', 'show')) showChosen(view);
  if (changed('server', 'show', 'filter', 'cause', 'from', 'to', 'sort')) {
    byId('range').textContent = formatRange(view.range);
    // The lists go first: they may add a scroll bar, which narrows the chart.
    showLists(view);
    drawChart(view, widthOf('chart'));
  }
  if (changed('server', 'show', 'from', 'to')) drawTracks(view, widthOf('tracks'));
  if (changed('server', 'show', 'filter', 'from', 'to', 'by')) showTraffic(view);
  if (changed('open')) showDetail(state.open);
  showTitle(view);
}

function layOut(onPaper: boolean): void {
  isOnPaper = onPaper;
  if (onPaper) addEvidenceToIncidents();
  drawLists(onPaper);
  redrawCharts();
}

byId('explorer').hidden = everyOf(all).length + incidents.length === 0;
setUpHeading();
setUpLists();
setUpRange();
setUpTraffic();
setUpDetail();
showLegend();
onStateChange(render);
render();
if (view.subject || view.state.filter || view.state.from) byId('explorer').scrollIntoView();
addEventListener('resize', redrawCharts);
addEventListener('beforeprint', () => layOut(true));
addEventListener('afterprint', () => layOut(false));
