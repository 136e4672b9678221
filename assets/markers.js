// The marker on top takes the pointer. Plotly prefers the smallest, which is an ordinary row under a flagged one.
(() => {
  const mdv = (window.mdv ??= {});

  mdv.topMarker = (gd, { clientX, clientY }) => {
    const { xaxis: x, yaxis: y } = gd._fullLayout;
    const box = gd.getBoundingClientRect();
    const [left, top] = [clientX - box.left - x._offset, clientY - box.top - y._offset];
    for (const trace of gd._fullData.toReversed()) {
      if (trace.visible !== true || trace.mode !== "markers" || !trace.customdata) continue;
      let best = null;
      let reach = trace.marker.size / 2 + 1;
      trace.x.forEach((value, at) => {
        const distance = Math.hypot(x.d2p(value) - left, y.d2p(trace.y[at]) - top);
        if (distance <= reach) [best, reach] = [at, distance];
      });
      if (best !== null) return { curveNumber: trace.index, pointNumber: best, customdata: trace.customdata[best] };
    }
  };

  mdv.hoverTopMarker = (gd) =>
    gd.on("plotly_beforehover", (event) => {
      const marker = event.clientX !== undefined && mdv.topMarker(gd, event);
      if (!marker) return true;
      Plotly.Fx.hover(gd, [marker]);
      return false;
    });
})();
