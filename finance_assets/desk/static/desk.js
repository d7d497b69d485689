// Conveniences only: every page works without this.

const isTyping = () => document.activeElement.matches("input:not([type=checkbox]), select, textarea");

// j and k move between rows; a link's data-key follows it.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping()) return;
  if (event.key === "j" || event.key === "k") {
    const stops = [...document.querySelectorAll("tbody tr")].map((row) => row.querySelector("input, a")).filter(Boolean);
    const at = stops.findIndex((stop) => stop.closest("tr").contains(document.activeElement));
    stops[Math.max(at + (event.key === "j" ? 1 : -1), 0)]?.focus();
  } else {
    [...document.querySelectorAll("a[data-key]")].find((link) => link.dataset.key === event.key)?.click();
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) window.print();
  if (target.matches("[data-all]")) {
    for (const box of target.closest("table").querySelectorAll("tbody input")) box.checked = target.checked;
  }
});

// While a close runs, its page follows it.
if (document.body.dataset.reload) setTimeout(() => location.replace(document.body.dataset.reload), 4000);
