// Upload and download. The file is streamed as it is: the page never holds it in memory.
(() => {
  const input = document.getElementById("file");
  let request = null;

  function showProgress(name, fraction) {
    mdv.set("job", { hidden: false });
    mdv.set("job-title", { children: `Uploading ${name}` });
    mdv.set("job-status", { children: `${Math.round(fraction * 100)}%` });
    mdv.set("job-progress", { hidden: false, value: String(fraction) });
    for (const button of ["cancel", "again", "settings", "close"]) mdv.set(`job-${button}`, { hidden: button !== "cancel" });
  }

  function upload(file) {
    if (!file) return;
    const { limit, refusal } = document.getElementById("job").dataset;
    if (file.size > limit) return mdv.notify(refusal);
    request?.abort();
    mdv.put("watched", null);
    mdv.set("message", { hidden: true });
    showProgress(file.name, 0);
    const sent = (request = new XMLHttpRequest());
    sent.open("POST", `${mdv.root}upload?name=${encodeURIComponent(file.name)}`);
    sent.upload.onprogress = ({ loaded, total }) => showProgress(file.name, loaded / (total || 1));
    sent.onerror = () => mdv.notify("The file did not arrive. The server may have stopped, or its disk may be full.");
    sent.onloadend = () => {
      if (sent.status === 200) return mdv.put("watched", JSON.parse(sent.responseText));
      mdv.set("job", { hidden: true });
      if (sent.status) mdv.notify(complaint(sent.status, sent.getResponseHeader("Content-Type"), sent.responseText));
    };
    sent.send(file);
  }

  const complaint = (status, type, text) =>
    type?.startsWith("text/plain") ? text : `The server, or a proxy before it, refused the request (HTTP ${status}).`;

  input.addEventListener("change", () => {
    upload(input.files[0]);
    input.value = ""; // Or the same file could not be chosen twice.
  });
  addEventListener("click", ({ target }) => target.id === "job-cancel" && request?.abort());

  for (const type of ["dragover", "dragleave", "drop"])
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") upload(event.dataTransfer.files[0]);
    });

  // Fetched rather than followed, to show that work is going on and to show a refusal in the page.
  mdv.download = async (link) => {
    document.body.classList.add("busy");
    try {
      const response = await fetch(link.href);
      if (!response.ok) return mdv.notify(complaint(response.status, response.headers.get("Content-Type"), await response.text()));
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: link.download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch {
      mdv.notify("The export did not arrive. The server may have stopped.");
    } finally {
      document.body.classList.remove("busy");
    }
  };
})();
