// The selected box, in both panes, the panel and the URL.
const panes = new Map();
let selection = null;

const addressOf = (model, at) => `#${model.id}-${at}`;

// The counterpart that gives the same tensor, or else the first.
function closestTwin(model, at) {
  const box = model.boxes[at];
  const other = otherModel(model);
  if (model.first === at && other.first !== undefined) return other.first;
  const isLayer = (twin) => FAMILIES.layer.test(other.boxes[twin].op);
  return box.twins.find(isLayer) ?? box.twins[0];
}

function select(model, at, { moves = true } = {}) {
  const [pane, other] = [panes.get(model), panes.get(otherModel(model))];
  const twin = closestTwin(model, at);
  selection = { model, at };
  if (moves) pane.goTo(at);
  if (twin !== undefined) other.goTo(twin);
  pane.mark("chosen", [at]);
  other.mark("chosen", model.boxes[at].twins);
  showDetails(pane, at);
  history.replaceState(null, "", addressOf(model, at));
}

function selectNothing() {
  selection = null;
  for (const pane of panes.values()) pane.mark("chosen", []);
  showLegend(true);
  history.replaceState(null, "", "#");
}

// As a link does, it leaves a step for the browser's Back.
function follow(model, at) {
  history.pushState(null, "", addressOf(model, at));
  select(model, at);
  byId("explorer").scrollIntoView({ block: "nearest" });
  panes.get(model).canvas.focus({ preventScroll: true });
}

// Whether the URL names a box.
function selectByAddress() {
  const [, id, at] = location.hash.match(/^#(before|after)-(\d+)$/) ?? [];
  const model = id === "before" ? before : after;
  if (!model.boxes[at]) return false;
  select(model, Number(at));
  return true;
}
