// The page's half of the viewer. It asks for one picture at a time: coarse while moving, then a sharp one.
const DEGREES_PER_PIXEL = 0.5;
const MILLISECONDS_TO_REST = 200;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function add(parent, tag, style, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.style.cssText = style;
  return parent.appendChild(element);
}

function render({ model, el }) {
  const { size, ranges, elevation } = model.get("_setup");
  let wanted = structuredClone(model.get("_request"));
  let awaited = null; // the id of the request that the kernel is working on
  let unsent = false;
  let restTimer;

  function send() {
    if (awaited !== null || !unsent) return;
    unsent = false;
    awaited = Math.random();
    model.set("_request", { ...structuredClone(wanted), id: awaited });
    model.save_changes();
  }

  function ask(moving) {
    wanted.moving = moving;
    unsent = true;
    clearTimeout(restTimer);
    if (moving) restTimer = setTimeout(() => ask(false), MILLISECONDS_TO_REST);
    send();
  }

  const box = add(el, "div", `width: ${size[0]}px; max-width: 100%`, { className: "shadecast-viewer" });
  const picture = add(box, "img", `width: 100%; aspect-ratio: ${size[0]} / ${size[1]}; cursor: grab; touch-action: none`, {
    alt: "Drag to orbit, scroll to zoom",
    draggable: false,
  });
  const sliders = ranges.map(([name, [min, max]], index) => {
    const row = add(box, "label", "display: flex; gap: 1em; align-items: center");
    add(row, "span", "min-width: 5em", { textContent: name });
    const slider = add(row, "input", "flex: 1", { type: "range", step: "any", min, max });
    const readout = add(row, "span", "min-width: 4em");
    const update = () => {
      slider.value = wanted.values[index];
      readout.textContent = Number(wanted.values[index].toPrecision(4));
    };
    slider.oninput = () => {
      wanted.values[index] = slider.valueAsNumber;
      update();
      ask(true);
    };
    return update;
  });
  const problem = add(box, "div", "color: #d33", { role: "alert" });

  let last;
  picture.onpointerdown = (event) => {
    if (event.button !== 0) return;
    picture.setPointerCapture(event.pointerId);
    last = event;
  };
  picture.onpointermove = (event) => {
    if (!picture.hasPointerCapture(event.pointerId)) return;
    wanted.right -= (event.clientX - last.clientX) * DEGREES_PER_PIXEL;
    wanted.up = clamp(wanted.up + (event.clientY - last.clientY) * DEGREES_PER_PIXEL, -90 - elevation, 90 - elevation);
    last = event;
    ask(true);
  };
  const zoom = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);
    wanted.zoom = clamp(wanted.zoom * Math.exp(-pixels / 600), 1e-3, 1e6);
    ask(true);
  };
  picture.addEventListener("wheel", zoom, { passive: false });

  function receive() {
    const { to, png, error } = model.get("_reply");
    problem.textContent = error ?? "";
    if (png) {
      URL.revokeObjectURL(picture.src);
      picture.src = URL.createObjectURL(new Blob([png], { type: "image/png" }));
    }
    // The widget may be shown twice, and the other view's request may have replaced this one's.
    if (to !== awaited && !unsent) wanted = structuredClone(model.get("_request"));
    sliders.forEach((update) => update());
    awaited = null;
    send();
  }

  receive();
  model.on("change:_reply", receive);
  return () => {
    clearTimeout(restTimer);
    model.off("change:_reply", receive);
    URL.revokeObjectURL(picture.src);
  };
}

export default { render };
