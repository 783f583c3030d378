// A job's stages as cards, where Graphviz has placed them.

const POINTS_PER_INCH = 72;
const SMALLEST_ZOOM = 0.72;

function readLayouts(plain) {
  const layouts = [];
  for (const line of (plain ?? "").replaceAll("\\\n", "").split("\n")) {
    const [kind, ...words] = line.split(" ");
    const points = words.map((word) => word * POINTS_PER_INCH);
    const layout = layouts.at(-1);
    if (kind === "graph") layouts.push({ width: points[1], height: points[2], places: [], arrows: [] });
    if (kind === "node")
      layout.places[words[0]] = { x: points[1] - points[3] / 2, y: layout.height - points[2] - points[4] / 2 };
    if (kind === "edge") {
      const curve = Array.from({ length: words[2] }, (_, i) => [points[3 + 2 * i], layout.height - points[4 + 2 * i]]);
      layout.arrows.push({ from: +words[0], curve });
    }
  }
  return layouts;
}

// The job's stages, each with the part it played in this job and whoever else uses its output.
function stagesOf(app, job) {
  const resultOf = (stage) => stage.operators.at(-1)?.rdd ?? `stage ${stage.id}`;
  const users = new Map(),
    makers = new Map();
  for (const other of app.jobs)
    for (const { id, ran } of other.stages.slice(0, -1)) {
      const result = resultOf(app.stages[id]);
      users.set(result, (users.get(result) ?? new Set()).add(other.id));
      if (ran) makers.set(result, id);
    }
  const stages = job.stages.map(({ id, ran }) => ({ ...app.stages[id], ran, readers: [] }));
  const byId = new Map(stages.map((stage) => [stage.id, stage]));
  for (const stage of [...stages].reverse()) {
    for (const parent of stage.parents) byId.get(parent)?.readers.push(stage);
    const passed = stage.readers.length > 0 && stage.readers.every((reader) => reader.ran || reader.role === "skipped");
    if (stage.ran) stage.role = shownState(app, stage.state);
    else if (passed || job.state === "done") stage.role = "skipped";
    else stage.role = job.state === "running" && app.live ? "waiting" : "unrun";
    const isMap = stage !== stages.at(-1);
    const jobs = isMap ? [...users.get(resultOf(stage))].sort((a, b) => a - b) : [];
    stage.maker = isMap ? makers.get(resultOf(stage)) : undefined;
    if (jobs.length > 1)
      stage.shared = `Used by jobs ${jobs.slice(0, 20).join(", ")}${jobs.length > 20 ? " and more" : ""}`;
    else if (stage.readers.length > 1) stage.shared = `Read by ${stage.readers.length} stages`;
  }
  return stages;
}

const roleBadge = (stage) =>
  badge(stage.role, stage.role === "unrun" ? "not run" : stage.role, stage.failure ?? undefined);

function operatorRow({ site, rdd, cached, hidden }) {
  if (hidden) return el("div", {}, faint(`⋮ ${count(hidden)} more`));
  const [operator, ...place] = site.split(" at ");
  return el(
    "div",
    { class: cached ? "cached" : undefined, title: `RDD ${rdd}: ${site}` },
    el("span", { class: "operator" }, operator),
    cached && badge("cached"),
    el("span", { class: "faint site" }, place.join(" at ").replace(/.*\//, "")),
  );
}

function card(app, stage, place) {
  let summary = plural(stage.tasks, "task");
  if (stage.role === "running") summary = `${count(stage.succeeded)} of ${summary}`;
  if (stage.ran)
    summary += ` · ${duration(stage.ms)}${stage.shuffleWrite ? ` · ${bytes(stage.shuffleWrite)} out` : ""}`;
  else if (stage.role === "skipped")
    summary = stage.maker === undefined ? "not needed" : `stage ${stage.maker} did this work`;
  const slow = app.findings.some((finding) => finding.stage === stage.id) && stage.ran;
  return el(
    "div",
    {
      class: `card ${stage.role}`,
      "data-stage": stage.id,
      ...focusIf(stage.ran),
      title: stage.name,
      style: place && `left:${place.x}px;top:${place.y}px`,
    },
    el(
      "header",
      {},
      stage.ran && swatch(stage.id),
      el("b", {}, `Stage ${stage.id}`),
      stage.shared && badge("shared", "shared", stage.shared),
      slow && stage.role === "done" ? badge("slow") : roleBadge(stage),
    ),
    stage.operators.map(operatorRow),
    el("footer", {}, summary),
  );
}

function arrow(curve, reused) {
  const [x, y] = curve.at(-1),
    [beforeX, beforeY] = curve.at(-2);
  const turn = (Math.atan2(y - beforeY, x - beforeX) * 180) / Math.PI;
  return [
    svg("path", { class: reused ? "arrow reused" : "arrow", d: `M${curve[0]}C${curve.slice(1).join(" ")}` }),
    svg("path", { class: "head", d: "M1 0L-8 4.5V-4.5Z", transform: `translate(${x} ${y}) rotate(${turn})` }),
  ];
}

function graphSection(app, job, stages, view) {
  const drawn = stages.slice(-job.drawn),
    layout = readLayouts(app.layouts)[job.shape];
  const remarks = [
    faint(job.name),
    drawn.length < job.stageCount && faint(`the last ${drawn.length} of ${count(job.stageCount)} stages`),
  ];
  const frame = (content, ...notes) =>
    section("graph", `Job ${job.id}`, remarks, scrolling(`graph ${job.id}`, content), ...notes);
  const cards = drawn.map((stage, i) => card(app, stage, layout?.places[i]));
  if (!layout)
    return frame(
      el("div", { class: "loose" }, cards),
      note(app.layoutProblem ?? "The page holds too many graphs to lay this one out."),
    );
  const fitting = Math.min(1, (document.body.clientWidth - 104) / layout.width);
  const zoom = view.wholeGraph ? fitting : Math.max(SMALLEST_ZOOM, fitting);
  if (fitting < SMALLEST_ZOOM)
    remarks.push(
      el("button", { click: () => show({ wholeGraph: !view.wholeGraph }) }, view.wholeGraph ? "Enlarge" : "Fit"),
    );
  const { width, height } = layout;
  const arrows = layout.arrows.map((a) => arrow(a.curve, !drawn[a.from].ran));
  const style = `width:${width}px;height:${height}px;zoom:${zoom}`;
  return frame(el("div", { class: "picture", style }, svg("svg", { width, height }, arrows), cards));
}
