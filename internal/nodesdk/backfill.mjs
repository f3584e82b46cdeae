// Usage: node backfill.mjs --pi URL --archive NAME --mask MASK --cdf BASE_URL --project P --start TIME --end TIME
//
// Copies PI history, both ends included, to CDF series named pi:<tag>, and
// prints {"values":N}. It is the benchmarks' baseline: what a competent user
// would write instead of running tagsync, so it must stay lossless and quick.
// PI_USERNAME and PI_PASSWORD are the login to PI.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { connect } from "./connect.mjs";

const PARALLEL = 8;
const VALUES_PER_REQUEST = 100_000; // CDF's limit, and below PI's 150,000
const STREAMS_PER_REQUEST = 100; // keeps the URL near 4 KB
const POINTS_PER_PAGE = 10_000;
const BAD = { code: 0x80000000 };
const UNCERTAIN = { code: 0x40000000 };
const VALUE_FIELDS = [
  "WebException",
  ...["WebId", "Errors", "WebException"].map((field) => `Items.${field}`),
  ...["Timestamp", "Value", "Good", "Questionable", "Errors"].map((field) => `Items.Items.${field}`),
].join(";");

const names = ["pi", "archive", "mask", "cdf", "project", "start", "end"];
const { values: args } = parseArgs({ options: Object.fromEntries(names.map((name) => [name, { type: "string" }])) });
for (const name of names) if (!args[name]) throw new Error(`--${name} is required`);
const [first, last] = [Date.parse(args.start), Date.parse(args.end)];
if (!(first <= last)) throw new Error("--start and --end must be RFC 3339 times, in that order");

const authorization = `Basic ${Buffer.from(`${process.env.PI_USERNAME || "any"}:${process.env.PI_PASSWORD || "any"}`).toString("base64")}`;
const cdf = await connect(args.cdf, args.project);

// fetch asks for gzip, and keeps connections open, by itself.
async function getPI(path, parameters) {
  const url = `${args.pi}/${path}?${new URLSearchParams([...parameters, ["webIdType", "IDOnly"]])}`;
  for (let attempt = 0; ; attempt++) {
    const response = await fetch(url, { headers: { authorization } });
    if (response.ok) return throwIfFailed(await response.json());
    const failure = `GET ${path}: ${response.status} ${await response.text()}`;
    if (attempt === 5 || (response.status !== 429 && response.status < 500)) throw new Error(failure);
    await sleep(250 * 2 ** attempt);
  }
}

// PI reports some failures inside a 200, at any depth.
function throwIfFailed(part) {
  const failure = part.WebException ?? part.Errors;
  if (failure) throw new Error(`PI failed: ${JSON.stringify(failure)}`);
  return part;
}

async function listPoints() {
  const server = await getPI("dataservers", [["name", args.archive]]);
  const points = new Map();
  for (let startIndex = 0; ; startIndex += POINTS_PER_PAGE) {
    const { Items } = await getPI(`dataservers/${server.WebId}/points`, Object.entries({
      nameFilter: args.mask,
      startIndex,
      maxCount: POINTS_PER_PAGE,
      selectedFields: "WebException;Items.WebId;Items.Name;Items.Descriptor;Items.EngineeringUnits;Items.PointType;Items.Step",
    }));
    for (const point of Items) points.set(point.WebId, { ...point, externalId: `pi:${point.Name}` });
    if (Items.length < POINTS_PER_PAGE) return [...points.values()];
  }
}

const isString = (point) => point.PointType === "String" || point.PointType === "Blob";

function chunks(list, size) {
  return Array.from({ length: Math.ceil(list.length / size) }, (_, i) => list.slice(i * size, (i + 1) * size));
}

async function inParallel(jobs, run) {
  const queue = jobs.values();
  await Promise.all(Array.from({ length: PARALLEL }, async () => {
    for (const job of queue) await run(job);
  }));
}

async function createMissingSeries(points) {
  const found = await cdf.timeseries.retrieve(points.map(({ externalId }) => ({ externalId })), { ignoreUnknownIds: true });
  const existing = new Set(found.map((series) => series.externalId));
  const missing = points.filter((point) => !existing.has(point.externalId));
  if (missing.length === 0) return;
  await cdf.timeseries.create(missing.map((point) => ({
    externalId: point.externalId,
    name: point.Name,
    description: point.Descriptor?.slice(0, 1000),
    unit: point.EngineeringUnits?.slice(0, 32),
    isString: isString(point),
    isStep: point.Step,
  })));
}

function toDatapoint(point, event, timestamp) {
  let value = event.Value;
  if (!event.Good || value?.IsSystem) return { timestamp, status: BAD };
  if (point.PointType === "Digital") value = value.Value;
  else if (point.PointType === "Timestamp") value = Date.parse(value);
  if (!isString(point) && !(Math.abs(value) < 1e100)) return { timestamp, status: BAD };
  return event.Questionable ? { timestamp, value, status: UNCERTAIN } : { timestamp, value };
}

// toDatapoints keeps the last event of each millisecond, as CDF holds only one.
function toDatapoints(point, events, from, to) {
  const datapoints = [];
  for (const event of events) {
    const timestamp = Date.parse(throwIfFailed(event).Timestamp);
    if (timestamp < from || timestamp >= to) continue;
    if (datapoints.at(-1)?.timestamp === timestamp) datapoints.pop();
    datapoints.push(toDatapoint(point, event, timestamp));
  }
  return datapoints;
}

// Inserter fills requests from many reads. A reader waits for the request that
// it sets off, which bounds memory.
class Inserter {
  inserted = 0;
  #pending = new Map();
  #count = 0;

  async add(items) {
    const count = items.reduce((sum, item) => sum + item.datapoints.length, 0);
    const sent = this.#count + count > VALUES_PER_REQUEST && this.flush();
    for (const { externalId, datapoints } of items) {
      if (datapoints.length > 0) this.#pending.set(externalId, this.#pending.get(externalId)?.concat(datapoints) ?? datapoints);
    }
    this.#count += count;
    await sent;
  }

  async flush() {
    const items = Array.from(this.#pending, ([externalId, datapoints]) => ({ externalId, datapoints }));
    const count = this.#count;
    this.#pending = new Map();
    this.#count = 0;
    if (count > 0) await cdf.datapoints.insert(items);
    this.inserted += count;
  }
}

// copyPage reads one page for streams, which are sorted by cursor, and returns
// those that may have more before end.
async function copyPage(streams, end) {
  const maxCount = Math.floor(VALUES_PER_REQUEST / streams.length);
  const { Items } = await getPI("streamsets/recorded", [
    ...streams.map(({ point }) => ["webId", point.WebId]),
    ["startTime", new Date(streams[0].cursor).toISOString()],
    ["endTime", new Date(end).toISOString()],
    ["maxCount", maxCount],
    ["selectedFields", VALUE_FIELDS],
  ]);
  const eventsByWebId = new Map(Items.map((stream) => [stream.WebId, throwIfFailed(stream).Items]));
  const unfinished = [];
  const items = streams.map(({ point, cursor }) => {
    const events = eventsByWebId.get(point.WebId);
    if (!events) throw new Error(`PI left out ${point.Name}`);
    // A full page may end amid the events of one instant, so that instant is left to the next page.
    const reached = events.length < maxCount ? end : Date.parse(events.at(-1).Timestamp);
    if (reached === cursor && streams.length === 1) throw new Error(`${point.Name} has more than ${maxCount} events in one millisecond`);
    if (reached < end) unfinished.push({ point, cursor: Math.max(cursor, reached) });
    return { externalId: point.externalId, datapoints: toDatapoints(point, events, cursor, reached) };
  });
  await inserter.add(items);
  return unfinished;
}

// regroup lets streams share their next request, and so its start time, where
// that re-reads less than a tenth of a page. One that did not advance goes alone.
function regroup(streams, previousStart) {
  const groups = [];
  for (const stream of streams.sort((a, b) => a.cursor - b.cursor)) {
    const start = groups.at(-1)?.[0].cursor;
    if (stream.cursor - start < (start - previousStart) / 10) groups.at(-1).push(stream);
    else groups.push([stream]);
  }
  return groups;
}

async function copyWindow({ points, start, end }) {
  const groups = [points.map((point) => ({ point, cursor: start }))];
  while (groups.length > 0) {
    const streams = groups.pop();
    groups.push(...regroup(await copyPage(streams, end), streams[0].cursor));
  }
}

// windows divides the work by point, and by time too where there are too few
// points to keep every reader busy. Each excludes its end.
function windows(points) {
  const groups = chunks(points, Math.min(STREAMS_PER_REQUEST, Math.ceil(points.length / PARALLEL)));
  const slices = Math.ceil(PARALLEL / groups.length);
  const edge = (i) => first + Math.round(((last + 1 - first) * i) / slices);
  return groups
    .flatMap((group) => Array.from({ length: slices }, (_, i) => ({ points: group, start: edge(i), end: edge(i + 1) })))
    .filter(({ start, end }) => start < end);
}

const inserter = new Inserter();
const points = await listPoints();
await inParallel(chunks(points, 1000), createMissingSeries);
await inParallel(windows(points), copyWindow);
await inserter.flush();
console.log(JSON.stringify({ values: inserter.inserted }));
