// Lays a graph out in rows. It is cut into paths, each path is one straight column, and the heaviest is the trunk.
// A long edge gets a lane of its own, so no edge crosses a box.
const ROW_GAP = 24;
const COLUMN_GAP = 16;
const LANE_WIDTH = 2;

// `items` have a width, a height, a weight and the items that they read. Each gets its centre `x` and its top `y`.
function layOut(items) {
  for (const item of items) item.readers = [];
  for (const item of items) for (const source of item.reads) source.readers.push(item);
  const order = runningOrder(items);
  assignRows(order);
  const paths = findPaths(order);
  const lanes = findLanes(order);
  const rowCount = order.reduce((count, item) => Math.max(count, item.row + 1), 0);
  const [left, right] = placeColumns([...paths, ...lanes.values()], rowCount);
  const rows = Array.from({ length: rowCount }, () => ({ top: 0, height: 0, sweep: 0 }));
  for (const item of order) item.x = item.path.x - left;
  const edges = order.flatMap((to) => to.reads.map((from) => ({ from, to, x: laneOf(from, to, lanes).x - left })));
  for (const item of order) rows[item.row].height = Math.max(rows[item.row].height, item.height);
  for (const { from, to, x } of edges) {
    rows[from.row].sweep = Math.max(rows[from.row].sweep, Math.abs(x - from.x));
    rows[to.row - 1].sweep = Math.max(rows[to.row - 1].sweep, Math.abs(to.x - x));
  }
  let bottom = 0;
  let gap = 0;
  for (const row of rows) {
    row.top = bottom + gap;
    bottom = row.top + row.height;
    // Edges that go far sideways need more room to be told apart.
    gap = ROW_GAP + Math.min(60, row.sweep / 14);
  }
  for (const item of order) item.y = rows[item.row].top;
  for (const edge of edges) edge.outline = route(edge, rows);
  return { items, edges, width: right - left, height: bottom };
}

function runningOrder(items) {
  const waiting = new Map(items.map((item) => [item, item.reads.length]));
  const order = items.filter((item) => !item.reads.length);
  for (const item of order) {
    for (const reader of item.readers) {
      waiting.set(reader, waiting.get(reader) - 1);
      if (!waiting.get(reader)) order.push(reader);
    }
  }
  return order;
}

// As early as can be, and then down to its first reader wherever that makes the edges no longer.
function assignRows(order) {
  for (const item of order) item.row = item.reads.reduce((row, source) => Math.max(row, source.row + 1), 0);
  for (const item of order.toReversed()) {
    if (item.readers.length && item.readers.length >= item.reads.length) {
      item.row = item.readers.reduce((row, reader) => Math.min(row, reader.row - 1), Infinity);
    }
  }
}

function heaviest(items, measure) {
  return items.reduce((best, item) => (!best || measure(item) > measure(best) ? item : best), undefined);
}

// The heaviest first.
function findPaths(order) {
  for (const item of order) item.above = item.weight + (heaviest(item.reads, (x) => x.above)?.above ?? 0);
  for (const item of order.toReversed()) item.below = item.weight + (heaviest(item.readers, (x) => x.below)?.below ?? 0);
  const through = (item) => item.above + item.below - item.weight;
  const free = (items) => items.filter((item) => !item.path);
  const paths = [];
  for (const seed of order.toSorted((a, b) => through(b) - through(a))) {
    if (seed.path) continue;
    const path = { items: [seed], rank: paths.length };
    seed.path = path;
    for (let item = seed; (item = heaviest(free(item.reads), (x) => x.above)); item.path = path) path.items.push(item);
    path.items.reverse();
    for (let item = seed; (item = heaviest(free(item.readers), (x) => x.below)); item.path = path) path.items.push(item);
    paths.push(path);
  }
  for (const path of paths) measurePath(path);
  return paths;
}

// A column also takes the rows between the path and the nodes that it leaves and joins.
function measurePath(path) {
  const [head, tail] = [path.items[0], path.items.at(-1)];
  path.items.forEach((item, at) => (item.next = path.items[at + 1]));
  path.leaves = heaviest(head.reads, (item) => item.row);
  path.joins = heaviest(tail.readers, (item) => -item.row);
  path.from = path.leaves ? path.leaves.row + 1 : head.row;
  path.to = path.joins ? path.joins.row - 1 : tail.row;
  const neighbours = path.items.flatMap((item) => [...item.reads, ...item.readers]).map((item) => item.path);
  path.parent = heaviest(neighbours.filter((other) => other.rank < path.rank), (other) => other.rank);
}

function ownColumn(from, to) {
  if (from.next === to || to.row === from.row + 1) return to.path;
  if (to.path.items[0] === to && to.path.leaves === from) return to.path;
  return !from.next && from.path.joins === to ? from.path : undefined;
}

const laneOf = (from, to, lanes) => ownColumn(from, to) ?? lanes.get(from);

// The long edges of one node share a lane.
function findLanes(order) {
  const lanes = new Map();
  for (const from of order) {
    const far = heaviest(from.readers.filter((to) => !ownColumn(from, to)), (to) => to.row);
    if (far) lanes.set(from, { items: [], from: from.row + 1, to: far.row - 1, parent: from.path });
  }
  return lanes;
}

// Short branches go next to the trunk and longer ones around them. Gives the left and the right edge of it all.
function placeColumns(columns, rowCount) {
  const [trunk] = columns;
  for (const column of columns) {
    const inherited = column.parent && column.parent !== trunk ? column.parent.reach : 0;
    column.reach = column === trunk ? -1 : Math.max(column.to - column.from, inherited);
  }
  const taken = { 1: new Float64Array(rowCount), [-1]: new Float64Array(rowCount) };
  for (const column of columns.toSorted((a, b) => a.reach - b.reach)) {
    const widths = new Map(column.items.map((item) => [item.row, item.width]));
    const half = (row) => (widths.get(row) ?? LANE_WIDTH) / 2;
    const distance = (side) => {
      let least = 0;
      for (let row = column.from; row <= column.to; row++) {
        least = Math.max(least, taken[side][row] + COLUMN_GAP + half(row));
      }
      return least;
    };
    const side = column === trunk ? 0 : column.parent?.side || (distance(1) <= distance(-1) ? 1 : -1);
    const offset = side && distance(side);
    Object.assign(column, { side, x: side * offset });
    for (const each of side ? [side] : [1, -1]) {
      for (let row = column.from; row <= column.to; row++) taken[each][row] = offset + half(row);
    }
  }
  const widest = (side) => taken[side].reduce((most, value) => Math.max(most, value), 0);
  return [-widest(-1), widest(1)];
}

// An edge moves sideways only in the gaps between rows.
function route({ from, to, x }, rows) {
  const bottomOf = (row) => rows[row].top + rows[row].height;
  const bend = (x0, y0, x1, y1) => `C${x0},${(y0 + y1) / 2} ${x1},${(y0 + y1) / 2} ${x1},${y1}`;
  const start = `M${from.x},${from.y + from.height}V${bottomOf(from.row)}`;
  const end = `${bend(to.row === from.row + 1 ? from.x : x, bottomOf(to.row - 1), to.x, to.y)}m-3,-5l3,5l3,-5`;
  if (to.row === from.row + 1) return start + end;
  return `${start}${bend(from.x, bottomOf(from.row), x, rows[from.row + 1].top)}V${bottomOf(to.row - 1)}${end}`;
}
