// Upload and download. The file is streamed as it is: the page never holds it in memory.
(() => {
  const input = document.getElementById("file");
  let request = null;

  function showProgress(name, fraction) {
    mdv.set("job", { hidden: false });
    mdv.set("job-title", { children: `Uploading ${name}` });
    mdv.set("job-status", { children: `${Math.round(fraction * 100)}%` });
    mdv.set("job-progress", { hidden: false, value: String(fraction) });
    for (const button of ["cancel", "alone", "check", "again", "settings", "close"]) mdv.set(`job-${button}`, { hidden: button !== "cancel" });
  }

  async function upload([file, ...others], baseline) {
    if (!file) return;
    document.getElementById("settings").close(); // Its form is about the table on screen.
    const answer = await mdv.attempt(`${mdv.root}room?bytes=${file.size}`);
    if (!answer) return mdv.notify(`${file.name} was not sent. ${mdv.trouble}`), mdv.setTrouble("");
    const { refusal } = answer.ok ? await answer.json() : {};
    if (refusal) return mdv.notify(refusal);
    const left = [request?.readyState === XMLHttpRequest.OPENED && request, ...others].filter(Boolean);
    request?.abort();
    mdv.put("job-watched", null);
    if (left.length) mdv.notify(`One file opens at a time: ${file.name}. Not opened: ${left.map(({ name }) => name).join(", ")}.`);
    else mdv.set("message", { hidden: true });
    showProgress(file.name, 0);
    const sent = (request = Object.assign(new XMLHttpRequest(), { name: file.name }));
    sent.open("POST", `${mdv.root}upload?name=${encodeURIComponent(file.name)}${baseline ? `&baseline=${baseline}` : ""}`);
    sent.upload.onprogress = ({ loaded, total }) => showProgress(file.name, loaded / (total || 1));
    sent.onerror = () => mdv.notify("The file did not arrive. The server may have stopped, or its disk may be full.");
    sent.onloadend = () => {
      if (sent.status === 200) return mdv.put("job-watched", { ...JSON.parse(sent.responseText), dropped: true });
      mdv.set("job", { hidden: true });
      if (sent.status) mdv.notify(mdv.complaint(sent.status, sent.getResponseHeader("Content-Type"), sent.responseText));
    };
    sent.send(file);
  }

  mdv.complaint = (status, type, text) =>
    type?.startsWith("text/plain") ? text : `The server, or a proxy before it, refused the request (HTTP ${status}).`;

  // The start page's buttons for a baseline.
  let against = null;
  input.addEventListener("cancel", () => (against = null));
  addEventListener("click", ({ target }) => {
    const data = target.closest?.("button")?.dataset;
    const edit = (what) => mdv.put("baseline-edit", { ...what, at: Date.now() });
    if (data) against = data.against;
    if (data?.against) input.click();
    if (data?.forget) edit({ id: data.baseline, forget: data.forget, key: data.key });
    if (data?.remove && confirm(`Delete the baseline “${data.name}”? Files that were checked against it stay.`)) edit({ id: data.remove, remove: true });
  });

  input.addEventListener("change", () => {
    upload(input.files, against);
    against = null;
    input.value = ""; // Or the same file could not be chosen twice.
  });
  addEventListener("click", ({ target }) => target.id === "job-cancel" && request?.abort());

  for (const type of ["dragover", "dragleave", "drop"])
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") upload(event.dataTransfer.files);
    });

  // An export holds every mark and note that the page shows.
  mdv.export = async (name) => {
    const { analysis } = mdv.page;
    while (mdv.ledger.unsaved()) mdv.sync(), await mdv.pause(100);
    mdv.put("exporting", { analysis, name, at: Date.now() });
  };
  mdv.download = (job) => Object.assign(document.createElement("a"), { href: `${mdv.root}exported/${job}`, download: "" }).click();
})();
