// The keys of a pane that has the focus.
const PAN_STEP = 80;
const DIRECTIONS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

// The producers or consumers among which the last step chose.
let alternatives = [];

function stepAlongEdge(pane, at, side) {
  const { model } = pane;
  const box = model.boxes[at];
  const owner = model.owners[box.graph];
  alternatives = box[side].length || owner === null ? box[side] : [owner];
  const place = (other) => pane.itemOf(other).place;
  const straightest = heaviest(alternatives, (other) => -Math.abs(place(other).x - place(at).x));
  if (straightest !== undefined) select(model, straightest);
}

function stepAside(pane, at, step) {
  const { model } = pane;
  const siblings = () => unique(model.boxes[at].producers.flatMap((producer) => model.boxes[producer].consumers));
  const choices = alternatives.includes(at) && alternatives.length > 1 ? alternatives : siblings();
  const row = choices.toSorted((a, b) => pane.itemOf(a).place.x - pane.itemOf(b).place.x);
  if (row.length) select(model, row.at((row.indexOf(at) + step) % row.length));
}

function enterBody({ model }, at) {
  const first = model.members[model.boxes[at].bodies[0]?.[1]]?.[0];
  if (first !== undefined) select(model, first);
}

function collapseAround(pane, at) {
  const { model } = pane;
  const around = model.blocksAround(at);
  const closed = around.findIndex((each) => !model.openBlocks.has(each));
  const block = closed < 0 ? around.at(-1) : around[closed - 1];
  if (block !== undefined) pane.refold(() => model.openBlocks.delete(block), at);
}

function goToOtherGraph({ model }, at) {
  const twin = closestTwin(model, at);
  if (twin !== undefined) select(otherModel(model), twin);
  panes.get(otherModel(model)).canvas.focus();
}

const VIEW_KEYS = {
  "+": (pane) => pane.zoom(ZOOM_STEP),
  "=": (pane) => pane.zoom(ZOOM_STEP),
  "-": (pane) => pane.zoom(1 / ZOOM_STEP),
  0: (pane) => pane.fit(),
  Escape: selectNothing,
};

const SELECTION_KEYS = {
  ArrowUp: (pane, at) => stepAlongEdge(pane, at, "producers"),
  ArrowDown: (pane, at) => stepAlongEdge(pane, at, "consumers"),
  ArrowLeft: (pane, at) => stepAside(pane, at, -1),
  ArrowRight: (pane, at) => stepAside(pane, at, 1),
  Enter: enterBody,
  c: collapseAround,
  o: goToOtherGraph,
};

// Whether the key meant something.
function press(pane, { key, shiftKey }) {
  if (shiftKey && key in DIRECTIONS) {
    pane.pan(...DIRECTIONS[key].map((sign) => sign * PAN_STEP));
  } else if (key in VIEW_KEYS) {
    VIEW_KEYS[key](pane);
  } else if (!(key in SELECTION_KEYS)) {
    return false;
  } else if (selection?.model === pane.model) {
    SELECTION_KEYS[key](pane, selection.at);
  } else {
    select(pane.model, pane.marks.get("chosen")?.[0] ?? 0);
  }
  return true;
}

function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("search")) return;
    const pane = [...panes.values()].find((each) => each.canvas === event.target);
    if (event.key === "/") byId("search").select();
    if (event.key === "/" || (pane && press(pane, event))) event.preventDefault();
  });
}
