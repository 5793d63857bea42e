// One of the two graphs, and which of its scopes and bodies are open. Boxes and blocks are known by their positions.
const ALL_OPEN_UP_TO = 250;
const COMFORTABLE = 120;

class Model {
  constructor(id, side) {
    Object.assign(this, side, { id });
    // The boxes of the main graph and of each body, and the box under which each body is drawn.
    this.members = [[]];
    this.owners = [null];
    this.makers = new Map();
    this.boxes.forEach((box) => Object.assign(box, { consumers: [], twins: [] }));
    this.boxes.forEach((box, at) => this.index(box, at));
    this.openBlocks = new Set();
    this.openBodies = new Set();
    this.openByDefault();
  }

  index(box, at) {
    (this.members[box.graph] ??= []).push(at);
    for (const [, graph] of box.bodies) {
      this.members[graph] ??= [];
      if (this.owners[graph] === undefined) this.owners[graph] = at;
    }
    box.producers = unique(box.inputs.flatMap((tensor) => tensor.from ?? []));
    for (const producer of box.producers) this.boxes[producer].consumers.push(at);
    for (const tensor of box.graph ? [] : box.outputs) {
      for (const name of [tensor.name, ...(tensor.aliases ?? [])]) this.makers.set(name, at);
    }
  }

  terminals(role) {
    return this.members[0].filter((at) => this.boxes[at].role === role);
  }

  // From the outermost in.
  blocksAround(at) {
    const found = [];
    for (let block = this.boxes[at].block; block !== null; block = this.blocks[block].parent) found.unshift(block);
    return found;
  }

  ownersAround(at) {
    const found = [];
    for (let owner = at; (owner = this.owners[this.boxes[owner].graph]) !== null; ) found.unshift(owner);
    return found;
  }

  // What stands for a box within its own graph.
  keyOf(at) {
    const closed = this.blocksAround(at).find((block) => !this.openBlocks.has(block));
    return closed === undefined ? `box ${at}` : `block ${closed}`;
  }

  // What stands for it on the screen.
  visibleKey(at) {
    const hides = (owner) => !this.openBodies.has(owner) || this.keyOf(owner) !== `box ${owner}`;
    return this.keyOf(this.ownersAround(at).find(hides) ?? at);
  }

  // Whether anything had to be opened.
  reveal(at) {
    if (this.visibleKey(at) === `box ${at}`) return false;
    const owners = this.ownersAround(at);
    for (const owner of owners) this.openBodies.add(owner);
    for (const box of [...owners, at]) for (const block of this.blocksAround(box)) this.openBlocks.add(block);
    return true;
  }

  openAll() {
    this.openBlocks = new Set(this.blocks.keys());
    this.openBodies = new Set(this.owners.slice(1));
  }

  openByDefault() {
    if (this.boxes.length <= ALL_OPEN_UP_TO) this.openAll();
    else this.collapse(COMFORTABLE);
  }

  // Opens the largest scopes while at most `most` boxes show. Repeated ones, which differ in a number, go together.
  collapse(most) {
    this.openBlocks = new Set();
    this.openBodies = new Set();
    const families = new Map();
    this.blocks.forEach((block, at) => {
      const pattern = block.scope.replace(/_?\d+/g, "");
      if (!families.has(pattern)) families.set(pattern, []);
      families.get(pattern).push(at);
    });
    const size = (family) => family.reduce((largest, at) => Math.max(largest, this.blocks[at].size), 0);
    const shown = () => new Set(this.members[0].map((at) => this.keyOf(at))).size;
    for (const family of [...families.values()].sort((a, b) => size(b) - size(a))) {
      for (const at of family) this.openBlocks.add(at);
      // A scope that holds most of the graph says nothing as one box.
      if (shown() <= most || size(family) > 0.7 * this.members[0].length) continue;
      for (const at of family) this.openBlocks.delete(at);
      break;
    }
  }
}

const [before, after] = data.sides.map((side, at) => new Model(at ? "after" : "before", side));
const otherModel = (model) => (model === before ? after : before);
after.boxes.forEach((box, at) => {
  box.twins = box.sources;
  for (const source of box.sources) before.boxes[source].twins.push(at);
});

// The source's box that gives a tensor, or the output of that name.
function sourceOf(tensor) {
  const output = before.terminals("output").find((at) => before.boxes[at].name === tensor);
  return before.makers.get(tensor) ?? before.boxes[output]?.producers[0] ?? output;
}

// The written box that holds the value of a source tensor: the one of that name, or else its node's last.
function writtenOf(tensor) {
  return after.makers.get(tensor) ?? before.boxes[sourceOf(tensor)]?.twins.at(-1);
}

const isBeyond = (row) => row.error === null || row.error > row.tolerance;

// Each comparison goes to the boxes of its tensor, with what it was compared with.
function attachComparisons(verification) {
  const tables = [
    [verification.outputs, verification.reference],
    [verification.optimized, `${verification.reference}, with the runtime's optimizations`],
    [verification.layers, verification.layers_reference],
  ];
  for (const [rows, reference] of tables) {
    for (const row of rows) {
      for (const box of [before.boxes[sourceOf(row.name)], after.boxes[writtenOf(row.name)]]) {
        if (box) (box.comparisons ??= []).push({ ...row, reference });
      }
    }
  }
}

function firstDifference(verification) {
  if (!verification || verification.passed) return undefined;
  const failed = [verification.layers, verification.outputs, verification.optimized].flat().filter(isBeyond);
  return [verification.first_difference, ...failed.map((row) => row.name)].find((name) => sourceOf(name) !== undefined);
}

const firstTensor = firstDifference(data.verification);
if (data.verification) attachComparisons(data.verification);
if (firstTensor !== undefined) {
  before.first = sourceOf(firstTensor);
  after.first = writtenOf(firstTensor);
}
for (const [at, line] of data.repairs.boxes) (after.boxes[at].repairs ??= []).push(line);
