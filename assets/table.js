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
    return { background: `linear-gradient(${colour}, ${colour}) 0 50% / ${row.bar * 50}% 9px no-repeat` };
  },
};

window.dashAgGridComponentFunctions = {
  Kind: ({ value }) => React.createElement("span", { "data-kind": value }, value),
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
  const listening = new WeakSet();
  let wanted = null;

  function reveal(api) {
    if (wanted === null || !api.isLastRowIndexKnown()) return;
    const place = wanted;
    wanted = null;
    if (place < api.getDisplayedRowCount()) api.ensureIndexVisible(place);
  }

  mdv.scrollTable = (place) => {
    wanted = place ?? 0;
    table().then((api) => {
      if (!listening.has(api)) listening.add(api), api.addEventListener("modelUpdated", () => reveal(api));
      reveal(api);
    });
  };
  mdv.reloadTable = (anew) => void table().then((api) => (anew ? api.purgeInfiniteCache() : api.refreshInfiniteCache()));
})();
