// The tables under the graphs.
const passRows = new Map();

function comparisonTable(rows) {
  const cells = (row) => [
    sourceOf(row.name) === undefined ? row.name : link(before, sourceOf(row.name), row.name),
    html("code", "whole", `[${row.shape}]`),
    html("span", `whole ${verdictClass(row)}`, errorText(row)),
    html("span", "whole", row.tolerance.toExponential(1)),
  ];
  return table(["Source tensor", "Shape", "Error", "Tolerance"], rows.map(cells));
}

function showVerification() {
  const found = data.verification;
  byId("verification").hidden = !found;
  if (!found) return;
  const part = (title, ...content) => byId("verification").append(html("section", "", html("h4", "", title), ...content));
  byId("verification").append(html("pre", "", found.text));
  part(`Outputs, against ${found.reference}`, comparisonTable(found.outputs));
  if (found.optimized.length) {
    part(`Outputs with the runtime's optimizations, against ${found.reference}`, comparisonTable(found.optimized));
  }
  if (found.inner.length) {
    const inner = disclosure(plural(found.inner.length, "tensor"), () => comparisonTable(found.inner), !found.passed);
    part(`Inner tensors that count too, against ${found.layers_reference ?? found.reference}`, inner);
  }
  if (!found.layers.length) return;
  const isOpen = found.layers.length < 30 || !found.passed;
  const caveat =
    found.layers_reference === found.reference
      ? "These show where a difference starts. Their tolerance has no room for rounding, and does not give the verdict."
      : "This is another reference than that of the outputs, so a tensor may match here and differ there.";
  const layers = disclosure(plural(found.layers.length, "tensor"), () => comparisonTable(found.layers), isOpen);
  part(`By layer, against ${found.layers_reference}`, html("p", "faint", caveat), layers);
}

function boxesOfPass(id) {
  const part = (model, title) => {
    const boxes = [...model.boxes.keys()].filter((at) => model.boxes[at].passes.includes(id));
    return boxes.length ? [html("h3", "", title), ...links(model, boxes)] : [];
  };
  const found = [...part(before, "Source nodes"), ...part(after, "Written nodes")];
  return found.length ? found : [html("p", "faint", "Only nodes that neither graph has.")];
}

function showPasses() {
  const stages = new Map();
  const changes = new Map();
  for (const { name, passes } of data.stages) {
    for (const [id, count] of passes) {
      stages.set(id, [...(stages.get(id) ?? []), name]);
      changes.set(id, (changes.get(id) ?? 0) + count);
    }
  }
  const rows = [...stages].map(([id, names]) => {
    passRows.set(id, disclosure(plural(changes.get(id), "change"), () => boxesOfPass(id)));
    const where = names.map((name) => html("p", "faint whole", name));
    return [html("b", "whole", id), where, data.purposes[id], passRows.get(id)];
  });
  const headings = ["Pass", "Stage", "What it does (before -> after)", "Where"];
  byId("passes").append(rows.length ? table(headings, rows) : html("p", "faint", "None."));
}

function showPass(id) {
  passRows.get(id).open = true;
  passRows.get(id).scrollIntoView();
}

function showTables() {
  showVerification();
  showPasses();
  for (const model of [before, after]) byId("counts").append(table([model.title, "Count"], model.counts));
}
