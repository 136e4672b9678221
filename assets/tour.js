// A short tour along the bottom of the window. It covers nothing, so the page stays in use.
(() => {
  const SEEN = "mdv-dash-toured";
  const STOPS = [
    ["ranking", "Each finding is one cause, with all the rows that share it. Click one to see its clearest row."],
    ["reason", "This says why the row is unusual, or why it is not. Press C to confirm it, D to dismiss it and → for the next."],
    ["explorer", "The map turns to the row's reason. Each point is a row; click any point, here or in any other plot."],
    ["diagnostics", "These plots show the same reason; each ? explains one. When you are done, Export gives your table back with the reasons."],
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
