// What the panel says of one box.
const MOST_LINKS = 200;

// It leads to the box by its position, so no name gets into a URL.
function link(model, at, text) {
  const box = model.boxes[at];
  const label = text === undefined ? [html("b", "", box.op), " ", box.name] : [text];
  const made = Object.assign(html("a", "", label), { href: addressOf(model, at) });
  made.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    follow(model, at);
  });
  return made;
}

function links(model, boxes) {
  const lines = (some) => some.map((at) => html("p", "", link(model, at)));
  const rest = boxes.slice(MOST_LINKS);
  const more = rest.length ? [disclosure(`${rest.length} more`, () => lines(rest))] : [];
  return [...lines(boxes.slice(0, MOST_LINKS)), ...more];
}

const errorText = (row) => row.error?.toExponential(1) ?? "shape or NaNs differ";

function alerts(model, at) {
  const box = model.boxes[at];
  const found = model.first === at ? [html("p", "alert bad", `The first tensor that differs: ${firstTensor}`)] : [];
  const rows = box.comparisons ?? [];
  for (const reference of unique(rows.map((row) => row.reference))) {
    const share = (row) => (row.error === null ? Infinity : row.error - row.tolerance);
    const row = heaviest(rows.filter((each) => each.reference === reference), share);
    const text = `Error ${errorText(row)}, tolerance ${row.tolerance.toExponential(1)}, against ${reference}`;
    found.push(html("p", `alert ${verdictClass(row)}`, text));
  }
  return [...found, ...(box.repairs ?? []).map((line) => html("p", "alert warn", `Repair: ${line}`))];
}

// An inner tensor may stray while the model matches, since only outputs get room for rounding.
function verdictClass(row) {
  if (!isBeyond(row)) return "good";
  return data.verification.passed ? "warn" : "bad";
}

function tensorLines(tensor) {
  const type = html("code", "", typeOf(tensor) || "no tensor, or never computed", tensor.values ? ` = ${tensor.values}` : "");
  const notes = [tensor.note].filter(Boolean).map((text) => html("p", "faint", text));
  return [html("p", "", tensor.name), html("p", "", type), ...notes];
}

function inputEntry(model, tensor) {
  const entry = html("div", "entry", tensorLines(tensor));
  if (tensor.from !== undefined) entry.append(html("p", "", "from ", link(model, tensor.from)));
  if (tensor.through) {
    const ops = unique(tensor.through.map(([op]) => op)).join(", ");
    entry.append(html("p", "faint", `by ${ops} from the stored`));
    for (const weight of tensor.weights) filled(entry, tensorLines(weight));
  }
  return entry;
}

function bodyEntries(pane, at) {
  const { model } = pane;
  const entries = model.boxes[at].bodies.map(([label, graph]) => {
    const members = model.members[graph];
    return html("p", "", members.length ? link(model, members[0], label) : label, ` (${plural(members.length, "node")})`);
  });
  const toggle = () => model.openBodies.delete(at) || model.openBodies.add(at);
  return model.owners.includes(at) ? [...entries, button("Open or close", () => pane.refold(toggle, at))] : entries;
}

function surroundings(pane, at) {
  const { model } = pane;
  const chain = [...model.ownersAround(at), at];
  const owners = chain.slice(0, -1).map((owner, depth) => {
    const [label] = model.boxes[owner].bodies.find(([, graph]) => graph === model.boxes[chain[depth + 1]].graph);
    return html("p", "entry", `${label} of `, link(model, owner));
  });
  const close = (block) => pane.refold(() => model.openBlocks.delete(block), at);
  return [...owners, ...model.blocksAround(at).map((x) => button(`Collapse ${model.blocks[x].scope}`, () => close(x)))];
}

function counterparts(model, box) {
  const settings = data.settings.filter((setting) => box.flags?.includes(setting.trace));
  const flags = settings.map(({ flag, value }) => html("p", "", html("code", "", `${flag} ${value}`)));
  const found = [...links(otherModel(model), box.twins), ...flags];
  if (found.length) return found;
  const why = model === before ? "It left no node of its own." : "No source node: the conversion added it.";
  return [html("p", "faint", why)];
}

function passEntry(id) {
  const name = Object.assign(html("a", "", id), { href: "#passes" });
  name.addEventListener("click", (event) => {
    event.preventDefault();
    showPass(id);
  });
  return html("div", "entry", name, html("p", "faint", data.purposes[id]));
}

function showDetails(pane, at) {
  const { model } = pane;
  const box = model.boxes[at];
  const parts = [
    [model === before ? "Became" : "Came from", counterparts(model, box)],
    ["Attributes", box.attributes.length ? [table([], box.attributes)] : []],
    ["Bodies", bodyEntries(pane, at)],
    ["Inputs", box.inputs.map((tensor) => inputEntry(model, tensor))],
    ["Outputs", box.outputs.map((tensor) => html("div", "entry", tensorLines(tensor)))],
    ["Read by", links(model, box.consumers)],
    [model === before ? "Rewritten by" : "Made by", box.passes.map(passEntry)],
    ["Inside", surroundings(pane, at)],
  ];
  const sections = parts.filter(([, items]) => items.length);
  const where = html("p", "faint", `${model === before ? "Before" : "After"}: ${model.title}`);
  byId("details").replaceChildren(where, html("h2", "", box.op), html("p", "", box.name), ...alerts(model, at));
  filled(byId("details"), sections.map(([title, items]) => html("section", "", html("h3", "", title), items)));
  showLegend(false);
}

function showLegend(isShown) {
  byId("legend").hidden = !isShown;
  byId("details").hidden = isShown;
  byId("panel").scrollTop = 0;
}
