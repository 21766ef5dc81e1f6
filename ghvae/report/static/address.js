// The offline file shows the view that its address names. Live, the same address leads to a page.
"use strict";

const IS_LIVE = "live" in document.documentElement.dataset;
const VIEWS = new Map([...document.querySelectorAll(".view")].map((v) => [v.dataset.name, v]));
const leftBy = new Map(); // the link by which each view was left, for Back
let shownView = document.querySelector(".view");

function namedView() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1); // a stray %
  }
}

function followAddress() {
  const name = namedView();
  const [, kind, id] = name.match(/^(event|theme|topic)-(.*)/s) ?? [];
  if (IS_LIVE && kind) location.replace(`/${kind}?${new URLSearchParams({ id })}`);
  const notice = document.getElementById("not-here");
  if (!notice) return;
  notice.hidden = !name || VIEWS.has(name);
  notice.querySelector("bdi").textContent = kind ? `the ${kind} ${id}` : name;
  shownView.hidden = true;
  shownView = VIEWS.get(name) ?? VIEWS.get("overview");
  shownView.hidden = false;
  document.title = `${shownView.dataset.title} · ghvae`;
  const link = leftBy.get(shownView);
  if (!link) scrollTo(0, 0);
  if (link || name) (link ?? shownView.querySelector("h1")).focus({ preventScroll: !link });
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest('a[href^="#"]');
  if (!link) return;
  if (shownView.contains(link)) leftBy.set(shownView, link);
  leftBy.delete(VIEWS.get(decodeURIComponent(link.hash.slice(1))));
});
