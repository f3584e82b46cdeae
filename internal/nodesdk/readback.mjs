// Usage: node readback.mjs BASE_URL PROJECT
//
// Prints every time series of a project, with all its datapoints, as a JSON
// array sorted by external id.
import { connect } from "./connect.mjs";

// The defaults would hide Bad, Uncertain, future and pre-1970 points.
const everything = {
  start: Date.UTC(1900, 0),
  end: Date.UTC(2100, 0),
  limit: 100_000,
  includeStatus: true,
  ignoreBadDataPoints: false,
  treatUncertainAsBad: false,
};

async function readDatapoints(client, id) {
  const datapoints = [];
  let cursor;
  do {
    const [page] = await client.datapoints.retrieve({ items: [{ id, cursor, ...everything }] });
    for (const { timestamp, value, status } of page.datapoints) {
      datapoints.push({ timestamp: timestamp.getTime(), value: value ?? null, status: status?.code ?? 0 });
    }
    cursor = page.nextCursor;
  } while (cursor);
  return datapoints;
}

const [baseUrl, project] = process.argv.slice(2);
if (!project) throw new Error("usage: node readback.mjs BASE_URL PROJECT");

const client = await connect(baseUrl, project);
const all = await client.timeseries.list({ limit: 1000 }).autoPagingToArray({ limit: Infinity });
all.sort(({ externalId: a = "" }, { externalId: b = "" }) => Number(a > b) - Number(a < b));

// One series at a time, since the whole could exceed the longest string.
process.stdout.write("[");
for (const [i, series] of all.entries()) {
  const datapoints = await readDatapoints(client, series.id);
  process.stdout.write((i ? ",\n" : "") + JSON.stringify({ ...series, datapoints }));
}
process.stdout.write("]\n");
