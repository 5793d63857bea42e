// Finds boxes, also in closed scopes and bodies, by any name that their panel shows.
let hits = [];
let hitPosition = 0;

function searchText(box) {
  const tensors = [...box.outputs, ...weightsOf(box)].flatMap((tensor) => [tensor.name, ...(tensor.aliases ?? [])]);
  const folded = box.inputs.flatMap((tensor) => tensor.through ?? []).flat();
  return [box.op, box.name, ...tensors, ...folded, ...box.bodies.map(([label]) => label)].join("\n").toLowerCase();
}

function search() {
  const words = byId("search").value.trim().toLowerCase();
  const fits = (box) => words !== "" && (box.searchText ??= searchText(box)).includes(words);
  hits = [];
  for (const [model, pane] of panes) {
    const found = [...model.boxes.keys()].filter((at) => fits(model.boxes[at]));
    pane.mark("found", found);
    hits = hits.concat(found.map((at) => ({ model, at })));
  }
  hitPosition = Math.max(0, hits.findIndex(({ model, at }) => model.boxes[at].name.toLowerCase() === words));
  byId("hits").textContent = words && "Nothing found";
  goToHit(0);
}

function goToHit(step) {
  if (!hits.length) return;
  hitPosition = (hitPosition + step + hits.length) % hits.length;
  byId("hits").textContent = `${hitPosition + 1} of ${hits.length}`;
  select(hits[hitPosition].model, hits[hitPosition].at);
}

function listenToSearch() {
  byId("search").addEventListener("input", search);
  byId("search").addEventListener("keydown", (event) => {
    if (event.key === "Enter") goToHit(event.shiftKey ? -1 : 1);
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    panes.get(selection?.model ?? before).canvas.focus();
  });
}
