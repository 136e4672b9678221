// A short tour along the bottom of the window. It covers nothing, so the page stays in use.
(() => {
  const SEEN = "mdv-dash-toured";
  const STOPS = [
    ["explorer", "Each point is a row; unusual ones have a colour and a shape. Click any point, here or in any other plot."],
    ["reason", "This says why the row is unusual, or why it is not. Press C to confirm it, D to dismiss it and → for the next."],
    ["diagnostics", "These plots and the map are drawn in the view that shows the reason; each ? explains one. Press Play to see the row's neighbourhood grow on the map."],
    ["ranking", "The strangest rows come first. When you have reviewed them, Export gives your table back with the reasons."],
  ];

  const element = (tag, textContent, stop) => {
    const made = Object.assign(document.createElement(tag), { textContent });
    if (stop !== undefined) made.dataset.tour = stop;
    return made;
  };

  mdv.tour = (stop) => {
    const strip = document.getElementById("tour");
    const hadFocus = strip.contains(document.activeElement);
    document.querySelector(".toured")?.classList.remove("toured");
    if (!STOPS[stop]) {
      localStorage.setItem(SEEN, "yes");
      return strip.replaceChildren();
    }
    const [target, text] = STOPS[stop];
    const more = stop + 1 < STOPS.length;
    const next = Object.assign(element("button", more ? "Next" : "Done", stop + 1), { className: "primary" });
    const skip = Object.assign(element("button", "Skip the tour", -1), { className: "quiet", hidden: !more });
    strip.replaceChildren(element("strong", `${stop + 1} of ${STOPS.length}`), element("p", text), skip, next);
    document.getElementById(target).classList.add("toured");
    if (hadFocus) document.getElementById(target).scrollIntoView({ block: "nearest" }), next.focus();
  };

  mdv.whenShown("#tour", () => localStorage.getItem(SEEN) || mdv.tour(0));
})();
