// Puts the page together from the data of summary.c, and keeps it up to date.

const REFRESH_MS = 1000;
const dataOf = (page) => JSON.parse(page.getElementById("data").textContent);

let app = dataOf(document);
const view = { sorts: {}, opened: {}, scrolls: {} };
const main = document.body.appendChild(el("main"));

function header() {
  const state = !app.ended ? shownState(app, "running") : app.failedJobs ? "failed" : "done";
  const words = { done: "finished", failed: `${plural(app.failedJobs, "job")} failed` }[state];
  const started =
    app.started > 0 && new Date(app.started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  const figures = [
    ["Time", duration(app.ms)],
    ["Jobs", count(app.jobCount)],
    ["Stages run", count(app.stagesRun)],
    ["Tasks", count(app.taskCount)],
    ["Cores", count(app.cores)],
    ["Shuffled", bytes(app.shuffled)],
    ["Spilled", bytes(app.spilled)],
  ];
  const remarks = [
    state === "unfinished" && "The log ends before the application does: it crashed, or was still running.",
    app.damagedLines > 0 && `${plural(app.damagedLines, "line")} of the log could not be read.`,
    view.unreachable && "The server does not answer, so this is the last that it said.",
  ];
  return el(
    "header",
    {},
    el("div", { class: "row" }, el("span", { class: "brand" }, "vonk"), el("h1", {}, app.name), badge(state, words)),
    el("p", { class: "faint" }, [app.master, started, app.id].filter(Boolean).join(" · ")),
    remarks.filter(Boolean).map((text) => el("p", { style: "color:var(--warn)" }, text)),
    el(
      "div",
      { class: "panel figures" },
      figures.map(([name, value]) => el("div", {}, el("span", {}, name), el("b", {}, value))),
    ),
  );
}

// Without a choice, it is the job that most needs a look: they come failed or running first, and then the slowest.
const chosenJob = () => app.jobs.find((job) => location.hash === `#job=${job.id}`) ?? app.jobs[0];

// A box that is too small opens at what matters: the chosen job, or the first stage that ran.
function scrollToFocus(box) {
  const focus = box.querySelector("[data-focus]")?.getBoundingClientRect(),
    frame = box.getBoundingClientRect();
  if (!focus) return;
  const beyond = (start, end, size) =>
    focus[end] > frame[end] && focus[size] < frame[size]
      ? focus[start] - frame[start] - (frame[size] - focus[size]) / 2
      : 0;
  box.scrollTo(beyond("left", "right", "width"), beyond("top", "bottom", "height"));
}

function show(changes = {}) {
  Object.assign(view, { paint: undefined }, changes);
  for (const box of main.querySelectorAll("[data-scroll]"))
    view.scrolls[box.dataset.scroll] = [box.scrollLeft, box.scrollTop];
  const job = chosenJob(),
    stages = job && stagesOf(app, job);
  const parts = [
    header(),
    failuresSection(app, view),
    findingsSection(app),
    job
      ? [
          jobsSection(app, job, view),
          graphSection(app, job, stages, view),
          timelineSection(app, job, view),
          stagesSection(job, stages, view),
        ]
      : section(
          "jobs",
          "Jobs",
          [],
          el("div", { class: "panel" }, note(app.live ? "None has started yet." : "None was run.")),
        ),
    cachedSection(app, view),
  ];
  main.replaceChildren(...parts.flat().filter(Boolean));
  for (const box of main.querySelectorAll("[data-scroll]"))
    if (view.scrolls[box.dataset.scroll]) box.scrollTo(...view.scrolls[box.dataset.scroll]);
    else scrollToFocus(box);
  view.paint?.();
  document.title = app.name ? `${app.name} · vonk` : "vonk";
}

async function refresh() {
  const began = performance.now();
  try {
    const response = await fetch("/");
    app = dataOf(new DOMParser().parseFromString(await response.text(), "text/html"));
    view.unreachable = false;
  } catch {
    view.unreachable = true;
  }
  // Drawing again would take a selection or a drag from under the reader's hand.
  if (!app.live || (view.dragFrom === undefined && getSelection().isCollapsed)) show();
  if (app.live) setTimeout(refresh, Math.max(REFRESH_MS, 5 * (performance.now() - began)));
}

addEventListener("hashchange", () => {
  show({ zoom: undefined, wholeTimeline: false });
  document.getElementById("graph")?.scrollIntoView({ block: "nearest" });
});
addEventListener("resize", () => show());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => show());
show();
if (app.live) setTimeout(refresh, REFRESH_MS);
