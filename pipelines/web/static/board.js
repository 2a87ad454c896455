// Keep "Waiting on you" current. Only that banner is replaced, so no form loses its text.
const banner = document.querySelector("[data-source]"), title = document.title;
async function update() {
  const response = await fetch(banner.dataset.source).catch(() => null);
  const html = response?.ok ? await response.text() : "";
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("[data-source]");
  banner.classList.toggle("outdated", !fresh);
  if (!fresh || fresh.innerHTML === banner.innerHTML) return;
  const focused = banner.contains(document.activeElement) && document.activeElement.href;
  banner.className = fresh.className;
  banner.replaceChildren(...fresh.childNodes);
  [...banner.querySelectorAll("a")].find(link => link.href === focused)?.focus();
  document.title = `${banner.querySelector("strong").textContent} · ${title}`;
}
setInterval(update, 10000);
addEventListener("visibilitychange", () => document.hidden || update());

// A double tap must not add a task twice.
addEventListener("submit", event => {
  if (event.timeStamp < event.target.busyUntil) event.preventDefault();
  else event.target.busyUntil = event.timeStamp + 2000;
});
