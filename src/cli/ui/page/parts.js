"use strict";
// Elements and units. All text from the log enters the page through el(), as text nodes or attribute values.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const faint = (...children) => el("span", { class: "faint" }, ...children);
const note = (text) => el("p", { class: "note" }, text);
const badge = (kind, text = kind, title = undefined) => el("span", { class: `badge ${kind}`, title }, text);
const jobLink = (id, text = `job ${id}`) => el("a", { href: `#job=${id}` }, text);
const scrolling = (name, ...children) => el("div", { class: "panel scroll", "data-scroll": name }, ...children);
const focusIf = (matters) => ({ "data-focus": matters ? "" : undefined });

function section(id, title, extras, ...body) {
  return el("section", { id }, el("div", { class: "row heading" }, el("h2", {}, title), extras), body);
}

const threeDigits = (x) => x.toFixed(x < 10 ? 2 : x < 100 ? 1 : 0);
const count = (n) => n.toLocaleString("en-US");
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60e3) return `${threeDigits(ms / 1000)} s`;
  if (ms < 3600e3) return `${Math.floor(ms / 60e3)} min ${Math.floor(ms / 1000) % 60} s`;
  return `${Math.floor(ms / 3600e3)} h ${Math.floor(ms / 60e3) % 60} min`;
}

function bytes(n) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, n)) / 10));
  return power ? `${threeDigits(n / 1024 ** power)} ${"KMGTP"[power - 1]}iB` : `${n} B`;
}

// None is the red of failure.
const STAGE_COLOURS = [
  "#4e8fe0",
  "#e8a33d",
  "#3fb39a",
  "#9b7bdc",
  "#8fb548",
  "#d57cbd",
  "#4bb6d6",
  "#b98a62",
  "#6470d8",
];
const stageColour = (id) => STAGE_COLOURS[id % STAGE_COLOURS.length] ?? "#8b93a1";
const swatch = (id) => el("i", { class: "swatch", style: `--tone:${stageColour(id)}` });

// A bar from one fraction of its track to another.
function track(from, to, state, wide = false) {
  const left = Math.min(99, 100 * from || 0);
  const style = `left:${left}%;width:${Math.min(100 - left, 100 * (to - from) || 0)}%`;
  return el("span", { class: `track ${state} ${wide ? "wide" : ""}` }, el("i", { style }));
}

// What was running when a log ended is not running any more.
const shownState = (app, state) => (state === "running" && !app.live ? "unfinished" : state);
