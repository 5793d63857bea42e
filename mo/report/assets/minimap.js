// The whole graph in a strip beside the pane, with the part that is in view. Graphs are tall, so it is not to scale.
const MAPPED_MARKS = ["found", "chosen", "first"];

class Minimap {
  // `moveTo(x, y)` centres the pane on a point of the scene.
  constructor(moveTo) {
    this.boxes = svg("path", {});
    this.marks = new Map(MAPPED_MARKS.map((name) => [name, svg("path", { class: `marks ${name}` })]));
    this.window = svg("rect", {});
    const attributes = { class: "minimap", preserveAspectRatio: "none", "aria-hidden": "true" };
    this.element = svg("svg", attributes, this.boxes, [...this.marks.values()], this.window);
    const follow = (event) => {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.element.getScreenCTM().inverse());
      moveTo(point.x, point.y);
    };
    this.element.addEventListener("pointerdown", (event) => {
      this.element.setPointerCapture(event.pointerId);
      follow(event);
    });
    this.element.addEventListener("pointermove", (event) => {
      if (this.element.hasPointerCapture(event.pointerId)) follow(event);
    });
  }

  static outline(items) {
    const box = ({ place, boxWidth, boxHeight }) =>
      `M${place.x - boxWidth / 2},${place.y - boxHeight / 2}h${boxWidth}v${boxHeight}h${-boxWidth}z`;
    return items.map(box).join("");
  }

  draw(scene) {
    this.size = { width: Math.max(scene.width, 300), height: Math.max(scene.height, 2000) };
    this.left = (scene.width - this.size.width) / 2;
    this.element.setAttribute("viewBox", `${this.left} 0 ${this.size.width} ${this.size.height}`);
    this.boxes.setAttribute("d", Minimap.outline([...scene.items.values()]));
  }

  mark(name, items) {
    this.marks.get(name)?.setAttribute("d", Minimap.outline(items));
  }

  showWindow(x, y, width, height) {
    const left = Math.max(x, this.left);
    const right = Math.min(x + width, this.left + this.size.width);
    const frame = { x: left, y, width: Math.max(0, right - left), height };
    for (const [name, value] of Object.entries(frame)) this.window.setAttribute(name, value);
  }
}
