// Addresses, and what buttons do. This file loads first; the others add to `mdv`.
(() => {
  const mdv = (window.mdv ??= {});
  const byId = (mdv.byId = (id) => document.getElementById(id));

  mdv.root = JSON.parse(byId("_dash-config").textContent).requests_pathname_prefix;
  mdv.set = (id, props) => dash_clientside.set_props(id, props);
  mdv.put = (store, data) => mdv.set(store, { data });
  mdv.write = (element, text) => element.textContent !== text && (element.textContent = text);
  mdv.notify = (text) => {
    mdv.set("message-text", { children: text });
    mdv.set("message", { hidden: false });
  };

  // Dash renders elements at any time; these hooks run before any key or click can see the change.
  const hooks = [];
  mdv.whenChanged = (hook) => hooks.push(hook);
  mdv.whenShown = (selector, prepare) => {
    const seen = new WeakSet();
    mdv.whenChanged(() => {
      for (const element of document.querySelectorAll(selector)) if (!seen.has(element)) seen.add(element), prepare(element);
    });
  };
  const attributeFilter = ["data-value", "data-subject", "data-text", "data-findings"];
  new MutationObserver(() => hooks.forEach((hook) => hook())).observe(document.body, { childList: true, subtree: true, attributeFilter });

  // `mdv.page` is the analysis on screen. `again` tells a redraw after a new run from a first visit.
  const drawn = [];
  mdv.page = null;
  mdv.whenDrawn = (hook) => drawn.push(hook);
  mdv.whenShown(".workspace, .start", ({ dataset }) => {
    const before = mdv.page;
    mdv.page = JSON.parse(dataset.standing ?? "null");
    const again = Boolean(before) && before.analysis === mdv.page?.analysis;
    drawn.forEach((hook) => hook(again));
  });

  mdv.go = ({ analysis } = {}) => {
    if (analysis && analysis === mdv.page?.analysis) return mdv.sync(), dash_clientside.no_update;
    const path = `${mdv.root}a/${analysis}`;
    if (analysis && location.pathname !== path) history.pushState(null, "", path);
    const [, id] = location.pathname.slice(mdv.root.length).match(/^a\/([^/]+)/) ?? [];
    if (analysis !== editing) byId("settings")?.close();
    return { analysis: id, row: new URLSearchParams(location.search).get("row"), at: Date.now() };
  };
  addEventListener("popstate", () => mdv.put("address", mdv.go()));

  mdv.redraw = () => {
    const { sheet, line } = mdv.subject ?? {};
    const tab = document.querySelector("[data-tab][aria-selected=true]")?.dataset.tab;
    const row = mdv.subject ? null : new URLSearchParams(location.search).get("row");
    mdv.put("address", { analysis: mdv.page.analysis, sheet, line, row, tab, at: Date.now() });
  };

  let editing = null;
  mdv.openSettings = (analysis) => {
    editing = analysis;
    mdv.set("settings-form", { children: [] });
    mdv.set("settings-error", { children: "" });
    mdv.set("apply", { disabled: true });
    mdv.put("editing", { analysis, at: Date.now() });
    byId("settings").showModal();
  };
  addEventListener("keydown", ({ key, target, isComposing }) => {
    if (key === "Enter" && !isComposing && target.matches("#settings fieldset :is(input, select)")) setTimeout(() => byId("apply").click());
  });

  // Dash knows a <select>'s choice as its data-value. Choices outlast a redraw, unless they are settings.
  const chosen = new Map();
  const choose = (id, value) => {
    byId(id).dataset.value = value;
    mdv.set(id.startsWith("{") ? JSON.parse(id) : id, { "data-value": value });
    if (!byId(id).closest("#explorer, #ranking")) return;
    chosen.delete(id);
    chosen.set(id, value);
  };
  addEventListener("change", ({ target }) => target.matches("select[data-value]") && choose(target.id, target.value));
  mdv.whenChanged(() => {
    for (const select of document.querySelectorAll("select[data-value]")) if (select.value !== select.dataset.value) select.value = select.dataset.value;
  });
  mdv.whenDrawn((again) => {
    const earlier = again ? [...chosen] : [];
    chosen.clear();
    setTimeout(() => {
      for (const [id, value] of earlier) if ([...(byId(id)?.options ?? [])].some((option) => option.value === value)) choose(id, value);
    });
  });

  function showList(name) {
    if (name === "findings" && byId("kind-filter").value === "finding") choose("kind-filter", "all");
    mdv.showList(name);
  }

  // An element with data-NAME does the action of that name when clicked.
  const actions = {
    row(row, { axes }) {
      mdv.select(row);
      const [x, y] = JSON.parse(axes ?? "null") ?? [];
      if (x) choose("x-column", x), choose("y-column", y);
    },
    step: (by) => mdv.inTurn(() => mdv.step(+by), mdv.moving()),
    finding: (place) => mdv.openFinding(+place),
    within: (by) => mdv.inTurn(() => mdv.stepWithin(+by), mdv.moving()),
    list: (name) => mdv.inTurn(() => showList(name)),
    teach: (by) => mdv.inTurn(() => mdv.teach(Boolean(by))),
    correct: (how) => mdv.correct(how),
    mark: (mark) => mdv.mark(mark),
    undo: () => mdv.undo(),
    scope: (scope) => mdv.subject && mdv.reviewAnew(scope === "whole"),
    tab: (name) => mdv.put("tab", name),
    score: (key) => (choose("score-by", key), mdv.showList("rows")),
    filter: (kind) => mdv.inTurn(() => (choose("kind-filter", kind), mdv.showList("rows"))),
    settings: mdv.openSettings,
    close: () => (byId("settings").close(), mdv.put("refusal", null)),
    hide: (id) => mdv.set(id, { hidden: true }),
    choose: () => byId("file").click(),
    export: (name) => mdv.export(name),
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

  mdv.whenShown("time[data-seconds]", (time) => {
    time.textContent = new Date(time.dataset.seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  });
})();
