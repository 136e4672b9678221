// Addresses, the selected row, and what buttons do.
(() => {
  const mdv = (window.mdv ??= {});
  const byId = (id) => document.getElementById(id);

  mdv.root = JSON.parse(byId("_dash-config").textContent).requests_pathname_prefix;
  mdv.set = (id, props) => dash_clientside.set_props(id, props);
  mdv.put = (store, data) => mdv.set(store, { data });
  mdv.notify = (text) => {
    mdv.set("message-text", { children: text });
    mdv.set("message", { hidden: false });
  };

  mdv.go = ({ analysis, sameRow } = {}) => {
    const path = `${mdv.root}a/${analysis}`;
    if (analysis && location.pathname !== path) history.pushState(null, "", path);
    else if (analysis && !sameRow) history.replaceState(null, "", path);
    const [, id] = location.pathname.slice(mdv.root.length).match(/^a\/([^/]+)/) ?? [];
    return { analysis: id, row: new URLSearchParams(location.search).get("row"), at: Date.now() };
  };
  addEventListener("popstate", () => (byId("settings").close(), mdv.put("address", mdv.go())));

  mdv.select = (row) => {
    if (row !== undefined && row !== null && Number.isInteger(+row) && +row !== mdv.row) mdv.holdKeys(), mdv.put("row", +row);
  };

  const highlight = document.head.appendChild(document.createElement("style"));
  mdv.rowChanged = (row) => {
    saveNote();
    mdv.row = row;
    history.replaceState(null, "", `?row=${row}`);
    highlight.textContent = `#ranked [row-id="${row}"] { background: var(--tint); font-weight: 600; }`;
    mdv.pointAt(null);
  };

  const table = () => dash_ag_grid.getApiAsync("ranked");
  mdv.reloadTable = (fromTop) => {
    if (fromTop) mdv.scrollTable(0);
    table().then((api) => (fromTop ? api.purgeInfiniteCache() : api.refreshInfiniteCache()));
  };
  mdv.scrollTable = (place) => {
    table().then((api) => place !== null && place < api.getDisplayedRowCount() && api.ensureIndexVisible(place));
  };

  // A note is saved as it is typed, for the row it was typed on.
  let unsaved = null;
  let timer;
  function saveNote() {
    if (unsaved) mdv.put("noted", unsaved);
    unsaved = null;
  }
  addEventListener("input", ({ target }) => {
    if (target.id !== "note") return;
    unsaved = { row: mdv.row, text: target.value, at: Date.now() };
    clearTimeout(timer);
    timer = setTimeout(saveNote, 120);
  });
  addEventListener("focusout", saveNote);

  mdv.openSettings = (analysis) => {
    mdv.set("settings-form", { children: [] });
    mdv.put("editing", { analysis, at: Date.now() });
    byId("settings").showModal();
  };

  // Dash knows a <select>'s choice as its data-value.
  const choose = (id, value) => {
    byId(id).dataset.value = value;
    mdv.set(id.startsWith("{") ? JSON.parse(id) : id, { "data-value": value });
  };
  addEventListener("change", ({ target }) => target.matches("select[data-value]") && choose(target.id, target.value));

  mdv.step = (by) => {
    mdv.holdKeys();
    mdv.put("step", { by: +by, at: Date.now() });
  };

  // An element with data-NAME does the action of that name when clicked.
  const actions = {
    row(row, { axes, whole }) {
      mdv.select(row);
      mdv.put("whole", whole !== undefined);
      const [x, y] = JSON.parse(axes ?? "null") ?? [];
      if (x) choose("x-column", x), choose("y-column", y);
    },
    step: mdv.step,
    tab: (name) => mdv.put("tab", name),
    group: (_, __, button) => mdv.put("whole", button.ariaPressed !== "true"),
    score: (key) => choose("score-by", key),
    settings: mdv.openSettings,
    close: () => byId("settings").close(),
    hide: (id) => mdv.set(id, { hidden: true }),
    choose: () => byId("file").click(),
    download: (name, _, link) => mdv.download(link),
    delete: (id, { name }) => confirm(`Delete “${name}” with its marks and notes?`) && mdv.put("delete", id),
    clear: () => mdv.clearLasso(),
    play: () => mdv.play(),
    tour: (stop) => mdv.tour(+stop),
  };
  const actors = Object.keys(actions).map((name) => `:is(button, a)[data-${name}]`).join();

  const closePopups = (except) => {
    for (const popup of document.querySelectorAll(".popup[open]")) if (!popup.contains(except)) popup.open = false;
  };

  addEventListener("click", (event) => {
    const element = event.target.closest?.(actors);
    closePopups(element ? null : event.target);
    if (!element) return;
    event.preventDefault();
    const name = Object.keys(actions).find((name) => name in element.dataset);
    actions[name](element.dataset[name], element.dataset, element);
  });

  addEventListener("keydown", ({ key }) => key === "Escape" && closePopups(null));

  // Dash renders elements at any time; these need something done when they appear.
  const arrivals = new Map();
  const seen = new WeakSet();
  mdv.whenShown = (selector, prepare) => arrivals.set(selector, prepare);
  new MutationObserver(() => {
    for (const [selector, prepare] of arrivals)
      for (const element of document.querySelectorAll(selector)) if (!seen.has(element)) seen.add(element), prepare(element);
    for (const select of document.querySelectorAll("select[data-value]")) if (select.value !== select.dataset.value) select.value = select.dataset.value;
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-value"] });

  mdv.whenShown("time[data-seconds]", (time) => {
    time.textContent = new Date(time.dataset.seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  });
})();
