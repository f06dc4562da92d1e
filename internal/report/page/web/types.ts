// The data as ../data.go writes it. Times are RFC 3339.

export interface Cause {
  name: string;
  colour: string;
  dark_colour: string;
  /** An SVG path around the origin. */
  shape: string;
}

export interface Server {
  name: string;
  label: string;
  service?: string;
  version?: string;
  blocks: number;
  requests: number;
  first?: string;
  last?: string;
  /** Set for an audit log: the server that its requests and records are listed under. */
  log_of?: string;
}

export interface Grid {
  columns: {title: string; figure?: boolean}[];
  is_of_messages?: boolean;
  footnote?: string;
}

export interface GridRow {
  grid: number;
  cells: string[];
  server: string;
  id: string;
  count: number;
  first?: string;
  last?: string;
  example?: string;
}

/** A member of storage, or a host with its other programs. */
export interface Track {
  name: string;
  servers: string[];
  /** 0 for storage, 1 with an API server, and else 2. */
  depth: number;
}

/** What stands in place of the verdict and the findings while one server is chosen. */
export interface Part {
  server: string;
  verdict: string;
  findings?: Subject[];
}

export interface Figures {
  count: number;
  total_ms: number;
  p50_ms: number;
  p99_ms: number;
  longest_ms: number;
  throttled: number;
  failed: number;
}

export type TrafficRow = Figures & {name: string};

/** ../../sample/traffic.go explains the numbers of a request. */
export interface Traffic {
  ways: string[];
  shown: string[];
  tables: Record<string, {rows: TrafficRow[]; others?: Figures; approximate?: boolean}>;
  names?: string[];
  origin: number;
  strata?: {weight: number; requests: number[][]}[];
}

export type ListName = 'requests' | 'operations' | 'stalls' | 'records';

export type Severity = 'critical' | 'warning' | 'note';

/** A sentence of the chronology. */
export interface Step {
  time: string;
  severity: Severity;
  text: string;
  /** The IDs of the cause, and of those that followed from it. */
  incidents: string[];
  /** Lower for a step that is more worth showing. */
  rank: number;
}

export interface Summary {
  verdict: string;
  scope: string[];
  /** The flags by which the command narrowed its input. */
  filter?: string;
  chronology?: Step[];
  input: {files: number; lines: number; blocks: number; requests: number; records: number; first?: string; last?: string};
  servers: Server[];
  zone: string;
  offsets: {from: number; by: number}[];
  /** The last is the one for a span that shows no cause. */
  causes: Cause[];
  tracks?: Track[];
  recurring?: {kind: string; reason?: string; count: number; every?: string}[];
  lanes: string[];
  counts: Record<ListName | 'incidents', number>;
  grids?: Grid[];
}

/** A finding or an incident. */
export interface Subject {
  id: string;
  kind: string;
  reason?: string;
  severity: Severity;
  title: string;
  brief?: string;
  evidence?: string[];
  next?: string;
  servers?: string[];
  /** An incident's servers, and those whose lines show it. */
  witnesses?: string[];
  caused_by?: string;
  /** The work of storage that explains it. */
  works?: {server: string; kind: string; first: string; last: string}[];
  names?: string[];
  count: number;
  /** How many requests its stalls held up. */
  requests?: number;
  /** That of its longest request or stall. */
  trace_id?: string;
  first?: string;
  last?: string;
}

export interface Member {
  id: string;
  server: string;
  /** The IDs of subjects. */
  part_of?: string[];
  /** FILE:LINE. */
  place?: string;
}

export type Attribute = [key: string, value: string];

export interface Span {
  name: string;
  depth: number;
  offset_ms: number;
  duration_ms: number;
  source?: string;
  phase?: string;
  webhook?: string;
  error?: string;
  estimated?: boolean;
  linked?: boolean;
  attributes?: Attribute[];
}

/** A request, or an operation that is no request. */
export interface Trace extends Member {
  trace_id: string;
  audit_id?: string;
  number?: number;
  name: string;
  path: string;
  object?: string;
  client: string;
  client_address?: string;
  user_agent?: string;
  user?: string;
  status?: number;
  priority_level?: string;
  lease?: string;
  work?: string;
  /** What the line of storage says. */
  message?: string;
  webhooks?: {name: string; count: number; total_ms: number}[];
  start: string;
  duration_ms: number;
  cause: string;
  detail?: string;
  error_type?: string;
  error?: string;
  /** The IDs of stalls. */
  held_by?: string[];
  waterfall: {spans: Span[]; cut?: boolean};
}

export interface Stall extends Member {
  trace_id: string;
  start: string;
  duration_ms: number;
  requests: number;
  reason?: string;
}

export interface LogRecord extends Member {
  time?: string;
  kind?: string;
  lane: string;
  what: string;
  name?: string;
  error_type?: string;
  message: string;
  client?: string;
  user?: string;
  status?: number;
  trace_id?: string;
  attributes?: Attribute[];
}

/** Stands for records or stalls that lie close together. */
export interface Mark {
  server: string;
  lane: string;
  count: number;
  first: string;
  last: string;
}

export interface Data {
  summary: Summary;
  findings: Subject[];
  incidents: Subject[];
  parts: Part[];
  traffic: Traffic | null;
  rows: GridRow[];
  marks: Mark[];
  bands: Mark[];
  stalls: Stall[];
  operations: Trace[];
  records: LogRecord[];
  requests: Trace[];
  /** Set if a list was cut to keep the page small. */
  is_cut: boolean;
}
