// The address names the card that was opened last, so that it can be copied and Back works.
"use strict";

let opened = []; // the cards that the present address has opened

function namedId() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1); // a stray %
  }
}

function setAddress(id, change = "pushState") {
  if (id === namedId()) return;
  history[change](null, "", id ? `#${encodeURIComponent(id)}` : location.href.split("#")[0]);
}

function reveal(id) {
  const card = document.getElementById(id);
  const notice = document.getElementById("not-here");
  notice.hidden = !id || !!card;
  notice.querySelector("bdi").textContent = id.replace(/^(event|topic)-/, "the $1 ");
  if (!notice.hidden) notice.scrollIntoView({ block: "center" });
  if (!card) return;
  if (card.closest("[hidden]")) clearFilter();
  for (let around = card; around; around = around.parentElement.closest("details")) {
    if (!around.open) opened.push(around);
    around.open = true;
  }
  card.scrollIntoView();
}

// After Back, Forward, or an address typed into an open tab.
function followAddress() {
  const named = document.getElementById(namedId());
  for (const card of opened.splice(0)) card.open = card.contains(named);
  if (named?.open) opened.push(named);
  reveal(namedId());
}

function go(id) {
  opened = [];
  setAddress(id);
  reveal(id);
}

// A click on a card's summary, before the browser opens or closes it.
function addressFollows(card) {
  if (!card.open) {
    opened = [card];
    setAddress(card.id);
  } else if (card.contains(document.getElementById(namedId()))) {
    setAddress(card.parentElement.closest("details.card")?.id ?? "", "replaceState");
  }
}

addEventListener("hashchange", followAddress);
document.addEventListener("click", (click) => {
  const link = click.target.closest('a[href^="#"]');
  const card = click.target.closest("details.card > summary")?.parentElement;
  if (link && !(click.ctrlKey || click.metaKey || click.shiftKey)) {
    click.preventDefault();
    go(decodeURIComponent(link.hash.slice(1)));
  } else if (card) {
    addressFollows(card);
  }
});
