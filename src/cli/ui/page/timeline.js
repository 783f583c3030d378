// Tasks over time, on a canvas. timeline.c describes the bars.

const TASK_STATES = ["waiting", "running", "done", "failed", "killed"];
const AXIS_HEIGHT = 22,
  EXECUTOR_GAP = 5,
  NUMBERS_PER_BAR = 6;

function* barsOf(lane) {
  for (let i = 0; i < lane.length; i += NUMBERS_PER_BAR) {
    const [start, ms, stage, state, tasks, partition] = lane.slice(i, i + NUMBERS_PER_BAR);
    yield { start, ms, stage, state: TASK_STATES[state], tasks, partition };
  }
}

function arrangeLanes(executors) {
  const total = executors.reduce((sum, executor) => sum + executor.lanes.length, 0);
  const laneHeight = Math.max(4, Math.min(22, Math.floor(320 / total)));
  let top = AXIS_HEIGHT;
  const inOrder = [...executors].sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  const blocks = inOrder.map((executor) => {
    const block = { executor, top, height: Math.max(16, executor.lanes.length * laneHeight) };
    top += block.height + EXECUTOR_GAP;
    return block;
  });
  return { blocks, laneHeight, height: top - EXECUTOR_GAP };
}

function drawAxis(pen, plot, colour) {
  const rough = Math.max(1, (plot.to - plot.from) / ((plot.width - plot.left) / 90));
  const unit = 10 ** Math.floor(Math.log10(rough)),
    step = unit * [1, 2, 5, 10].find((n) => n * unit >= rough);
  for (let time = Math.ceil(plot.from / step) * step; time <= plot.to; time += step) {
    const x = Math.round(plot.x(time)),
      label = `${(time / 1000).toFixed(Math.max(0, 3 - Math.floor(Math.log10(step))))} s`;
    pen.fillStyle = colour("--line");
    pen.fillRect(x, 0, 1, plot.height);
    pen.fillStyle = colour("--faint");
    if (x + 5 + pen.measureText(label).width <= plot.width) pen.fillText(label, x + 5, 8);
  }
}

function drawTimeline(canvas, plot, ownStages) {
  const scale = window.devicePixelRatio,
    style = getComputedStyle(canvas),
    colour = (name) => style.getPropertyValue(name);
  [canvas.width, canvas.height] = [plot.width * scale, plot.height * scale];
  const pen = canvas.getContext("2d"),
    failed = colour("--failed");
  pen.scale(scale, scale);
  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  drawAxis(pen, plot, colour);
  for (const { executor, top, height } of plot.blocks) {
    pen.fillStyle = executor.loss === null ? colour("--faint") : failed;
    pen.fillText(executor.id === "driver" ? "driver" : `exec ${executor.id}`, 0, top + height / 2, plot.left - 6);
    if (executor.loss !== null && executor.lostAt >= plot.from)
      pen.fillRect(plot.x(executor.lostAt), top - 3, 2, height + 4);
    executor.lanes.forEach((lane, number) => {
      for (const bar of barsOf(lane)) {
        if (bar.start > plot.to || bar.start + bar.ms < plot.from) continue;
        const x = Math.max(plot.left, plot.x(bar.start)),
          width = plot.x(bar.start + bar.ms) - x;
        pen.globalAlpha = ownStages && !ownStages.has(bar.stage) ? 0.2 : bar.state === "running" ? 0.6 : 1;
        pen.fillStyle = bar.state === "failed" ? failed : stageColour(bar.state === "killed" ? -1 : bar.stage);
        pen.beginPath();
        pen.roundRect(
          x,
          top + number * plot.laneHeight,
          Math.max(1, width > 3 ? width - 1 : width),
          plot.laneHeight - (plot.laneHeight > 8 ? 3 : 1),
          width > 6 ? 3 : 0,
        );
        pen.fill();
      }
    });
    pen.globalAlpha = 1;
  }
}

function describeBarAt(app, plot, x, y) {
  const block = plot.blocks.find(({ top, height }) => y >= top && y < top + height);
  const lane = block?.executor.lanes[Math.floor((y - block.top) / plot.laneHeight)] ?? [];
  const bar = [...barsOf(lane)].findLast((b) => plot.x(b.start) <= x && x <= plot.x(b.start + b.ms) + 1);
  if (!bar) return "";
  return (
    `${bar.stage < 0 ? "Several stages" : `Stage ${bar.stage}, ${app.stages[bar.stage]?.name ?? ""}`}\n` +
    `${bar.tasks > 1 ? plural(bar.tasks, "task") : `Partition ${bar.partition}`}: ${shownState(app, bar.state)}, ${duration(bar.ms)}\n` +
    `Executor ${block.executor.id} on ${block.executor.host ?? "an unknown host"}`
  );
}

function timelineSection(app, job, view) {
  const { executors, merged, leftOut } = app.timeline;
  if (!executors.length) return false;
  const whole = view.wholeTimeline || app.jobCount === 1;
  const [from, to] = view.zoom ?? (view.wholeTimeline ? [0, app.ms] : [job.start, job.start + job.ms]);
  const plot = { ...arrangeLanes(executors), from, to: Math.max(to, from + 1), left: 56 };
  plot.x = (time) => plot.left + ((time - from) / (plot.to - from)) * (plot.width - plot.left);
  const timeAt = (x) => from + (Math.max(0, x - plot.left) / (plot.width - plot.left)) * (plot.to - from);
  const tip = el("div", { class: "tip", hidden: "" }),
    selection = el("div", { class: "selection", hidden: "" });

  function pointermove({ offsetX: x, offsetY: y }) {
    tip.textContent = view.dragFrom === undefined ? describeBarAt(app, plot, x, y) : "";
    tip.hidden = !tip.textContent;
    tip.style.cssText = `left:${Math.max(0, Math.min(x, plot.width - 240))}px;top:${y + 32}px`;
    selection.hidden = view.dragFrom === undefined;
    selection.style.cssText = `left:${canvas.offsetLeft + Math.min(x, view.dragFrom)}px;width:${Math.abs(x - view.dragFrom)}px`;
  }
  function pointerup({ offsetX: x }) {
    const start = view.dragFrom;
    view.dragFrom = undefined;
    if (Math.abs(x - start) > 4) show({ zoom: [timeAt(Math.min(x, start)), timeAt(Math.max(x, start))] });
  }
  function pointerleave() {
    view.dragFrom = undefined;
    tip.hidden = selection.hidden = true;
  }
  const canvas = el("canvas", {
    style: `height:${plot.height}px`,
    role: "img",
    "aria-label": "Tasks over time, by executor",
    pointerdown: (event) => (view.dragFrom = event.offsetX),
    pointermove,
    pointerup,
    pointerleave,
  });
  view.paint = () => {
    plot.width = canvas.clientWidth;
    drawTimeline(
      canvas,
      plot,
      !whole && job.stages.length === job.stageCount && new Set([-1, ...job.stages.map((s) => s.id)]),
    );
  };

  const remarks = [
    "drag to zoom",
    merged && "short tasks are merged",
    leftOut > 0 && `${plural(leftOut, "task")} on further executors left out`,
  ];
  const button = view.zoom
    ? el("button", { click: () => show({ zoom: undefined }) }, "Zoom out")
    : app.jobCount > 1 &&
      el("button", { click: () => show({ wholeTimeline: !whole }) }, whole ? "This job" : "All jobs");
  return section(
    "timeline",
    "Tasks by executor",
    [faint(remarks.filter(Boolean).join(" · ")), button],
    el("div", { class: "panel" }, canvas, selection, tip),
  );
}
