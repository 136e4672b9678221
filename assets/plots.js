// Clicks, zoom and lasso on the plots, and marks drawn over them so that no large plot is redrawn.
(() => {
  const REACH = 14; // Pixels within which a click finds a row that is not drawn.
  const PLAY_SECONDS = 6;
  const plot = (id) => document.querySelector(`#${id} .js-plotly-plot`);
  const scales = () => plot("scale-plot")?.data[0]?.x ?? [];
  // A label stands on the side with more room.
  const beside = (axis, value) => (axis.d2p(value) > axis._length / 2 ? [-7, "end"] : [7, "start"]);
  let rings = {};
  let neighbourhood = {};
  let asked = "";
  let scale = null;
  let playing = null;

  function overlay(id) {
    const gd = plot(id);
    const { xaxis: x, yaxis: y } = gd?._fullLayout ?? {};
    if (!x?._length) return;
    const svg = gd.querySelector(".overlay") ?? gd.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
    svg.setAttribute("class", "overlay");
    svg.setAttribute("aria-hidden", "true");
    const pixels = (points) =>
      points
        .map(([a, b]) => [x.d2p(a), y.d2p(b)])
        .filter(([a, b]) => a >= 0 && a <= x._length && b >= 0 && b <= y._length)
        .map(([a, b]) => [a + x._offset, b + y._offset]);
    const dots = (name, points) => `<path class="${name}" d="${pixels(points).map(([a, b]) => `M${a} ${b}h0`).join("")}"/>`;
    const plane = gd.layout.meta?.plane;
    const shapes = [];
    if (id === "map" && scale && neighbourhood.plane === plane && neighbourhood.row === mdv.subject?.row)
      shapes.push(dots("neighbours", neighbourhood.points.filter((_, i) => neighbourhood.joins[i] <= scale)));
    if (rings[id] && rings[id].plane === plane) {
      shapes.push(dots("company", rings[id].company));
      if (rings[id].whisker.length) {
        const [at, ...limits] = rings[id].whisker;
        const [low, expected, high] = limits.map((value) => Math.min(Math.max(y.d2p(value), 0), y._length) + y._offset);
        const a = x.d2p(at);
        const [shift, anchor] = beside(x, at);
        if (a >= 0 && a <= x._length) {
          shapes.push(`<path class="whisker" d="M${a + x._offset} ${low}V${high}M${a + x._offset - 4} ${expected}h8"/>`);
          if (low !== high) shapes.push(`<text class="expected" x="${a + x._offset + shift}" y="${expected + 3}" text-anchor="${anchor}">expected</text>`);
        }
      }
      for (const [a, b] of pixels(rings[id].ring)) shapes.push(`<circle class="ring" cx="${a}" cy="${b}" r="10"/>`);
    }
    if (id === "scale-plot" && scale) {
      const at = x.d2p(scale) + x._offset;
      const [shift, anchor] = beside(x, scale);
      shapes.push(`<path class="cursor" d="M${at} ${y._offset}v${y._length}"/>`);
      if (!gd._hoverdata) shapes.push(`<text x="${at + shift}" y="${y._offset + 12}" text-anchor="${anchor}">${scale.toLocaleString()} neighbours</text>`);
    }
    svg.innerHTML = shapes.join("");
  }

  mdv.setRings = (placed) => {
    rings = placed ?? {};
    Object.keys(rings).forEach(overlay);
  };

  mdv.setNeighbourhood = (found) => {
    neighbourhood = found ?? {};
    overlay("map");
  };

  // Show the scale at this place along the volume plot, or none.
  mdv.pointAt = (place) => {
    if (place === null) stop();
    scale = place === null ? null : scales()[place];
    const wanted = [mdv.subject?.row, plot("map")?.layout.meta?.plane, document.getElementById("view-title")?.textContent].join();
    if (scale && plot("map") && asked !== wanted) mdv.put("pointing", [(asked = wanted), Date.now()]);
    overlay("map");
    overlay("scale-plot");
  };

  mdv.slideTo = (share) => mdv.pointAt(Math.round(share * (scales().length - 1)));

  function stop() {
    if (playing === null) return;
    clearInterval(playing);
    playing = null;
    mdv.set("play", { children: "Play" });
  }

  mdv.play = () => {
    if (playing !== null) return stop();
    if (!scales().length) return;
    const start = performance.now();
    if (!plot("map")) mdv.put("tab", "map");
    mdv.set("play", { children: "Stop" });
    playing = setInterval(() => {
      const done = Math.min((performance.now() - start) / 1000 / PLAY_SECONDS, 1);
      // Slowly through the small scales, where groups show.
      mdv.set("scale", { value: Math.round(200 * done ** 2) / 200 });
      if (done === 1) stop();
    }, 60);
  };

  // Dash hears of a relayout, but not of an update, and would draw its own copy of the outline again.
  mdv.clearLasso = () => Plotly.relayout(plot("map"), { selections: [] }).then((gd) => Plotly.restyle(gd, { selectedpoints: null }));

  function click(gd, id, { event, points, xvals, yvals }) {
    const { xaxis, yaxis } = gd._fullLayout;
    const hit = (event && mdv.topMarker(gd, event)) ?? points.find((point) => point.customdata !== undefined);
    if (hit) return mdv.select(hit.customdata);
    if (!xvals || !gd.layout.meta) return;
    const reach = [xaxis, yaxis].map((axis) => (REACH * Math.abs(axis.range[1] - axis.range[0])) / axis._length);
    mdv.selectNear({ graph: id, x: xvals[0], y: yvals[0], reach });
  }

  function relayout(gd, id, change) {
    const changed = Object.keys(change);
    const dragged = changed.filter((key) => /^shapes\[0]\.y[01]$/.test(key)).map((key) => change[key]);
    if (dragged.length) return mdv.put("dragged", dragged.reduce((a, b) => a + b) / dragged.length);
    if (!gd.layout.meta || !changed.some((key) => /^[xy]axis\.(auto)?range/.test(key))) return;
    const { xaxis, yaxis } = gd._fullLayout;
    const whole = changed.some((key) => key.endsWith("autorange"));
    mdv.put(`${id}-zoom`, whole ? null : [gd.layout.meta.plane, [...xaxis.range, ...yaxis.range]]);
  }

  const loops = ({ type, path, x0, x1, y0, y1 }) =>
    type === "rect"
      ? [[[x0, y0], [x1, y0], [x1, y1], [x0, y1]]]
      : path.split("M").slice(1).map((loop) => loop.replace("Z", "").split("L").map((corner) => corner.split(",").map(Number)));

  // The description is of the outlines on the map, whatever has drawn or removed them.
  let described = "null";
  function describeOutlines(gd) {
    const outlines = gd._fullLayout.selections.map(loops);
    const now = JSON.stringify(outlines.length ? { plane: gd.layout.meta?.plane, outlines } : null);
    if (now !== described) mdv.put("lasso", JSON.parse((described = now)));
  }

  mdv.whenShown(".js-plotly-plot:has(.main-svg)", (gd) => {
    const id = gd.parentElement.id;
    if (!id) return; // Plotly's own copy, made to save an image.
    gd.on("plotly_afterplot", () => overlay(id));
    gd.on("plotly_relayouting", () => gd.querySelector(".overlay")?.replaceChildren());
    gd.on("plotly_click", (event) => click(gd, id, event));
    gd.on("plotly_relayout", (change) => (overlay(id), relayout(gd, id, change)));
    mdv.hoverTopMarker(gd);
    if (id === "map") for (const type of ["selected", "deselect", "relayout", "afterplot"]) gd.on(`plotly_${type}`, () => describeOutlines(gd));
    if (id === "map") (described = ""), describeOutlines(gd);
    if (id === "scale-plot") {
      gd.on("plotly_hover", ({ points }) => playing === null && mdv.pointAt(points[0].pointIndex));
      gd.on("plotly_unhover", () => playing === null && mdv.pointAt(null));
    }
    overlay(id);
  });

  // An attribute, because Dash would write over a class.
  function enlarge(part) {
    const before = document.querySelector("[data-enlarged]");
    before?.removeAttribute("data-enlarged");
    if (part !== before) part?.setAttribute("data-enlarged", "");
    // A :has() rule on the whole workspace would be worked out again for every point that is drawn.
    document.querySelector(".workspace")?.toggleAttribute("data-dimmed", !!part && part !== before);
  }
  addEventListener("click", ({ target }) => {
    if (target.closest?.(".enlarge")) enlarge(target.closest(".plot, #explorer"));
    else if (target.matches?.(".workspace")) enlarge(null);
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && enlarge(null));

  mdv.whenDrawn(() => {
    rings = neighbourhood = {};
    asked = "";
  });
})();
