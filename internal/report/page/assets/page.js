// Code generated from ../web by npm run build. DO NOT EDIT.
"use strict";
(() => {
  // dom.ts
  function fill(element, attributes, content) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    if (typeof content === "string") element.textContent = content;
    else element.replaceChildren(...content.flatMap((child) => child ? [child] : []));
    return element;
  }
  var html = (tag, attributes = {}, content = []) => fill(document.createElement(tag), attributes, content);
  var svg = (tag, attributes = {}, content = []) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
  var byId = (id) => document.getElementById(id);
  function show(id, content) {
    const element = fill(byId(id), {}, content);
    element.hidden = !element.hasChildNodes();
  }
  var muted = (text) => html("span", { class: "muted" }, text);
  function onClick(element, act) {
    element.addEventListener("click", act);
    return element;
  }
  var button = (className, content, act) => onClick(html("button", { type: "button", class: className }, content), act);
  function copyable(text, label) {
    const code = html("code", {}, text);
    const copy = button("copy", "Copy", () => {
      getSelection()?.selectAllChildren(code);
      navigator.clipboard?.writeText(text).then(() => copy.textContent = "Copied", () => copy.textContent = "Selected");
    });
    copy.setAttribute("aria-label", `Copy ${label}`);
    return html("span", { class: "copyable" }, [code, copy]);
  }
  var definitions = (pairs) => pairs.flatMap(([term, content]) => content?.length ? [html("dt", {}, term), html("dd", {}, content)] : []);

  // address.ts
  var blank = {
    server: "",
    /** The ID of the chosen finding, incident, stall or row. */
    show: "",
    filter: "",
    cause: "",
    /** The time range, if the reader has set one. */
    from: "",
    to: "",
    /** A list and its column, such as "requests.start", after a minus for falling order. */
    sort: "",
    /** What the table of all requests groups them by. */
    by: "",
    /** The ID of the request, operation or record that is open. */
    open: ""
  };
  var keys = Object.keys(blank);
  function currentState() {
    const given = new URLSearchParams(location.hash.slice(1));
    const state = { ...blank };
    for (const key of keys) state[key] = given.get(key) ?? "";
    return state;
  }
  function addressOf(changes) {
    const state = { ...currentState(), ...changes };
    const query = new URLSearchParams(keys.filter((key) => state[key]).map((key) => [key, state[key]]));
    return `#${query.toString().replaceAll("%3A", ":")}`;
  }
  var cleared = { show: "", filter: "", cause: "", from: "", to: "", open: "" };
  var render = () => {
  };
  var lastGesture = "";
  function go(changes, gesture = "") {
    const address = addressOf(changes);
    if (address === addressOf({})) return;
    if (gesture && gesture === lastGesture) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
    lastGesture = gesture;
    render();
  }
  function link(changes, content, afterwards) {
    const element = html("a", { href: addressOf(changes) }, content);
    for (const type of ["focus", "pointerenter"]) element.addEventListener(type, () => element.href = addressOf(changes));
    element.addEventListener("click", (event) => {
      event.stopPropagation();
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go(changes);
      afterwards?.();
    });
    return element;
  }
  function onStateChange(listener) {
    render = listener;
    addEventListener("popstate", () => {
      lastGesture = "";
      render();
    });
  }

  // data.ts
  var data = JSON.parse(document.getElementById("data")?.textContent ?? "");
  var { summary } = data;
  var overlaps = (a, b) => a.from <= b.to && b.from <= a.to;
  var between = (first, last) => ({ from: Date.parse(first ?? ""), to: Date.parse(last ?? "") });
  var hasTime = (interval) => !Number.isNaN(interval.from);
  function extentOf(intervals) {
    const timed = intervals.filter(hasTime);
    return timed.length > 0 ? timed.reduce((a, b) => ({ from: Math.min(a.from, b.from), to: Math.max(a.to, b.to) })) : void 0;
  }
  function lasting(item) {
    const from = Date.parse(item.start);
    return { ...item, from, to: from + item.duration_ms };
  }
  var spanning = (item) => ({ ...item, ...between(item.first, item.last) });
  var all = {
    requests: data.requests.map(lasting),
    operations: data.operations.map(lasting),
    stalls: data.stalls.map(lasting),
    records: data.records.map((record) => ({ ...record, ...between(record.time, record.time) }))
  };
  var listNames = ["requests", "records", "stalls", "operations"];
  var everyOf = (lists) => listNames.flatMap((name) => lists[name]);
  var isSample = (name) => all[name].length < summary.counts[name];
  var findings = data.findings.map(spanning);
  var incidents = data.incidents.map(spanning).sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  var marks = data.marks.map(spanning);
  var bands = data.bands.map(spanning);
  var indexed = (items) => new Map(items.map((item) => [item.id, item]));
  var subjectById = indexed([...incidents, ...findings]);
  var traceById = indexed([...all.requests, ...all.operations]);
  var rowById = indexed(data.rows);
  var stallById = indexed(all.stalls);
  var recordById = indexed(all.records);
  var hasManyServers = summary.servers.length > 1;
  var serverByName = new Map(summary.servers.map((server2) => [server2.name, server2]));
  var labelOf = (server2) => serverByName.get(server2)?.label ?? server2;
  var logsOf = (server2) => summary.servers.filter(({ name, log_of }) => name === server2 || log_of === server2);
  var isAbout = (subject, server2) => !server2 || ((subject.witnesses ?? subject.servers)?.includes(server2) ?? true);
  var isAboutInput = ({ kind }) => kind === "no_blocks" || kind === "partial_input";
  var partOf = (server2) => data.parts.find((part) => part.server === server2);
  var severities = ["critical", "warning", "note"];
  function findingsOn(server2) {
    const part = partOf(server2);
    const about = findings.filter((finding) => isAbout(finding, server2));
    if (!part) return about;
    return [...(part.findings ?? []).map(spanning), ...about.filter(isAboutInput)].sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
  }

  // format.ts
  var words = (identifier = "") => identifier === "_OTHER" ? "other error" : identifier.replaceAll("_", " ").replace(/\bapi\b/, "API");
  var formatNumber = (n) => n.toLocaleString("en-US");
  var formatCount = (n, noun) => `${formatNumber(n)} ${noun}${n === 1 ? "" : "s"}`;
  var formatList = (items) => new Intl.ListFormat("en-GB").format(items);
  function formatDuration(ms) {
    if (ms < 999.5) return `${Math.round(ms)} ms`;
    if (ms >= 72e5) return `${(ms / 36e5).toFixed(1)} h`;
    return ms < 12e4 ? `${(ms / 1e3).toFixed(2)} s` : `${(ms / 6e4).toFixed(1)} min`;
  }
  var offsetAt = (at) => (summary.offsets.findLast((o) => o.from <= at) ?? summary.offsets[0]).by;
  var formatStamp = (at) => Number.isNaN(at) ? "" : new Date(at + offsetAt(at)).toISOString().slice(0, 23).replace("T", " ");
  var isOneDay = summary.input.first?.slice(0, 10) === summary.input.last?.slice(0, 10);
  var formatTime = (at, withMillis = false) => formatStamp(at).slice(isOneDay ? 11 : 5, withMillis ? 23 : 19);
  var formatRange = ({ from, to }) => `${formatTime(from)} to ${formatTime(to)} ${summary.zone}`;
  var formatInstant = (at) => new Date(at).toISOString();
  var shortPlace = (place2) => place2.replace(/^.*[/\\]/, "");

  // axes.ts
  var LEFT = 76;
  var RIGHT = 16;
  var LANE_HEIGHT = 18;
  function timeScale(range, width, left = LEFT) {
    const right = Math.max(left + 1, width - RIGHT);
    const x = (at) => left + (right - left) * Math.min(1, Math.max(0, (at - range.from) / (range.to - range.from)));
    return { range, left, right, x };
  }
  var STEPS = [
    1,
    2,
    5,
    10,
    20,
    50,
    100,
    200,
    500,
    ...[1, 2, 5, 10, 20, 30].map((s) => s * 1e3),
    ...[1, 2, 5, 10, 30].map((m) => m * 6e4),
    ...[1, 3, 6, 12, 24, 48, 168, 720, 2160, 8760, 87600].map((h) => h * 36e5)
  ];
  function formatStep(ms) {
    if (ms < 1e3) return `${ms} ms`;
    if (ms < 6e4) return `${ms / 1e3} s`;
    return ms < 36e5 ? `${ms / 6e4} min` : `${ms / 36e5} h`;
  }
  var durations = all.requests.map((request) => request.duration_ms);
  var lowest = STEPS.findLast((step) => step <= Math.min(...durations)) ?? 1;
  var highest = STEPS.find((step) => step > Math.max(lowest, ...durations)) ?? Math.max(lowest * 2, ...durations);
  var durationScale = (top, bottom) => (ms) => bottom - 14 - (bottom - top - 26) * Math.log(Math.max(ms, lowest) / lowest) / Math.log(highest / lowest);
  var labelAt = (text, y) => svg("text", { x: LEFT - 8, y: y + 4, "text-anchor": "end" }, text);
  function timeAxis({ range, left, right, x }, top, bottom) {
    const room = Math.max(2, (right - left) / (isOneDay ? 80 : 115));
    const step = STEPS.find((s) => (range.to - range.from) / s <= room) ?? range.to - range.from;
    const offset = offsetAt(range.from);
    const parts = [];
    for (let at = Math.ceil((range.from + offset) / step) * step - offset; at <= range.to; at += step) {
      parts.push(svg("line", { class: "rule", x1: x(at), x2: x(at), y1: top, y2: bottom + 4 }));
      if (x(at) > 30 && x(at) < right - 24) parts.push(svg("text", { x: x(at), y: bottom + 17, "text-anchor": "middle" }, formatTime(at, step < 1e3)));
    }
    return parts;
  }
  function durationAxis({ right }, y) {
    const steps = [];
    for (const step of STEPS.filter((s) => s >= lowest && s <= highest)) {
      if (steps.every((below) => y(below) - y(step) >= LANE_HEIGHT)) steps.push(step);
    }
    return steps.flatMap((step) => [svg("line", { class: "rule", x1: LEFT, x2: right, y1: y(step), y2: y(step) }), labelAt(formatStep(step), y(step))]);
  }

  // search.ts
  var LABEL = /\b(audit[-_.]?id|trace[-_]?id|client|srcip|sourceips|user-?agent|username|url|requesturi)["']?\s*[:=]/g;
  function termsOf(filter2) {
    return filter2.toLowerCase().replace(LABEL, " ").split(/[\s,"'`“”[\]]+/).filter(Boolean);
  }
  var idIn = (terms) => terms.find((term) => /^[0-9a-f]{8}[0-9a-f-]{0,28}$/.test(term));
  function textsOf(item) {
    if ("waterfall" in item) {
      return [
        item.name,
        item.path,
        item.object,
        item.client,
        item.client_address,
        item.user_agent,
        item.user,
        item.status,
        item.message,
        item.priority_level,
        item.detail,
        item.error,
        item.audit_id,
        item.number && `trace ${item.number}`,
        ...[item.cause, item.error_type, item.lease, item.work].flatMap((name) => [name, words(name)]),
        ...item.waterfall.spans.flatMap((span) => [span.name, span.webhook, span.error])
      ];
    }
    if ("message" in item) {
      const values = (item.attributes ?? []).filter(([key]) => key !== "code.line.number").map(([, value]) => value);
      return [item.what, item.message, item.client, words(item.error_type), ...values];
    }
    return ["storage stall", words(item.reason)];
  }
  var isAt = ({ place: place2 }, term) => /.:\d+$/.test(term) && Boolean(place2?.toLowerCase().endsWith(term));
  var STATUS_DIGITS = 3;
  var texts = /* @__PURE__ */ new WeakMap();
  function matches(item, terms) {
    if (terms.length === 0) return true;
    const text = texts.get(item) ?? textsOf(item).filter(Boolean).join(" ").toLowerCase();
    texts.set(item, text);
    const id = item.trace_id ?? "";
    return terms.every((term) => term.length < 4 && /^\d+$/.test(term) ? new RegExp(`(^|[^0-9a-f])${term}${term.length === STATUS_DIGITS ? "(?![0-9a-z])" : ""}`).test(text) : text.includes(term) || isAt(item, term) || term.length >= 4 && id.startsWith(term.replaceAll("-", "") || "-"));
  }

  // view.ts
  function widened(interval, share) {
    const { from, to } = interval ?? { from: 0, to: 0 };
    const margin = Math.max(1e3, (to - from) * share);
    return { from: from - margin, to: to + margin };
  }
  var timeOf = (server2) => extentOf(logsOf(server2).map(({ first, last }) => between(first, last)));
  var wholeLog = (server2) => widened(extentOf([timeOf(server2) ?? between(summary.input.first, summary.input.last), ...incidents.filter((incident) => isAbout(incident, server2))]), 0.02);
  var describeStall = (stall) => `Storage stall at ${formatTime(stall.from)} for ${formatDuration(stall.duration_ms)}`;
  function subjectOfRow({ id, grid, cells, server: server2, count, first, last }) {
    const columns = summary.grids?.[grid].columns ?? [];
    const figures = columns.flatMap(({ title: title2, figure }, i) => figure ? [`${title2}: ${cells[i]}`] : []);
    const title = `${columns[0].title}: ${cells.filter((_, i) => !columns[i].figure).join(", ")}`;
    return { id, kind: "row", severity: "note", title, evidence: [figures.join(", ")], servers: [server2], count, ...between(first, last) };
  }
  function subjectOf({ show: id, server: server2 }) {
    const [stall, row] = [stallById.get(id), rowById.get(id)];
    if (row) return subjectOfRow(row);
    if (!stall) return findingsOn(server2).find((finding) => finding.id === id) ?? subjectById.get(id);
    return {
      id,
      kind: "storage_stall",
      severity: "warning",
      title: describeStall(stall),
      servers: [stall.server],
      evidence: [`It held up ${formatCount(stall.requests, "request")}.${stall.reason ? ` Reason: ${words(stall.reason)}.` : ""}`],
      count: 1,
      requests: stall.requests,
      from: stall.from,
      to: stall.to
    };
  }
  function filtered(lists, wanted) {
    return {
      requests: lists.requests.filter(wanted),
      operations: lists.operations.filter(wanted),
      stalls: lists.stalls.filter(wanted),
      records: lists.records.filter(wanted)
    };
  }
  var belongsTo = (item, id) => item.id === id || Boolean(item.part_of?.includes(id) || item.held_by?.includes(id));
  function sourcesOf(id) {
    if (everyOf(all).some((item) => belongsTo(item, id))) return [id];
    const own = subjectById.get(id);
    const isOwn = (cause2) => cause2?.id === id || id.startsWith("finding-") && cause2?.kind === own?.kind && cause2?.reason === own?.reason;
    return incidents.filter(({ caused_by }) => caused_by && isOwn(subjectById.get(caused_by))).map((effect) => effect.id);
  }
  function membersOf(id, server2 = "") {
    const sources = sourcesOf(id);
    return filtered(all, (item) => (!server2 || item.server === server2) && sources.some((source) => belongsTo(item, source)));
  }
  function rangeIn(state) {
    const range = between(state.from, state.to);
    return range.from < range.to ? range : void 0;
  }
  function viewOf(state) {
    const subject = subjectOf(state);
    const members = subject ? membersOf(subject.id) : all;
    const terms = termsOf(state.filter);
    const range = rangeIn(state);
    const lists = filtered(members, (item) => (!state.server || item.server === state.server) && (!state.cause || "cause" in item && item.cause === state.cause) && (!range || overlaps(item, range)) && matches(item, terms));
    const natural = subject && hasTime(subject) ? widened(extentOf([subject, ...everyOf(members)]), 0.1) : wholeLog(state.server);
    return { ...lists, state, subject, range: range ?? natural };
  }

  // choose.ts
  function revealTimeline() {
    byId("chart").focus({ preventScroll: true });
    byId("explorer").scrollIntoView({ block: "start" });
  }
  function choosing(id) {
    const { server: server2 } = currentState();
    const members = server2 ? everyOf(membersOf(id)) : [];
    const staysOnServer = members.length === 0 || members.some((member) => member.server === server2);
    return { ...cleared, show: id, server: staysOnServer ? server2 : "" };
  }
  var choose = (id) => go(choosing(id));
  var subjectLink = (id, content, afterwards = revealTimeline) => link(choosing(id), content, afterwards);
  var filterLink = (changes, content) => link({ ...cleared, ...changes }, content, revealTimeline);

  // labels.ts
  var causeNamed = (name) => summary.causes.find((cause2) => cause2.name === name) ?? summary.causes[summary.causes.length - 1];
  function coloured(element, cause2) {
    const { name, colour, dark_colour } = causeNamed(cause2);
    element.dataset.cause = name;
    element.style.setProperty("--on-light", colour);
    element.style.setProperty("--on-dark", dark_colour);
    return element;
  }
  var shapeOf = (cause2, x = 0, y = 0) => svg("path", { class: "shape", d: causeNamed(cause2).shape, transform: `translate(${x} ${y})` });
  var withIcon = (drawing, label) => [svg("svg", { class: "icon", viewBox: "-7 -7 14 14", "aria-hidden": "true" }, drawing), html("span", {}, label)];
  var causeLabel = (cause2) => cause2 ? withIcon([coloured(shapeOf(cause2), cause2)], words(cause2)) : [];
  var failureLabel = (errorType) => errorType ? [html("span", { class: "failed" }, `✕ ${words(errorType)}`)] : [];
  var severitySigns = { critical: "■", warning: "▲", note: "●" };
  var severityLabel = ({ severity }) => html("span", { class: "severity" }, [html("span", { "aria-hidden": "true" }, `${severitySigns[severity]} `), html("span", {}, severity)]);

  // range.ts
  var SHORTEST_RANGE = 200;
  var SHORTEST_DRAG = 6;
  var chart = byId("chart");
  var currentRange = () => viewOf(currentState()).range;
  function setRange(wanted, gesture = "") {
    const whole = wholeLog(currentState().server);
    const length = Math.min(Math.max(wanted.to - wanted.from, SHORTEST_RANGE), whole.to - whole.from);
    const from = Math.max(whole.from, Math.min((wanted.from + wanted.to - length) / 2, whole.to - length));
    go({ from: formatInstant(from), to: formatInstant(from + length) }, gesture);
  }
  function moveEnds(start2, end) {
    const { from, to } = currentRange();
    setRange({ from: from + start2 * (to - from), to: to + end * (to - from) }, "moving");
  }
  var moves = [
    { id: "earlier", keys: ["ArrowLeft"], act: () => moveEnds(-0.25, -0.25) },
    { id: "later", keys: ["ArrowRight"], act: () => moveEnds(0.25, 0.25) },
    { id: "zoom-in", keys: ["+", "="], act: () => moveEnds(0.25, -0.25) },
    { id: "zoom-out", keys: ["-"], act: () => moveEnds(-0.5, 0.5) },
    { id: "zoom-reset", keys: ["0"], act: () => go({ from: "", to: "", show: "" }) }
  ];
  function dragToZoom(press) {
    if (press.button !== 0) return;
    const box = chart.getBoundingClientRect();
    const { range, right } = timeScale(currentRange(), box.width);
    const brush = chart.appendChild(svg("rect", { class: "brush", y: 0, height: box.height }));
    const ends = (event) => [press, event].map((e) => Math.min(right, Math.max(LEFT, e.clientX - box.left))).sort((a, b) => a - b);
    const timeAt = (x) => range.from + (range.to - range.from) * (x - LEFT) / (right - LEFT);
    const drag = new AbortController();
    drag.signal.addEventListener("abort", () => brush.remove());
    addEventListener("pointercancel", () => drag.abort(), { signal: drag.signal });
    addEventListener("pointermove", (event) => {
      const [from, to] = ends(event);
      fill(brush, { x: from, width: to - from }, []);
    }, { signal: drag.signal });
    addEventListener("pointerup", (event) => {
      const [from, to] = ends(event);
      drag.abort();
      if (to - from >= SHORTEST_DRAG) setRange({ from: timeAt(from), to: timeAt(to) });
    }, { signal: drag.signal });
  }
  function setUpRange() {
    for (const { id, act } of moves) byId(id).addEventListener("click", act);
    chart.addEventListener("pointerdown", dragToZoom);
    chart.addEventListener("keydown", (event) => {
      const move = moves.find(({ keys: keys2 }) => keys2.includes(event.key));
      if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      move.act();
    });
  }

  // chart.ts
  var TOP = 10;
  var INCIDENT_ROWS = 3;
  var INCIDENT_HEIGHT = 10;
  var PLOT_HEIGHT = 230;
  var AXIS_HEIGHT = 26;
  var MOST_UNTHINNED = 500;
  function titled(element, title, act) {
    element.addEventListener("pointerenter", () => element.prepend(svg("title", {}, title)), { once: true });
    return onClick(element, act);
  }
  function thinned(items, placeOf) {
    if (items.length <= MOST_UNTHINNED) return items;
    return [...new Map(items.map((item) => [placeOf(item).map((at) => Math.round(at / 2)).join(), item])).values()];
  }
  var zoomTo = ({ from, to }) => setRange({ from: from - 1e3, to: to + 1e3 });
  var describeTrace = (trace) => `${trace.name}: ${[formatDuration(trace.duration_ms), words(trace.cause)].filter(Boolean).join(", ")}
${trace.path || (trace.object ?? "")}`;
  var isUnfiltered = ({ subject, state }) => !subject && !state.filter && !state.cause;
  var isOnServer = ({ state }, item) => !state.server || item.server === state.server;
  function recordPieces(view2, lane) {
    if (isUnfiltered(view2)) {
      return marks.filter((m) => m.lane === lane && isOnServer(view2, m)).map((m) => ({ ...m, title: `${formatTime(m.from)}: ${formatCount(m.count, "record")}`, act: () => zoomTo(m) }));
    }
    return view2.records.filter((r) => r.lane === lane).map((r) => ({ from: r.from, to: r.to, title: `${formatTime(r.from)}: ${r.what}`, act: () => go({ open: r.id }) }));
  }
  function lanesOf(view2) {
    const members = view2.subject && membersOf(view2.subject.id);
    const operations2 = [{ name: "etcd work", isStorage: true }, { name: "operations", isStorage: false }].flatMap(({ name, isStorage }) => {
      const isHere = (trace) => Boolean(trace.work) === isStorage && isOnServer(view2, trace);
      const pieces = view2.operations.filter(isHere).map((t) => ({ from: t.from, to: t.to, title: describeTrace(t), act: () => go({ open: t.id }) }));
      return (members ?? all).operations.some(isHere) ? [{ name, className: "operation", pieces }] : [];
    });
    const records2 = summary.lanes.filter((lane) => (members?.records ?? marks).some((m) => m.lane === lane && isOnServer(view2, m)));
    return [...operations2, ...records2.map((name) => ({ name, className: "mark", pieces: recordPieces(view2, name) }))];
  }
  function drawLane({ name, className, pieces }, top, { x, range, right }) {
    const ground = svg("rect", { class: "lane", x: LEFT, y: top + 1, width: right - LEFT, height: LANE_HEIGHT - 2 });
    const visible = thinned(pieces.filter((piece) => overlaps(piece, range)), ({ from, to }) => [x(from), x(to)]);
    return [ground, labelAt(name, top + LANE_HEIGHT / 2), ...visible.map(({ from, to, title, act }) => titled(svg("rect", { class: className, x: x(from) - 1, y: top + 4, width: Math.max(2, x(to) - x(from)), height: LANE_HEIGHT - 8 }), title, act))];
  }
  function drawBands(view2, top, bottom, { x, range }) {
    const band = (className, { from, to, title, act }) => {
      const place2 = { x: x(from), y: top, width: Math.max(2, x(to) - x(from) - 1) };
      return titled(svg("g", { class: className }, [
        svg("rect", { class: "band", ...place2, height: bottom - top }),
        svg("rect", { class: "band-top", ...place2, height: 3 })
      ]), title, act);
    };
    const stretches = isSample("stalls") && !view2.subject ? bands.filter((b) => overlaps(b, range) && isOnServer(view2, b)) : [];
    const stalls2 = (view2.subject ? view2.stalls : all.stalls).filter((s) => overlaps(s, range) && isOnServer(view2, s));
    const placeOf = ({ from, to }) => [x(from), x(to)];
    return [
      ...thinned(stretches, placeOf).map((b) => band("stretch", { ...b, title: `${formatCount(b.count, "stall")} from ${formatTime(b.from)}`, act: () => zoomTo(b) })),
      ...thinned(stalls2, placeOf).map((s) => band("stall", {
        ...s,
        title: `${describeStall(s)}, ${formatCount(s.requests, "request")}
${labelOf(s.server)}`,
        act: () => choose(s.id)
      }))
    ];
  }
  function drawIncidents(view2, { x, range }) {
    const ends = Array(INCIDENT_ROWS).fill(-Infinity);
    const visible = incidents.filter((incident) => overlaps(incident, range) && isAbout(incident, view2.state.server));
    return thinned(visible, ({ from, to }) => [x(from), x(to)]).map((incident) => {
      const left = x(incident.from), width = Math.max(4, x(incident.to) - left);
      const free = ends.findIndex((end) => end < left);
      const row = free >= 0 ? free : ends.indexOf(Math.min(...ends));
      ends[row] = Math.max(ends[row], left + width + 1);
      const isFaint = view2.subject && view2.subject.id !== incident.id;
      return titled(svg("rect", {
        class: isFaint ? "incident-bar faint" : "incident-bar",
        "data-severity": incident.severity,
        x: left,
        y: TOP + row * INCIDENT_HEIGHT,
        width,
        height: INCIDENT_HEIGHT - 2,
        rx: 2
      }), incident.title, () => choose(incident.id));
    });
  }
  function drawRequest(request, y, { x }) {
    return titled(coloured(svg("g", { class: "request" }, [
      svg("line", { class: "extent", x1: x(request.from), x2: x(request.to), y1: y, y2: y }),
      shapeOf(request.cause, x(request.from), y)
    ]), request.cause), describeTrace(request), () => go({ open: request.id }));
  }
  function drawChart(view2, width) {
    const scale = timeScale(view2.range, width);
    const lanes = lanesOf(view2);
    const hasPlot = all.requests.length > 0;
    const plotTop = TOP + (incidents.length > 0 ? INCIDENT_ROWS * INCIDENT_HEIGHT + 4 : 0);
    const plotBottom = plotTop + (hasPlot ? PLOT_HEIGHT : 0);
    const bottom = plotBottom + lanes.length * LANE_HEIGHT;
    const y = durationScale(plotTop, plotBottom);
    const requests2 = view2.requests.filter((r) => overlaps(r, view2.range)).sort((a, b) => a.duration_ms - b.duration_ms);
    fill(byId("chart"), { viewBox: `0 0 ${width} ${bottom + AXIS_HEIGHT}` }, [
      ...timeAxis(scale, TOP, bottom),
      ...hasPlot ? durationAxis(scale, y) : [],
      ...drawBands(view2, plotTop, bottom, scale),
      incidents.length > 0 && labelAt("incidents", TOP + INCIDENT_HEIGHT),
      ...drawIncidents(view2, scale),
      ...lanes.flatMap((lane, i) => drawLane(lane, plotBottom + i * LANE_HEIGHT, scale)),
      ...thinned(requests2, (r) => [scale.x(r.from), y(r.duration_ms)]).map((request) => drawRequest(request, y(request.duration_ms), scale))
    ]);
  }
  function showLegend() {
    const entries = summary.causes.filter(({ name }) => all.requests.some((r) => r.cause === name)).map(({ name }) => causeLabel(name));
    const place2 = { x: -6, y: -7, width: 12 };
    if (bands.length > 0) {
      entries.push(withIcon([svg("rect", { class: "band", ...place2, height: 14 }), svg("rect", { class: "band-top", ...place2, height: 3 })], "storage stall"));
    }
    if (marks.length > 0) entries.push(withIcon([svg("rect", { class: "mark", x: -1, y: -5, width: 2, height: 10 })], "log records"));
    show("legend", entries.map((entry) => html("li", {}, entry)));
  }

  // folded.ts
  function fold(list, items, make, few, noun, rankOf = (_) => 0) {
    const shown2 = new Set(items.length <= few + 1 ? items : items.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, few));
    const elements = items.map((item) => shown2.has(item) ? list.appendChild(make(item)) : void 0);
    if (shown2.size === items.length) return void 0;
    let later;
    const complete = () => {
      if (!later) {
        const whole = items.map((item, i) => elements[i] ?? make(item));
        later = whole.filter((_, i) => !elements[i]);
        for (const element of later) element.classList.add("folded");
        list.replaceChildren(...whole);
      }
      return later;
    };
    addEventListener("beforeprint", () => list.isConnected && complete());
    const more = button("more", `Show all ${formatNumber(items.length)} ${noun}`, () => {
      const added = complete();
      for (const element of added) element.classList.remove("folded");
      more.remove();
      added[0].tabIndex = -1;
      added[0].focus();
    });
    return more;
  }

  // subjects.ts
  var FIRST_FINDINGS = 3;
  var FIRST_STEPS = 6;
  var NAMED_IN_EVIDENCE = 3;
  var serversIn = (subject) => hasManyServers ? summary.servers.filter(({ name }) => subject.servers?.includes(name)) : [];
  var serversOf = (subject) => serversIn(subject).map(({ name }) => labelOf(name)).join(", ");
  function evidenceOf(subject) {
    return [
      ...(subject.evidence ?? []).map((sentence) => html("p", {}, sentence)),
      subject.next && html("p", { class: "next" }, [html("b", {}, "Next: "), subject.next])
    ];
  }
  function namesOf({ id, names = [] }) {
    return names.length > NAMED_IN_EVIDENCE && html("details", {}, [
      html("summary", {}, `Show ${formatNumber(names.length)} names`),
      html("ul", { class: "names" }, names.map((name) => html("li", {}, [filterLink({ show: id, filter: name }, name)])))
    ]);
  }
  function findingItem(finding) {
    const servers2 = serversOf(finding);
    return html("li", { class: "finding", "data-severity": finding.severity, "data-id": finding.id }, [
      severityLabel(finding),
      html("div", {}, [html("h3", {}, finding.title), servers2 && html("p", { class: "muted" }, `On ${servers2}`), ...evidenceOf(finding), namesOf(finding)]),
      hasTime(finding) && html("span", { class: "on-screen" }, [subjectLink(finding.id, "Show on timeline")])
    ]);
  }
  function showFindings(server2) {
    const own = findingsOn(server2);
    const list = html("ol", { class: "card" });
    const more = fold(list, own, findingItem, FIRST_FINDINGS, "findings");
    show("findings", own.length > 0 ? [list, more] : [html("p", { class: "card padded" }, "This server has no finding.")]);
    byId("findings-section").hidden = findings.length === 0;
  }
  var stepItem = (step) => html("li", { class: "step", "data-severity": step.severity }, [
    severityLabel(step),
    subjectLink(step.incidents[0], formatTime(Date.parse(step.time))),
    html("span", {}, step.text)
  ]);
  function recurrences() {
    const told = (summary.recurring ?? []).map(({ kind, reason, count, every }) => `${words(kind)}${reason ? ` (${words(reason)})` : ""} ${formatCount(count, "time")}, ${every ? `every ${every}` : "irregularly"}`);
    return told.length > 0 && html("p", { id: "recurring" }, [html("b", {}, "Comes back: "), `${told.join("; ")}.`]);
  }
  function showChronology(server2) {
    const steps = (summary.chronology ?? []).filter((step) => !server2 || step.incidents.some((id) => subjectById.get(id)?.witnesses?.includes(server2)));
    const list = html("ol");
    show("chronology", [list, fold(list, steps, stepItem, FIRST_STEPS, "steps", (step) => step.rank), !server2 && recurrences()]);
    byId("chronology-section").hidden = steps.length === 0;
  }
  function incidentItem(incident) {
    const length = incident.to - incident.from;
    const servers2 = serversIn(incident);
    const where = servers2.length > 1 ? formatCount(servers2.length, "server") : servers2.at(0)?.label;
    const heading = html("span", { class: "when" }, [
      html("b", {}, formatTime(incident.from)),
      length >= 100 && muted(formatDuration(length)),
      where && html("span", { class: "muted where" }, where),
      severityLabel(incident)
    ]);
    const reveal = () => byId("explorer").scrollIntoView({ block: "start" });
    return html("li", { class: "incident", "data-severity": incident.severity, "data-id": incident.id }, [
      subjectLink(incident.id, [heading, html("span", { class: "title" }, incident.brief ?? incident.title)], reveal)
    ]);
  }
  function showIncidents(server2) {
    const items = incidents.filter((incident) => isAbout(incident, server2)).map(incidentItem);
    show("incidents", items);
    const isPart = incidents.length < summary.counts.incidents;
    byId("incident-count").textContent = isPart ? `the gravest ${formatNumber(items.length)} of ${formatNumber(summary.counts.incidents)}` : `${formatNumber(items.length)}, in order of time`;
    byId("incidents-section").hidden = byId("tracks-section").hidden = items.length === 0;
  }
  function addEvidenceToIncidents() {
    for (const item of document.querySelectorAll(".incident:not(:has(.on-paper))")) {
      const incident = subjectById.get(item.dataset.id ?? "");
      if (incident) item.append(html("div", { class: "on-paper" }, evidenceOf(incident)));
    }
  }

  // chosen.ts
  var FIRST_LINES = 4;
  var MOST_RELATIVES = 16;
  function contentsOf(subject, members, whole) {
    const counts = listNames.filter((name) => members[name].length > 0).map((name) => formatCount(members[name].length, name.slice(0, -1)));
    const what = sourcesOf(subject.id).includes(subject.id) ? `its ${formatList(counts)}` : `the ${formatList(counts)} of its effects`;
    const held = counts.length > 0 ? `Below: ${what}.` : "It has no request and no record of its own.";
    const counted = whole.stalls.length || everyOf(whole).length;
    if (!listNames.some(isSample) || counted >= subject.count && whole.requests.length >= (subject.requests ?? 0)) return [held];
    const command = `klogtrace report --since ${formatInstant(subject.from)} --until ${formatInstant(subject.to + 1)} --html part.html LOG...`;
    return [`The log is long, so this page holds only ${formatList(counts) || "its summary"}. For all of it: `, copyable(command, "the command")];
  }
  function longestOf({ trace_id = "", count }) {
    if (stallById.has(trace_id) && count > 1) return subjectLink(trace_id, "Show the longest stall");
    return traceById.has(trace_id) ? link({ open: trace_id }, "Open the slowest") : void 0;
  }
  function relativesOf({ id, caused_by = "" }) {
    const sentence = (lead, relatives) => relatives.length > 0 && html("p", { class: "relatives" }, [
      html("b", {}, lead),
      ...relatives.slice(0, MOST_RELATIVES).flatMap((other, i) => [i > 0 && "; ", subjectLink(other.id, other.brief ?? other.title)])
    ]);
    const cause2 = subjectById.get(caused_by);
    return [sentence("Followed from: ", cause2 ? [cause2] : []), sentence("Led to: ", incidents.filter((other) => other.caused_by === id))];
  }
  function linesOf({ operations: operations2, records: records2, requests: requests2 }) {
    const byTime = (a, b) => a.from - b.from;
    const isReason = ({ work }) => Boolean(work) && work !== "request";
    const slowest = [requests2, operations2.filter((t) => !isReason(t))].flatMap((traces) => traces.toSorted((a, b) => b.duration_ms - a.duration_ms));
    const lines2 = [...operations2.filter(isReason).sort(byTime), ...records2.toSorted(byTime), ...slowest].slice(0, FIRST_LINES);
    return lines2.length > 0 && html("ul", { class: "lines" }, lines2.map((line2) => html("li", {}, [
      link({ open: line2.id }, shortPlace(line2.place ?? "") || formatTime(line2.from) || "open"),
      " ",
      line2.message ?? line2.name ?? "",
      "duration_ms" in line2 && muted(` ${formatDuration(line2.duration_ms)}`)
    ])));
  }
  function showChosen({ state, subject }) {
    for (const item of document.querySelectorAll("[data-id]")) item.ariaCurrent = item.dataset.id === subject?.id ? "true" : null;
    keepInSight(byId("incidents").querySelector("[aria-current]"));
    if (!subject) {
      show("chosen", [state.show && html("p", {}, "The address names something that is not on this page.")]);
      return;
    }
    const servers2 = serversOf(subject);
    const [members, whole] = [membersOf(subject.id, state.server), membersOf(subject.id)];
    const elsewhere = everyOf(whole).length - everyOf(members).length;
    const others = (stallById.get(subject.id)?.part_of ?? []).flatMap((id) => incidents.filter((incident) => incident.id === id));
    byId("chosen").dataset.severity = subject.severity;
    show("chosen", [
      html("h3", {}, subject.title),
      servers2 && html("p", { class: "muted" }, `On ${servers2}`),
      ...evidenceOf(subject),
      namesOf(subject),
      ...relativesOf(subject),
      linesOf(members),
      html("p", { class: "contents" }, contentsOf(subject, members, whole)),
      html("p", { class: "actions on-screen" }, [
        longestOf(subject),
        elsewhere > 0 && link({ server: "" }, `Show ${formatNumber(elsewhere)} more on other servers`),
        ...others.map((incident) => subjectLink(incident.id, "Show its incident")),
        link(cleared, "Show everything", () => byId("chart").focus({ preventScroll: true }))
      ])
    ]);
  }
  function keepInSight(item) {
    const list = byId("incidents");
    if (item && (item.offsetTop < list.scrollTop || item.offsetTop + item.offsetHeight > list.scrollTop + list.clientHeight)) {
      list.scrollTop = item.offsetTop - list.clientHeight / 3;
    }
  }

  // waterfall.ts
  var attributeList = (attributes = []) => html("dl", { id: "attributes" }, definitions(attributes));
  function spanRow(span, length, namesSource, select2) {
    const percent = (ms) => `${100 * Math.min(1, Math.max(0, ms / length))}%`;
    const remarks = [
      span.webhook ?? words(span.phase),
      namesSource && span.source && `from the ${words(span.source).replace(/^audit$/, "audit log")}`,
      span.linked && "separate block",
      span.estimated && "place estimated"
    ];
    const name = html("span", { class: "name" }, [
      html("span", {}, span.name),
      html("small", { class: "muted" }, remarks.filter(Boolean).join(", ")),
      ...failureLabel(span.error && "failed")
    ]);
    name.style.setProperty("--depth", String(span.depth));
    const bar = coloured(html("span", { class: span.estimated ? "bar estimated" : "bar" }), span.phase);
    bar.style.setProperty("--left", percent(span.offset_ms));
    bar.style.setProperty("--width", percent(span.duration_ms));
    return button("bare", [name, html("span", { class: "track" }, [bar]), html("span", { class: "figure" }, formatDuration(span.duration_ms))], select2);
  }
  function attributesOf(span) {
    const start2 = span.depth > 0 ? formatDuration(Math.max(0, span.offset_ms)) : "";
    return [html("h3", {}, `Attributes of ${span.name}`), attributeList([["starts after", start2], ["error", span.error ?? ""], ...span.attributes ?? []])];
  }
  function waterfallOf({ waterfall: { spans, cut } }) {
    const roots = spans.filter((span) => span.depth === 0);
    const length = Math.max(...roots.map((root) => root.offset_ms + root.duration_ms)) || 1;
    const namesSource = roots.length > 1 || roots[0].source === "audit" || roots[0].source === "request_line";
    const attributes = html("div");
    const rows = spans.map((span) => spanRow(span, length, namesSource, () => select2(span)));
    const select2 = (selected) => {
      rows.forEach((row, i) => row.ariaPressed = String(spans[i] === selected));
      fill(attributes, {}, attributesOf(selected));
    };
    select2(spans[0]);
    return [
      html("h3", {}, "Waterfall"),
      html("ol", { id: "waterfall" }, rows.map((row, i) => html("li", spans[i].depth === 0 ? { class: "root" } : {}, [row]))),
      ...cut ? [html("p", { class: "muted" }, "This is too large to show in full. The command above gives all of it.")] : [],
      attributes
    ];
  }

  // detail.ts
  var dialog = byId("detail");
  var showCommand = (id) => copyable(`klogtrace show ${id} LOG...`, "the command");
  var lines = (items) => items.map((item) => html("div", {}, [item]));
  var incidentsOf = (member) => lines(incidents.filter(({ id }) => member.part_of?.includes(id)).map(({ id, title }) => subjectLink(id, title)));
  function stallsOf(trace) {
    const stalls2 = (trace.held_by ?? []).flatMap((id) => stallById.get(id) ?? []).sort((a, b) => a.from - b.from);
    return lines(stalls2.map((stall) => subjectLink(stall.id, describeStall(stall))));
  }
  function recordsOf(trace) {
    const records2 = all.records.filter((record) => record.trace_id === trace.trace_id).slice(0, 10);
    return lines(records2.map((record) => link({ open: record.id }, record.message)));
  }
  function traceDetail(trace) {
    const failedSpan = trace.waterfall.spans.find((span) => span.error);
    return [
      html("dl", { id: "facts" }, definitions([
        trace.path ? ["Path", trace.path] : ["Object", trace.object],
        ["Client", trace.client && [trace.client, trace.client_address && trace.client_address !== trace.client && muted(` at ${trace.client_address}`)]],
        ["User", trace.user],
        ["Status", trace.status?.toString()],
        ["Priority level", trace.priority_level],
        ["Time", `${formatDuration(trace.duration_ms)} from ${formatStamp(trace.from)} ${summary.zone}`],
        ["Cause", trace.cause && [...causeLabel(trace.cause), trace.detail && !trace.webhooks?.[1] && muted(` (${trace.detail})`)]],
        ["Webhooks", lines((trace.webhooks ?? []).map(({ name, count, total_ms }) => html("span", {}, [name, muted(` ${formatDuration(total_ms)}${count > 1 ? ` in ${count} calls` : ""}`)])))],
        ["Message", trace.message],
        ["Error", trace.error ?? failedSpan?.error],
        ["Held up by", stallsOf(trace)],
        ["Incident", incidentsOf(trace)],
        ["Records", recordsOf(trace)],
        ["Server", trace.server],
        ["Trace ID", [copyable(trace.trace_id, "the trace ID")]],
        ["Line", trace.place && [copyable(trace.place, "the file and line")]],
        ["In a terminal", [showCommand(trace.trace_id)]]
      ])),
      ...waterfallOf(trace)
    ];
  }
  function recordDetail(record) {
    const request = traceById.get(record.trace_id ?? "");
    return [
      html("p", { id: "message" }, record.message),
      html("dl", { id: "facts" }, definitions([
        ["Time", record.time && `${formatStamp(record.from)} ${summary.zone}`],
        ["About", record.name],
        ["Client", record.client],
        ["User", record.user],
        ["Incident", incidentsOf(record)],
        ["Request", request && [link({ open: request.id }, `${request.name}, ${formatDuration(request.duration_ms)}`)]],
        ["Server", record.server],
        ["Line", record.place && [copyable(record.place, "the file and line")]],
        ["Trace ID", record.trace_id && [copyable(record.trace_id, "the trace ID")]]
      ])),
      html("h3", {}, "Attributes"),
      attributeList(record.attributes)
    ];
  }
  function contentOf(id) {
    const trace = traceById.get(id) ?? traceById.get(id.replaceAll("-", ""));
    if (trace) return [[trace.name, ...failureLabel(trace.error_type)], traceDetail(trace)];
    const record = recordById.get(id);
    if (record) return [[record.what, record.error_type && muted(`: ${words(record.error_type)}`)], recordDetail(record)];
    const traceID = idIn(id.split("."));
    return ["Not on this page", [traceID ? html("p", {}, ["If the log has that ID, this shows it: ", showCommand(traceID)]) : "The address names no request."]];
  }
  function showDetail(id) {
    if (!id) {
      dialog.close();
      return;
    }
    const [title, body] = contentOf(id);
    fill(byId("detail-title"), {}, title);
    fill(byId("detail-body"), {}, body);
    if (!dialog.open) dialog.showModal();
    byId("detail-title").focus();
  }
  function setUpDetail() {
    const close = () => go({ open: "" });
    byId("close").addEventListener("click", close);
    dialog.addEventListener("cancel", close);
    dialog.addEventListener("close", () => !dialog.open && currentState().open && close());
    dialog.addEventListener("mousedown", (event) => event.clientX < dialog.getBoundingClientRect().left && close());
  }

  // heading.ts
  var { servers, input, verdict } = summary;
  var describe = ({ name, version }) => version ? `${labelOf(name)}, ${version}` : labelOf(name);
  function scopeOf(server2) {
    const logs = logsOf(server2);
    if (logs.length === 0) return [hasManyServers ? formatCount(servers.length, "server") : servers.map(describe).at(0), ...summary.scope];
    const covered = timeOf(server2);
    const total = (of) => logs.reduce((sum, log) => sum + log[of], 0);
    const own = incidents.filter((incident) => isAbout(incident, server2));
    return [
      formatList(logs.map(describe)),
      covered && `${isOneDay ? formatStamp(covered.from).slice(0, 11) : ""}${formatRange(covered)}`,
      `${formatCount(own.length, "incident")}, ${formatCount(total("blocks"), "block")}, ${formatCount(total("requests"), "slow request")}`
    ];
  }
  function showHeading(server2) {
    byId("server").value = server2;
    byId("verdict").textContent = partOf(server2)?.verdict ?? verdict;
    show("scope", [...scopeOf(server2), summary.filter && `Only what matches ${summary.filter}`].map((text) => text && html("li", {}, text)));
    const gaps = new Map(findingsOn(server2).filter(isAboutInput).map((gap) => [gap.title, gap]));
    show("gaps", [...gaps.values()].map((gap) => html("li", { "data-severity": gap.severity }, [
      severityLabel(gap),
      html("b", {}, `${gap.title}.`),
      ` ${gap.next ?? gap.evidence?.[0] ?? ""}`
    ])));
  }
  function setUpHeading() {
    const chooser2 = byId("server");
    chooser2.append(...servers.filter((s) => !s.log_of).map((s) => html("option", { value: s.name }, describe(s))));
    chooser2.hidden = !hasManyServers;
    chooser2.addEventListener("input", () => go({ server: chooser2.value, show: "", from: "", to: "" }));
    showWhatWasRead();
  }
  function serverRow(server2) {
    const covered = between(server2.first, server2.last);
    return html("tr", {}, [
      html("td", {}, server2.log_of ? `${server2.name} of ${labelOf(server2.log_of)}` : server2.name),
      ...[server2.service, server2.version, hasTime(covered) ? formatRange(covered) : ""].map((text) => html("td", {}, text ?? "")),
      ...[server2.blocks, server2.requests].map((n) => html("td", { class: "figure" }, formatNumber(n)))
    ]);
  }
  function showWhatWasRead() {
    const found = [formatCount(input.blocks, "Trace block"), formatCount(input.requests, "slow request"), formatCount(input.records, "record")];
    byId("amount").textContent = `${formatCount(input.lines, "line")} in ${formatCount(input.files, "file")}, with ${formatList(found)}`;
    fill(byId("servers"), {}, servers.map(serverRow));
    byId("servers-card").hidden = servers.length === 0;
  }
  function showTitle({ state, subject }) {
    const trace = traceById.get(state.open);
    const opened = trace ? `${trace.name} ${trace.trace_id.slice(0, 8)}` : recordById.get(state.open)?.what;
    const others = hasManyServers ? ` +${servers.length - 1}` : "";
    const who = state.server ? labelOf(state.server) : servers.length > 0 && servers[0].label + others;
    const when = input.first?.slice(0, 16).replace("T", " ");
    document.title = [opened ?? subject?.title, state.filter && `"${state.filter}"`, who, when, partOf(state.server)?.verdict ?? verdict, "klogtrace"].filter(Boolean).join(" · ");
  }

  // list.ts
  var MORE_ROWS = 100;
  var List = class {
    options;
    columns;
    headings;
    section;
    count = html("span", { class: "muted count", role: "status" });
    body = html("tbody");
    more = button("more", "Show more", () => this.showMore());
    rest = html("p", { class: "on-paper muted" });
    rows = [];
    limit = 0;
    constructor(options) {
      this.options = options;
      this.columns = options.columns.filter((column) => options.items.some((item) => column.value(item)));
      this.headings = this.columns.map((column) => html("th", { class: column.className ?? "", "data-title": column.title }, [button("bare", column.title, () => this.sortBy(column))]));
      this.section = html("section", { id: options.name, class: "list", "aria-label": options.title }, [
        html("div", { class: "heading" }, [html("h2", {}, options.title), this.count]),
        html("div", { class: "card scrolls" }, [html("table", {}, [html("thead", {}, [html("tr", {}, this.headings)]), this.body]), this.more]),
        this.rest
      ]);
      byId("lists").append(this.section);
    }
    show(items) {
      const { column, falls } = this.order();
      const { sortedBy } = this.options;
      const valueOf = (item) => !column && typeof sortedBy === "function" ? sortedBy(item) : column?.value(item) ?? "";
      this.rows = items.toSorted((a, b) => (falls ? -1 : 1) * (Number(valueOf(a) > valueOf(b)) - Number(valueOf(a) < valueOf(b))));
      this.headings.forEach((heading, i) => heading.ariaSort = this.columns[i] !== column ? null : falls ? "descending" : "ascending");
      const total = all[this.options.name].length;
      this.count.textContent = items.length === total ? formatNumber(total) : `${formatNumber(items.length)} of ${formatNumber(total)}`;
      this.section.hidden = items.length === 0;
      this.limit = this.options.firstRows;
      this.draw(false);
    }
    draw(onPaper) {
      const shown2 = this.rows.slice(0, Math.max(this.limit, onPaper ? this.options.rowsOnPaper : 0));
      const left = this.rows.length - shown2.length;
      fill(this.body, {}, shown2.map((item) => this.row(item)));
      this.more.hidden = left === 0;
      fill(this.more, {}, [`Show ${formatNumber(Math.min(left, MORE_ROWS))} more`, left > MORE_ROWS && muted(` of ${formatNumber(left)}`)]);
      this.rest.textContent = left > 0 ? `The page has ${formatNumber(left)} more.` : "";
    }
    row(item) {
      const row = html("tr", {}, this.columns.map(({ key, className, content, value }) => html("td", { class: className ?? "", "data-key": key }, content?.(item) ?? String(value(item) ?? ""))));
      row.addEventListener("click", () => getSelection()?.isCollapsed && row.querySelector("a")?.click());
      return row;
    }
    order() {
      const { sort } = currentState();
      const chosen = this.columns.find(({ key }) => sort.replace(/^-/, "") === `${this.options.name}.${key}`);
      const usual = this.columns.find(({ key }) => key === this.options.sortedBy);
      return chosen ? { column: chosen, falls: sort.startsWith("-") } : { column: usual, falls: usual?.falls ?? false };
    }
    sortBy(column) {
      const now = this.order();
      const falls = column === now.column ? !now.falls : column.falls;
      go({ sort: `${falls ? "-" : ""}${this.options.name}.${column.key}` }, "sort");
    }
    showMore() {
      const firstNew = this.limit;
      this.limit += MORE_ROWS;
      this.draw(false);
      this.body.children[firstNew].querySelector("a")?.focus();
    }
  };

  // lists.ts
  var start = {
    key: "start",
    title: `Start (${summary.zone})`,
    className: "tight",
    value: (item) => item.from || 0,
    content: (item) => formatTime(item.from, true)
  };
  var took = {
    key: "took",
    title: "Took",
    className: "figure tight",
    falls: true,
    value: (item) => item.duration_ms,
    content: (item) => formatDuration(item.duration_ms)
  };
  function textColumn(key, title, className, value) {
    return { key, title, className, value, content: (item) => [html("bdi", { title: value(item) ?? "" }, value(item) ?? "")] };
  }
  var server = textColumn("server", "Server", "narrow", (item) => hasManyServers ? labelOf(item.server) : "");
  var place = {
    key: "place",
    title: "Line",
    className: "narrow",
    value: (item) => item.place,
    content: ({ place: place2 = "" }) => [html("bdi", { title: place2 }, shortPlace(place2))]
  };
  var traceColumns = (title) => [
    start,
    took,
    {
      key: "name",
      title,
      className: "name",
      value: (t) => t.name,
      content: (t) => [link({ open: t.id }, t.name), ...failureLabel(t.error_type)]
    },
    { key: "status", title: "Status", value: (t) => t.status },
    { key: "cause", title: "Cause", value: (t) => t.cause, content: (t) => causeLabel(t.cause) },
    textColumn("client", "Client", "narrow", (t) => t.client),
    textColumn("user", "User", "narrow keeps-end", (t) => t.user),
    textColumn("object", "Object", "wide", (t) => t.object)
  ];
  var troubleFirst = (record) => (record.from || 0) + (record.kind ? 0 : Number.MAX_SAFE_INTEGER / 2);
  var reasonsFirst = ({ work, duration_ms }) => -duration_ms - (work && work !== "request" ? Number.MAX_SAFE_INTEGER / 2 : 0);
  var requests = new List({
    name: "requests",
    title: "Slow requests",
    items: all.requests,
    columns: [...traceColumns("Request"), server],
    sortedBy: "took",
    firstRows: 12,
    rowsOnPaper: 100
  });
  var records = new List({
    name: "records",
    title: "Log records",
    items: all.records,
    sortedBy: troubleFirst,
    firstRows: 6,
    rowsOnPaper: 30,
    columns: [
      { ...start, title: `Time (${summary.zone})` },
      { key: "what", title: "What", value: (r) => r.what, content: (r) => [link({ open: r.id }, r.what)] },
      { key: "error", title: "Error", value: (r) => words(r.error_type) },
      { key: "status", title: "Status", value: (r) => r.status },
      textColumn("client", "Client", "narrow", (r) => r.client),
      textColumn("user", "User", "narrow keeps-end", (r) => r.user),
      { key: "message", title: "Message", className: "message", value: (r) => r.message, content: (r) => [html("span", {}, r.message)] },
      server,
      place
    ]
  });
  var stalls = new List({
    name: "stalls",
    title: "Storage stalls",
    items: all.stalls,
    sortedBy: "start",
    firstRows: 8,
    rowsOnPaper: 100,
    columns: [
      { ...start, content: (s) => [subjectLink(s.id, formatTime(s.from, true))] },
      { ...took, title: "Lasted" },
      { key: "requests", title: "Requests held up", className: "figure", falls: true, value: (s) => s.requests },
      { key: "reason", title: "Reason", value: (s) => words(s.reason) },
      server
    ]
  });
  var operations = new List({
    name: "operations",
    title: "Calls without a request, and other operations",
    items: all.operations,
    columns: [...traceColumns("Operation"), textColumn("message", "Message", "narrow", (t) => t.message), server, place],
    sortedBy: reasonsFirst,
    firstRows: 6,
    rowsOnPaper: 30
  });
  var filter = byId("filter");
  var cause = byId("cause");
  function setUpLists() {
    const traces = [...all.requests, ...all.operations];
    const causes = summary.causes.filter(({ name }) => traces.some((trace) => trace.cause === name));
    cause.append(...causes.map(({ name }) => html("option", { value: name }, words(name))));
    cause.hidden = causes.length === 0;
    cause.addEventListener("input", () => go({ cause: cause.value }));
    filter.addEventListener("input", () => go({ filter: filter.value }, "typing"));
    const samples = listNames.filter(isSample).map((name) => `${formatNumber(all[name].length)} of ${formatNumber(summary.counts[name])} ${name}`);
    show("capped", [
      samples.length > 0 && `This page holds ${formatList(samples)}: the slowest, and those of the worst incidents. Findings and totals count them all. `,
      data.is_cut && "Long texts filled the page, so its lists and tables were cut short."
    ]);
  }
  function noMatch({ state }) {
    const id = idIn(termsOf(state.filter));
    const isNarrowed = Boolean(state.show || state.server || state.cause || state.from);
    return [
      html("p", { class: "actions" }, [
        html("b", {}, "Nothing on this page matches."),
        isNarrowed && state.filter && link({ ...cleared, server: "", filter: state.filter }, "Look for it in the whole page"),
        link({ ...cleared, server: "" }, "Show everything")
      ]),
      id && html("p", {}, ["If the log has that ID, this shows it: ", showCommand(id)])
    ];
  }
  function showLists(view2) {
    const { state } = view2;
    if (filter.value !== state.filter) filter.value = state.filter;
    cause.value = state.cause;
    requests.show(view2.requests);
    records.show(view2.records);
    stalls.show(view2.stalls);
    operations.show(view2.operations);
    show("no-match", everyOf(view2).length === 0 && (state.filter || state.cause || state.from || state.server) ? noMatch(view2) : []);
    const filters = [state.server && `server ${labelOf(state.server)}`, state.filter && `"${state.filter}"`, state.cause && `cause ${words(state.cause)}`].filter(Boolean);
    show("filters-in-use", filters.length > 0 ? `Filtered by ${formatList(filters)}.` : "");
  }
  function drawLists(onPaper) {
    for (const list of [requests, records, stalls, operations]) list.draw(onPaper);
  }

  // totals.ts
  var FIRST_ROWS = 8;
  function gridCard({ columns, is_of_messages, footnote }, rows, hasServer) {
    const countColumn = columns.findIndex(({ figure }) => figure);
    const classOf = (column) => columns[column].figure ? "figure" : "";
    const contentOf2 = ({ id, cells, example }, column) => {
      if (column === 0 && !is_of_messages) return [subjectLink(id, cells[0]), example && html("small", { class: "example muted" }, example)];
      return column === countColumn ? [subjectLink(id, cells[column])] : cells[column];
    };
    const withServer = (cells, server2) => hasServer ? cells.toSpliced(countColumn, 0, server2) : cells;
    const line2 = (row) => html("tr", {}, withServer(
      row.cells.map((_, i) => html("td", { class: i === countColumn ? "figure counted" : classOf(i) }, contentOf2(row, i))),
      html("td", { class: "narrow", title: row.server }, labelOf(row.server))
    ));
    const body = html("tbody");
    const isWide = is_of_messages || rows.some((row) => row.example);
    return html("div", { class: `card scrolls${isWide ? " full" : ""}` }, [
      html("table", {}, [
        html("thead", {}, [html("tr", {}, withServer(columns.map(({ title }, i) => html("th", { class: classOf(i) }, title)), html("th", {}, "server")))]),
        body
      ]),
      fold(body, rows, line2, FIRST_ROWS, "rows"),
      footnote && html("p", { class: "muted" }, footnote)
    ]);
  }
  function showTotals(server2) {
    const cards = (summary.grids ?? []).flatMap((grid, index) => {
      const rows = data.rows.filter((row) => row.grid === index && (!server2 || row.server === server2));
      return rows.length > 0 ? [gridCard(grid, rows, hasManyServers && !server2)] : [];
    });
    show("grids", cards);
    byId("totals-scope").textContent = `of slow requests and records, for ${summary.filter ? "the matching part" : "the whole log"}${server2 && ` of ${labelOf(server2)}`}`;
    byId("totals").hidden = cards.length === 0;
  }

  // tracks.ts
  var ROW_HEIGHT = 15;
  var MOST_ROWS = 8;
  var PADDING = 5;
  var AXIS_HEIGHT2 = 26;
  var NARROW = 700;
  var NAMES_WIDTH = 190;
  var LETTER = 6;
  var ROOMY = 60;
  var tracks = (summary.tracks ?? []).toSorted((a, b) => a.depth - b.depth);
  var trackOf = new Map(tracks.flatMap((track) => track.servers.map((server2) => [server2, track])));
  var depthOf = (incident) => incident?.caused_by ? 1 + depthOf(subjectById.get(incident.caused_by)) : 0;
  function barsOf(shown2) {
    const topBars = /* @__PURE__ */ new Map();
    return shown2.toSorted((a, b) => depthOf(a) - depthOf(b)).flatMap((incident) => {
      const { works = [], from, to, kind, reason } = incident;
      const own = tracks.filter((track) => track.servers.some((server2) => incident.servers?.includes(server2)));
      const cause2 = topBars.get(incident.caused_by ?? "");
      const reasons = works.flatMap((work) => {
        const track = trackOf.get(work.server);
        return track && !own.includes(track) ? [{ ...between(work.first, work.last), incident, track, label: work.kind, cause: cause2 }] : [];
      });
      const label = kind === "slow_requests" ? `slow: ${words(reason)}` : words(kind.startsWith("etcd") ? reason ?? kind : kind);
      const bars = own.map((track) => ({ from, to, incident, track, label, cause: reasons.at(0) ?? cause2 }));
      topBars.set(incident.id, bars[0]);
      return [...reasons, ...bars];
    });
  }
  function inOrder(shown2, bars) {
    const left = new Set(shown2);
    const crossing = bars.filter(({ cause: cause2, track }) => cause2 && cause2.track !== track);
    return shown2.map(() => {
      const causes = /* @__PURE__ */ new Map();
      for (const { cause: cause2, track } of crossing) if (cause2 && left.has(cause2.track)) causes.set(track, (causes.get(track) ?? 0) + 1);
      const next = [...left].reduce((best, track) => (causes.get(track) ?? 0) < (causes.get(best) ?? 0) ? track : best);
      left.delete(next);
      return next;
    });
  }
  function arrange(bars, top, { x, left: edge, right }, spots) {
    const rows = [[]];
    const room = (right - edge) / bars.length;
    for (const bar of bars) {
      const isGraveCause = bar.incident.severity !== "note" && !bar.incident.caused_by;
      const label = room >= ROOMY || isGraveCause && room >= ROOMY / 10 ? bar.label : "";
      const left = x(bar.from), width = Math.max(5, x(bar.to) - left), labelWidth = label ? label.length * LETTER + 6 : 0;
      const start2 = left + width + labelWidth > right ? left - labelWidth : left;
      const end = start2 + width + labelWidth + 1;
      const above = bar.cause?.track === bar.track ? spots.get(bar.cause) : void 0;
      let row = above ? above.row + 1 : 0;
      while (row < MOST_ROWS && rows[row]?.some((other) => other.start < end && start2 < other.end)) row++;
      const spot = { row, left, width, start: start2, end, label: row < MOST_ROWS ? label : "", y: top + row * ROW_HEIGHT };
      (rows[row] ??= []).push(spot);
      spots.set(bar, spot);
    }
    return rows.length * ROW_HEIGHT;
  }
  function drawBar({ incident, track }, { left, width, start: start2, label, y }, chosen) {
    const isLabelLeft = start2 < left;
    return titled(svg("g", { class: chosen === incident.id ? "track-bar current" : "track-bar", "data-severity": incident.severity, "data-incident": incident.id, "data-track": track.name }, [
      svg("rect", { x: left, y: y + 2, width, height: ROW_HEIGHT - 4, rx: 2 }),
      label && svg("text", { x: isLabelLeft ? left - 3 : left + width + 3, y: y + 11, "text-anchor": isLabelLeft ? "end" : "start" }, label)
    ]), incident.title, () => {
      choose(incident.id);
      revealTimeline();
    });
  }
  var shortened = (name, letters) => name.length > letters ? `…${name.slice(1 - letters)}` : name;
  function drawTracks({ state, subject }, width) {
    const isNarrow = width < NARROW;
    const scale = timeScale(rangeIn(state) ?? wholeLog(state.server), width, isNarrow ? 12 : NAMES_WIDTH);
    const inSight = incidents.filter((incident) => isAbout(incident, state.server) && overlaps(incident, scale.range));
    const felt = inSight.filter(({ id, severity }) => severity !== "note" || id === subject?.id);
    const all2 = barsOf(felt.some(({ severity }) => severity !== "note") ? felt : inSight);
    const bars = thinned(all2, ({ from, to, track }) => [scale.x(from), scale.x(to), tracks.indexOf(track) * 2]);
    const isWanted = (track) => state.server ? track.servers.includes(state.server) : track.depth < 2;
    const spots = /* @__PURE__ */ new Map();
    let bottom = 0;
    const grounds = inOrder(tracks.filter((track) => isWanted(track) || bars.some((bar) => bar.track === track)), bars).flatMap((track) => {
      const top = bottom, heading = isNarrow ? ROW_HEIGHT : 0;
      bottom += heading + 2 * PADDING + arrange(bars.filter((bar) => bar.track === track), top + heading + PADDING, scale, spots);
      return [
        svg("line", { class: "rule", x1: 0, x2: width, y1: bottom, y2: bottom }),
        svg("text", { class: "track-name", x: 12, y: top + PADDING + 11 }, shortened(track.name, isNarrow ? 50 : 27))
      ];
    });
    const links = [...spots].flatMap(([{ cause: cause2 }, effect]) => {
      const from = cause2 && spots.get(cause2);
      if (!from) return [];
      const x = Math.min(Math.max(effect.left, from.left), from.left + from.width - 4) + 2;
      return [svg("path", { class: "link", d: `M${x} ${from.y + ROW_HEIGHT / 2}V${effect.y + ROW_HEIGHT / 2}H${effect.left + 2}` })];
    });
    fill(byId("tracks"), { viewBox: `0 0 ${width} ${bottom + AXIS_HEIGHT2}` }, [
      ...timeAxis(scale, 0, bottom),
      ...grounds,
      ...links,
      ...[...spots].map(([bar, spot]) => drawBar(bar, spot, subject?.id))
    ]);
  }

  // traffic.ts
  var FIRST_ROWS2 = 8;
  var MOST_ROWS2 = 100;
  var [START, MICROS, SERVER] = [0, 1, 2];
  var { traffic } = data;
  var chooser = byId("by");
  var fastestFirst;
  function select({ strata = [], names = [], origin, ways }, { state, subject, range }) {
    const code = SERVER + 1 + ways.indexOf("code");
    fastestFirst ??= strata.flatMap(({ weight, requests: requests2 }) => requests2.map((numbers) => ({ numbers, weight, ms: numbers[MICROS] / 1e3, status: Number(names[numbers[code]]) }))).sort((a, b) => a.ms - b.ms);
    const fits = termsOf(state.filter).map((term) => names.map((name) => name.toLowerCase().includes(term)));
    const [from, to] = subject || state.from ? [range.from - origin, range.to - origin] : [-Infinity, Infinity];
    return fastestFirst.filter(({ numbers, ms }) => (!state.server || names[numbers[SERVER]] === state.server) && numbers[START] <= to && numbers[START] + ms >= from && fits.every((fit) => numbers.some((name, place2) => place2 > SERVER && fit[name])));
  }
  function figuresOf(requests2) {
    let [count, total_ms, throttled, failed] = [0, 0, 0, 0];
    for (const { weight, ms, status } of requests2) {
      count += weight;
      total_ms += weight * ms;
      if (status === 429) throttled += weight;
      if (status >= 500) failed += weight;
    }
    const percentile = (percent) => {
      let passed = 0;
      return requests2.find(({ weight }) => (passed += weight) * 100 >= count * percent)?.ms ?? 0;
    };
    return { count, total_ms, p50_ms: percentile(50), p99_ms: percentile(99), longest_ms: requests2.at(-1)?.ms ?? 0, throttled, failed };
  }
  function countBy(by, requests2, from) {
    const place2 = SERVER + 1 + from.ways.indexOf(by);
    const totals = /* @__PURE__ */ new Map();
    for (const { numbers, weight } of requests2) totals.set(numbers[place2], (totals.get(numbers[place2]) ?? 0) + weight * numbers[MICROS]);
    const groups = new Map([...totals].sort((a, b) => b[1] - a[1]).slice(0, MOST_ROWS2).map(([name]) => [name, []]));
    const others = [];
    for (const request of requests2) (groups.get(request.numbers[place2]) ?? others).push(request);
    return {
      rows: [...groups].map(([name, group]) => ({ name: from.names?.[name] ?? "", ...figuresOf(group) })),
      others: others.length > 0 ? figuresOf(others) : void 0
    };
  }
  var exactly = (ms) => ms < 9.95 ? `${ms.toFixed(1)} ms` : formatDuration(ms);
  var line = (row) => html("tr", {}, [
    html("td", {}, row.name),
    ...[formatNumber(row.count), formatDuration(row.total_ms), ...[row.p50_ms, row.p99_ms, row.longest_ms].map(exactly), ...[row.throttled, row.failed].map(formatNumber)].map((text) => html("td", { class: "figure" }, text))
  ]);
  function card(by, { rows, others, approximate }) {
    const body = html("tbody");
    const titles = ["count", "total", "median", "p99", "longest", "429", "5xx"].map((title) => html("th", { class: "figure" }, title));
    return html("div", { class: "card scrolls", "data-by": by }, [
      html("table", {}, [html("thead", {}, [html("tr", {}, [html("th", {}, `By ${by}`), ...titles])]), body]),
      fold(body, others ? [...rows, { name: "(others)", ...others }] : rows, line, FIRST_ROWS2, "rows"),
      approximate && html("p", { class: "muted" }, "There were too many names to count. A light row may have lost some of its count to the others.")
    ]);
  }
  function setUpTraffic() {
    byId("traffic").hidden = !traffic;
    if (!traffic) return;
    chooser.append(html("option", { value: "" }, `By ${formatList(traffic.shown)}`), ...traffic.ways.map((by) => html("option", { value: by }, `By ${by}`)));
    chooser.addEventListener("input", () => go({ by: chooser.value }));
  }
  function showTraffic(view2) {
    if (!traffic) return;
    const { state, subject, range } = view2;
    const isChosen = traffic.ways.includes(state.by);
    const ways = isChosen ? [state.by] : traffic.shown;
    chooser.value = isChosen ? state.by : "";
    const narrowings = [state.server && `on ${labelOf(state.server)}`, (subject || state.from) && `from ${formatRange(range)}`, state.filter && `with "${state.filter}" in a name`].filter(Boolean);
    if (narrowings.length === 0 || !traffic.strata) {
      show("traffic-tables", ways.map((by) => card(by, traffic.tables[by])));
      byId("traffic-scope").textContent = `the fast ones too, in ${data.summary.filter ? "the matching part" : "the whole log"}`;
      return;
    }
    const requests2 = select(traffic, view2);
    const count = formatCount(requests2.reduce((sum, { weight: weight2 }) => sum + weight2, 0), "request");
    const weight = Math.max(...traffic.strata.map((stratum) => stratum.weight));
    show("traffic-tables", requests2.length > 0 ? ways.map((by) => card(by, countBy(by, requests2, traffic))) : []);
    byId("traffic-scope").textContent = weight > 1 ? `about ${count} ${narrowings.join(", ")}: estimated from as few as 1 in ${formatNumber(weight)}. The command's filters give exact figures` : `${count} ${narrowings.join(", ")}`;
  }

  // main.ts
  var PAPER_WIDTH = 720;
  var view = viewOf(currentState());
  var shown;
  var isOnPaper = false;
  var widthOf = (id) => isOnPaper ? PAPER_WIDTH : byId(id).getBoundingClientRect().width;
  function redrawCharts() {
    drawChart(view, widthOf("chart"));
    drawTracks(view, widthOf("tracks"));
  }
  function render2() {
    const [before, state] = [shown, currentState()];
    const changed = (...keys2) => keys2.some((key) => state[key] !== before?.[key]);
    [view, shown] = [viewOf(state), state];
    if (changed("server")) {
      showHeading(state.server);
      showChronology(state.server);
      showFindings(state.server);
      showIncidents(state.server);
      showTotals(state.server);
    }
    if (changed("server", "show")) showChosen(view);
    if (changed("server", "show", "filter", "cause", "from", "to", "sort")) {
      byId("range").textContent = formatRange(view.range);
      showLists(view);
      drawChart(view, widthOf("chart"));
    }
    if (changed("server", "show", "from", "to")) drawTracks(view, widthOf("tracks"));
    if (changed("server", "show", "filter", "from", "to", "by")) showTraffic(view);
    if (changed("open")) showDetail(state.open);
    showTitle(view);
  }
  function layOut(onPaper) {
    isOnPaper = onPaper;
    if (onPaper) addEvidenceToIncidents();
    drawLists(onPaper);
    redrawCharts();
  }
  byId("explorer").hidden = everyOf(all).length + incidents.length === 0;
  setUpHeading();
  setUpLists();
  setUpRange();
  setUpTraffic();
  setUpDetail();
  showLegend();
  onStateChange(render2);
  render2();
  if (view.subject || view.state.filter || view.state.from) byId("explorer").scrollIntoView();
  addEventListener("resize", redrawCharts);
  addEventListener("beforeprint", () => layOut(true));
  addEventListener("afterprint", () => layOut(false));
})();
