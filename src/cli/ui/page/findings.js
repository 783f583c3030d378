// Why jobs were slow, and why they failed.

const code = (text) => el("code", {}, text);

// Each gives a title, the evidence and the advice, from the facts of findings.c.
const WORDING = {
  skew(f) {
    const times = `Partition ${f.partition} took ${duration(f.ms)}, and a typical one ${duration(f.typicalMs)}. `;
    const cost = `Spread evenly, the stage would end about ${duration(f.cost)} sooner.`;
    if (f.bytes > 2 * f.typicalBytes)
      return [
        "A skewed partition",
        `${times}It read ${bytes(f.bytes)} against ${bytes(f.typicalBytes)}. ${cost}`,
        "Look for a very common key in the shuffle that it reads, or one large file. Filter or salt that key, or reduce its records before grouping or joining.",
      ];
    return [
      "One partition held up its stage",
      times + (f.bytes ? "It read about as much as the others. " : "") + cost,
      [
        "Some of its records cost far more than the rest, or its machine was busy. More and smaller partitions, from ",
        code("repartition"),
        ", spread such work.",
      ],
    ];
  },
  spill: (f) => [
    "Memory ran out, and data spilled to disk",
    `The stage wrote ${bytes(f.bytes)} to disk in the ${duration(f.cost)} that it ran.`,
    [
      "Raise ",
      code("vonk.memory"),
      " (in Spark, the executors' memory), or drop records and fields before the shuffle.",
    ],
  ],
  idle: (f) => [
    "Too few partitions for the cores",
    `The stage had ${plural(f.tasks, "task")} for ${f.slots} cores, so the others stood idle for ${duration(f.ms)}.`,
    [
      `Ask for at least ${f.slots} partitions where the data is read or shuffled. A gzip, xz or zstd file is one partition, so `,
      code("repartition"),
      " after reading it.",
    ],
  ],
  repeat: (f) => [
    `An RDD was computed ${f.runs === 2 ? "twice" : `${count(f.runs)} times`}`,
    `Stages ${f.stages.join(", ")}${f.runs > f.stages.length ? " and more" : ""} each computed RDD ${f.rdd} anew, ` +
      `which cost up to ${duration(f.cost)}.`,
    ["Call ", code("cache"), " on it before its first use."],
  ],
};

function findingsSection(app) {
  const cards = app.findings.map((f) => {
    const [title, evidence, advice] = WORDING[f.kind](f);
    const place = f.site ?? `stage ${f.stage}, ${f.name}`;
    return el(
      "div",
      { class: "panel finding slow", "data-kind": f.kind },
      el(
        "h3",
        {},
        title,
        " ",
        el("span", { class: "faint", style: "font-weight:400" }, "in ", jobLink(f.job), `, ${place}`),
      ),
      el("p", {}, evidence, f.alike > 0 && ` The same happened ${plural(f.alike, "more time")}.`),
      el("p", { class: "advice" }, advice),
    );
  });
  return cards.length > 0 && section("findings", "Why it was slow", [], el("div", { class: "findings" }, cards));
}

function failuresSection(app, view) {
  const told = [];
  function failure(key, title, message, recovered = false) {
    const repeats = told.some((earlier) => earlier.includes(message));
    const open = view.opened[key] ?? (!repeats && told.length < 2);
    if (!repeats) told.push(message);
    const toggle = (event) => (view.opened[key] = event.target.open);
    return el(
      "details",
      { class: `panel failure ${recovered ? "slow" : "failed"}`, open: open ? "" : undefined, toggle },
      el("summary", {}, title),
      el("pre", { "data-scroll": key }, message || "The log gives no message."),
    );
  }
  const ofTasks = (recovered) =>
    app.failures.map(
      (f, i) =>
        f.recovered === recovered &&
        failure(
          `task ${i}`,
          [
            el("b", {}, f.count > 1 ? `${count(f.count)} tasks failed` : "A task failed"),
            " in ",
            jobLink(f.job),
            `, stage ${f.stage}, ${f.name} `,
            faint(`${f.count > 1 ? "first " : ""}partition ${f.partition} on executor ${f.executor} `),
            recovered && badge("done", "recovered"),
          ],
          f.message,
          recovered,
        ),
    );
  const items = [
    ...app.jobs
      .filter((job) => job.failure !== null)
      .map((job) =>
        failure(
          `job ${job.id}`,
          [el("b", {}, jobLink(job.id, `Job ${job.id}`), " failed"), `, ${job.name}`],
          job.failure,
        ),
      ),
    ...ofTasks(false),
    ...ofTasks(true),
    ...app.timeline.executors
      .filter((e) => e.loss !== null)
      .map((e) =>
        failure(`executor ${e.id}`, el("b", {}, `Executor ${e.id} was removed at ${duration(e.lostAt)}`), e.loss, true),
      ),
  ].filter(Boolean);
  const more = app.unlistedFailures > 0 && faint(`${plural(app.unlistedFailures, "more failed task")} not listed`);
  return items.length > 0 && section("failures", "Failures", more, items);
}
