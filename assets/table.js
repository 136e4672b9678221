// Colours and cell formats for the grids, under the names by which dash-ag-grid looks for them.
window.dashAgGridFunctions = {
  gridColours: () => ({
    backgroundColor: "var(--paper)",
    foregroundColor: "var(--ink)",
    accentColor: "var(--accent)",
    borderColor: "var(--grid)",
    headerBackgroundColor: "var(--paper)",
    headerTextColor: "var(--muted)",
    browserColorScheme: "inherit",
    fontFamily: "inherit",
    fontSize: 12,
    dataFontSize: 12,
    headerFontSize: 12,
    rowHeight: 26,
    headerHeight: 28,
    cellHorizontalPadding: 6,
    wrapperBorder: false,
    wrapperBorderRadius: 0,
    headerColumnResizeHandleColor: "transparent",
  }),

  rowId: ({ row }) => String(row),

  shortNumber(value) {
    if (value === undefined || value === null) return "";
    if (Math.abs(value) >= 1e5) return value.toExponential(1).replace("e+", "e");
    return value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0 });
  },

  wholeNumber: (value) => value?.toLocaleString("en"),

  scoreBar(row) {
    if (!row) return null;
    const colour = row.flagged ? "#e0601a" : "#8b9bb088";
    return { background: `linear-gradient(${colour}, ${colour}) 0 50% / ${row.bar * 30}px 9px no-repeat` };
  },
};

window.dashAgGridComponentFunctions = {
  Reason: ({ data }) =>
    data?.reason ? React.createElement("span", { "data-kind": data.kind, title: `${data.kind}: ${data.reason}` }, data.reason) : null,
};

// The grid's own list needs a second click to open.
window.dashAgGridFunctions.ListEditor = ({ value, values, onValueChange }) =>
  React.createElement(
    "select",
    {
      value,
      "aria-label": "Role",
      ref: React.useCallback((list) => void setTimeout(() => list?.isConnected && (list.focus(), list.showPicker?.())), []),
      onChange: ({ target }) => onValueChange(target.value),
      onKeyDownCapture: (event) => event.key.startsWith("Arrow") && event.stopPropagation(),
    },
    values.map((role) => React.createElement("option", { key: role }, role)),
  );

// The ranked table keeps the selected row in view. Its place may be known before its rows are.
(() => {
  const table = () => dash_ag_grid.getApiAsync("ranked");
  let wanted = null;
  let sort = [];

  function reveal(api) {
    if (wanted === null || !api.isLastRowIndexKnown()) return;
    const place = wanted;
    wanted = null;
    if (place < api.getDisplayedRowCount()) api.ensureIndexVisible(place);
  }

  mdv.scrollTable = (place) => {
    wanted = place ?? 0;
    table().then(reveal);
  };
  mdv.reloadTable = (anew) => void table().then((api) => (anew ? api.purgeInfiniteCache() : api.refreshInfiniteCache()));

  // The marks as they were when the person asked, so that later ones move no row.
  let taught = null;
  const decidedRows = () => [...mdv.ledger.decided()].filter(([line]) => line >= 0);
  mdv.teach = (learn) => {
    const lines = (dismissed) => decidedRows().filter(([, word]) => (word === "dismissed") === dismissed).map(([line]) => line);
    taught = learn ? [lines(false), lines(true)] : null;
    mdv.showList("rows");
    table().then((api) => {
      api.applyColumnState({ defaultState: { sort: null } });
      mdv.put("taught", taught);
      if (learn) setTimeout(mdv.selectFirst);
    });
    mdv.showTable();
  };

  let columns = null;
  mdv.showTable = () => {
    const words = new Set(decidedRows().map(([, word]) => word));
    const offer = words.has("confirmed") || words.has("corrected") ? "More like the confirmed" : "Fewer like the dismissed";
    mdv.write(document.getElementById("teach"), words.size ? offer : "");
    mdv.write(document.getElementById("unteach"), taught ? "Order by score" : "");
    const filled = { mark: words.size > 0, note: mdv.ledger.holds("note") };
    if (JSON.stringify(filled) === columns) return;
    columns = JSON.stringify(filled);
    table().then((api) => Object.entries(filled).forEach(([name, shown]) => api.setColumnsVisible([name], shown)));
  };

  // A new run draws a new grid, which takes up the order of the last.
  mdv.whenDrawn((again) => {
    columns = null;
    if (!again) [taught, sort] = [null, []];
    if (mdv.page) table().then(takeUp);
  });
  function takeUp(api) {
    api.addEventListener("modelUpdated", () => reveal(api));
    api.addEventListener("sortChanged", () => (sort = api.getColumnState().map(({ colId, sort }) => ({ colId, sort }))));
    api.applyColumnState({ state: sort });
    if (taught) mdv.put("taught", taught);
    reveal(api);
  }
})();
