// Usage: node tour.mjs BASE_URL PROJECT
//
// Takes Cognite's client through the life of a time series in an empty
// project, and fails at the first surprise.
import assert from "node:assert/strict";
import { connect } from "./connect.mjs";

const { timeseries, datapoints } = await connect(...process.argv.slice(2));
const level = { externalId: "level" };
const mode = { externalId: "mode" };
const plain = ([series]) => series.datapoints.map((point) => ({ ...point, timestamp: point.timestamp.getTime() }));
const read = async (item) => plain(await datapoints.retrieve({ items: [item] }));

const created = await timeseries.create([{ ...level, name: "Level", metadata: { a: "1" } }, { ...mode, isString: true }]);
assert.deepEqual(await timeseries.retrieve([{ id: created[0].id }, mode]), created);
await assert.rejects(timeseries.create([level]), { status: 409, duplicated: [level] });

const [updated] = await timeseries.update([{ ...level, update: { unit: { set: "m" }, metadata: { add: { b: "2" }, remove: ["a"] } } }]);
assert.deepEqual([updated.name, updated.unit, updated.metadata], ["Level", "m", { b: "2" }]);

const good = { timestamp: 1000, value: 1.5 };
const uncertain = { timestamp: 2000, value: 2, status: { code: 0x40000000, symbol: "Uncertain" } };
const bad = { timestamp: 3000, status: { code: 0x80000000, symbol: "Bad" } };
const text = { timestamp: 1000, value: "på" };
await datapoints.insert([
  { ...level, datapoints: [{ ...good, timestamp: new Date(1000) }, uncertain, { ...bad, value: NaN }] },
  { ...mode, datapoints: [text] },
]);
const showAll = { ...level, includeStatus: true, ignoreBadDataPoints: false };
assert.deepEqual(await read(level), [good]);
assert.deepEqual(await read(showAll), [good, uncertain, bad]);
assert.deepEqual(await read(mode), [text]);
assert.deepEqual(await read({ ...level, aggregates: ["countGood", "countBad"], granularity: "1h" }), [{ timestamp: 0, countGood: 1, countBad: 1 }]);
assert.deepEqual(plain(await datapoints.retrieveLatest([level])), [good]);
assert.deepEqual(plain(await datapoints.retrieveLatest([{ ...showAll, before: new Date(3000) }])), [uncertain]);

await datapoints.delete([{ ...level, inclusiveBegin: 1000, exclusiveEnd: 3000 }]);
assert.deepEqual(await read(showAll), [bad]);

await timeseries.delete([level, mode]);
await assert.rejects(read(level), { status: 400, missing: [level] });
