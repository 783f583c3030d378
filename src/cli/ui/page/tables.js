// Jobs, stages and cached RDDs. A column has a title, the value that it sorts by, and how a row shows it.

const amount = (title, value, format) => ({
  title,
  value,
  class: "number",
  cell: (row) => (value(row) ? format(value(row)) : faint("–")),
});
const nameColumn = (title, value, cell = value) => ({
  title,
  value,
  class: "name",
  cell: (row) => el("span", { title: value(row) }, cell(row)),
});

function table(name, view, columns, rows, rowAttributes = () => ({}), scrollName = name) {
  const { title: sortedBy, sign } = view.sorts[name] ?? { title: columns[0].title, sign: 1 };
  const { value } = columns.find((column) => column.title === sortedBy) ?? columns[0];
  const sorted = [...rows].sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
  const heading = ({ title, class: kind }) =>
    el(
      "th",
      {
        class: kind,
        "aria-sort": view.sorts[name]?.title === title ? (sign > 0 ? "ascending" : "descending") : undefined,
        click: () => show({ sorts: { ...view.sorts, [name]: { title, sign: title === sortedBy ? -sign : -1 } } }),
      },
      title,
    );
  return scrolling(
    scrollName,
    el(
      "table",
      {},
      el("thead", {}, el("tr", {}, columns.map(heading))),
      el(
        "tbody",
        {},
        sorted.map((row) =>
          el(
            "tr",
            rowAttributes(row),
            columns.map((column) => el("td", { class: column.class }, column.cell(row))),
          ),
        ),
      ),
    ),
  );
}

const outOf = (part, all) => (part === all ? count(all) : `${count(part)} of ${count(all)}`);

function jobsSection(app, chosen, view) {
  const state = (job) => shownState(app, job.state);
  const unrun = (job) => job.stageCount - job.stagesRun;
  const columns = [
    { title: "Job", value: (job) => job.id, cell: (job) => job.id },
    nameColumn(
      "Action",
      (job) => job.name,
      (job) => jobLink(job.id, [job.description && `${job.description} · `, job.name]),
    ),
    { title: "State", value: state, cell: (job) => badge(state(job)) },
    {
      title: "Stages",
      value: (job) => job.stageCount,
      cell: (job) =>
        job.state === "done"
          ? [count(job.stagesRun), unrun(job) > 0 && faint(` + ${count(unrun(job))} skipped`)]
          : outOf(job.stagesRun, job.stageCount),
    },
    {
      title: "Tasks",
      class: "number",
      value: (job) => job.tasks,
      cell: (job) => outOf(Math.min(job.succeeded, job.tasks), job.tasks),
    },
    { title: "Time", class: "number", value: (job) => job.ms, cell: (job) => duration(job.ms) },
    {
      title: "When",
      class: "when",
      value: (job) => job.start,
      cell: (job) => track(job.start / app.ms, (job.start + job.ms) / app.ms, state(job), true),
    },
  ];
  const cut =
    app.jobs.length < app.jobCount &&
    faint(`${app.jobs.length} of ${count(app.jobCount)}: the failed, the running and the slowest`);
  return section(
    "jobs",
    "Jobs",
    cut,
    table("jobs", view, columns, app.jobs, (job) => ({
      class: job === chosen ? "chosen" : undefined,
      ...focusIf(job === chosen),
      click: () => (location.hash = `job=${job.id}`),
    })),
  );
}

function taskTimes({ quartiles, ran }) {
  if (!ran || !quartiles.length) return faint("–");
  const names = ["shortest", "lower quartile", "median", "upper quartile", "longest"];
  return el(
    "span",
    { title: quartiles.map((ms, i) => `${names[i]}: ${duration(ms)}`).join("\n") },
    duration(quartiles[2]),
    faint(" / "),
    duration(quartiles[4]),
  );
}

function stagesSection(job, stages, view) {
  const metric = (title, field, format) => amount(title, (stage) => (stage.ran ? stage[field] : 0), format);
  const ifAny = (field, column) => stages.some((stage) => stage[field]) && column;
  const columns = [
    { title: "Stage", value: (stage) => stage.id, cell: (stage) => [swatch(stage.ran ? stage.id : -1), stage.id] },
    nameColumn("Name", (stage) => stage.name),
    {
      title: "State",
      value: (stage) => stage.role,
      cell: (stage) => [roleBadge(stage), stage.attempts > 1 && badge("slow", `${stage.attempts} attempts`)],
    },
    {
      title: "Tasks",
      class: "number",
      value: (stage) => stage.tasks,
      cell: (stage) =>
        !stage.ran
          ? faint(count(stage.tasks))
          : [
              stage.failed > 0 && [badge("failed", `${count(stage.failed)} failed`), " "],
              outOf(Math.min(stage.succeeded, stage.tasks), stage.tasks),
            ],
    },
    { ...metric("Time", "ms", duration), cell: (stage) => (stage.ran ? duration(stage.ms) : faint("–")) },
    { title: "Median / longest task", class: "number", value: (stage) => stage.quartiles[4] ?? 0, cell: taskTimes },
    ifAny("inputBytes", metric("Input", "inputBytes", bytes)),
    ifAny("inputRecords", metric("Input records", "inputRecords", count)),
    metric("Records out", "records", count),
    metric("Shuffle read", "shuffleRead", bytes),
    metric("Shuffle write", "shuffleWrite", bytes),
    metric("Spilled", "spilled", bytes),
  ].filter(Boolean);
  const cut = stages.length < job.stageCount && faint(`the last ${stages.length} of ${count(job.stageCount)}`);
  const rows = table("stages", view, columns, stages, (stage) => focusIf(stage.ran), `stages ${job.id}`);
  return section("stages", `Stages of job ${job.id}`, cut, rows);
}

function cachedSection(app, view) {
  const level = (rdd) => [rdd.inMemory && "memory", rdd.onDisk && "disk"].filter(Boolean).join(" and ");
  const columns = [
    { title: "RDD", value: (rdd) => rdd.id, cell: (rdd) => rdd.id },
    nameColumn("Made by", (rdd) => (rdd.site.startsWith(rdd.name) ? rdd.site : `${rdd.name} · ${rdd.site}`)),
    {
      title: "Kept in",
      value: level,
      cell: (rdd) => [level(rdd), " ", rdd.unpersisted && badge("skipped", "unpersisted")],
    },
    {
      title: "Partitions cached",
      class: "number",
      value: (rdd) => rdd.cached,
      cell: (rdd) =>
        rdd.cached
          ? [`${count(rdd.cached)} of ${count(rdd.partitions)}`, track(0, rdd.cached / rdd.partitions, "cached")]
          : faint(`none logged, of ${count(rdd.partitions)}`),
    },
    amount("Size", (rdd) => rdd.bytes, bytes),
  ];
  const cut = app.cached.length < app.cachedCount && faint(`${app.cached.length} of ${count(app.cachedCount)}`);
  return app.cached.length > 0 && section("cached", "Cached RDDs", cut, table("cached", view, columns, app.cached));
}
