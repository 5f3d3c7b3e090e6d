// Draws one case at a time from the embedded data. Users' text reaches the page only as text
// nodes, as attribute values, or as plain labels on Bokeh's canvas.
"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const COLOURS = 10;
  const WEAK_FIT = 0.3;
  const MOST_PARAMETERS = 20;
  const DECADES = [1, 10, 100, 1e3, 1e4, 1e5, 1e6];
  const FALLBACKS = ["Baseline", "Global", "Type", "Vendor", "Architecture"];

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }
  const note = (text) => element("p", { className: "note" }, text);
  const nameOf = (device) => data.devices[device];
  const times = (factor) => `${factor.toFixed(factor < 10 ? 2 : factor < 100 ? 1 : 0)}×`;
  const percent = (share) => `${Math.round(100 * share)}%`;

  // Charts

  const views = [];

  // Returns the entries' colours, which the style sheet sets.
  function addLegend(holder, study, entries, describe) {
    const items = entries.map((series) => {
      const colour = data.devices.length <= COLOURS ? series.device : study.series.indexOf(series);
      const detail = element("small", {}, describe(series));
      return element("span", { className: `d${colour}` }, `${nameOf(series.device)} `, detail);
    });
    holder.append(element("div", { className: "legend" }, ...items));
    return items.map((item) => getComputedStyle(item).getPropertyValue("--device").trim());
  }

  function figure(options) {
    const plot = Bokeh.Plotting.figure({
      sizing_mode: "stretch_width", tools: [], toolbar_location: null, outline_line_color: null,
      ...options,
    });
    for (const axis of [...plot.xaxes, ...plot.yaxes]) {
      axis.setv({
        axis_line_color: "#aab3c2", major_tick_line_color: null, minor_tick_line_color: null,
        axis_label_text_font_style: "normal", axis_label_text_color: "#5b6677",
        axis_label_text_font_size: "12px", major_label_text_font_size: "12px",
      });
    }
    return plot;
  }

  function show(plot, holder) {
    views.push(Bokeh.Plotting.show(plot, holder.appendChild(element("div", {}))));
  }

  function drawSearch(holder, study) {
    const searched = study.series.filter((series) => series.search);
    if (!searched.length) return holder.append(note("These results do not record the order of their trials."));
    const colours = addLegend(holder, study, searched, ({ search: [places] }) => {
      const thinned = places.length < places.at(-1) ? `, ${places.length} drawn` : "";
      return `${places.at(-1)} trials${thinned}`;
    });
    const plot = figure({
      height: 330, y_range: [-4, 104],
      x_axis_label: "Trial", y_axis_label: "Speed, % of the device's fastest",
    });
    plot.xgrid.grid_line_color = null;
    plot.xaxis.ticker = new Bokeh.BasicTicker({ min_interval: 1 });
    searched.forEach(({ search: [x, shares] }, index) => {
      const color = colours[index], y = shares.map((share) => share / 10);
      let fastest = 0;
      const record = y.map((speed) => (fastest = Math.max(fastest, speed)));
      const marker = y.map((speed) => (speed ? "circle" : "x"));
      const size = y.map((speed) => (speed ? 6 : 9)), alpha = y.map((speed) => (speed ? 0.45 : 1));
      const source = new Bokeh.ColumnDataSource({ data: { x, y, record, marker, size, alpha } });
      const [across, up] = [{ field: "x" }, { field: "y" }];
      plot.scatter({ x: across, y: up, marker: { field: "marker" }, source, color, size: { field: "size" }, alpha: { field: "alpha" } });
      plot.step({ x: across, y: { field: "record" }, source, mode: "after", line_color: color, line_width: 2 });
    });
    show(plot, holder);
  }

  function drawParameters(holder, study) {
    const fitted = study.series.filter((series) => series.effects);
    if (!fitted.length) return holder.append(note("Too few different configurations passed to tell, or they have too many values."));
    const colours = addLegend(holder, study, fitted, ({ fit }) =>
      fit === null ? "as measured" : `the fit predicts ${percent(fit)} of the variance`);
    const largest = study.parameters.map((_, index) => Math.max(...fitted.map(({ effects }) => effects[index] ?? 1)));
    const order = [...largest.keys()].sort((a, b) => largest[b] - largest[a]).slice(0, MOST_PARAMETERS);
    const labels = study.parameters.map((name, index) =>
      name.length > 24 ? `${name.slice(0, 20)}… (${index + 1})` : name);
    const reach = Math.max(1.1, ...largest) ** 1.14;
    const plot = figure({
      height: Math.max(330, 60 + order.length * Math.max(20, 4 + 11 * fitted.length)),
      x_axis_type: reach > 10 ? "log" : "linear", x_range: [1, reach],
      y_range: new Bokeh.FactorRange({ factors: order.map((index) => labels[index]).reverse() }),
      x_axis_label: "Worst value against best, times slower",
    });
    plot.ygrid.grid_line_color = null;
    if (reach > 10) plot.xaxis.ticker = new Bokeh.FixedTicker({ ticks: reach > 1000 ? DECADES : DECADES.flatMap((each) => [each, 2 * each, 5 * each]) });
    plot.xaxis.formatter = new Bokeh.BasicTickFormatter({ use_scientific: false });
    const height = 0.8 / fitted.length;
    fitted.forEach(({ effects, fit }, index) => {
      const varied = order.filter((each) => effects[each] !== null);
      const source = new Bokeh.ColumnDataSource({ data: {
        y: varied.map((each) => [labels[each], 0.4 - height * (index + 0.5)]),
        factor: varied.map((each) => effects[each]),
        text: varied.map((each) => times(effects[each])),
      } });
      const y = { field: "y" }, factor = { field: "factor" };
      const fill_alpha = fit !== null && fit < WEAK_FIT ? 0.3 : 0.8;
      plot.hbar({ y, left: 1, right: factor, height: 0.9 * height, source, fill_color: colours[index], fill_alpha, line_color: null });
      plot.text({ y, x: factor, text: { field: "text" }, source, x_offset: 4, text_baseline: "middle", text_font_size: "10px", text_color: "#5b6677" });
    });
    show(plot, holder);
    if (order.length < largest.length) holder.append(note(`The ${order.length} largest of ${largest.length}.`));
  }

  // Tables

  function shaded(factor, ...details) {
    const cell = element("td", {}, element("b", {}, times(factor)), ...details);
    const badness = Math.min(1, Math.log2(factor) / 2) ** 0.6; // deepest from 4 times slower
    cell.style.background = `hsl(${150 - 145 * Math.min(1, 1.5 * badness)} 72% ${90 - 15 * badness}%)`;
    return cell;
  }
  const worded = (className, text) => element("td", { className }, text);

  function lossCell(loss, title) {
    let cell;
    if (loss === null) cell = worded("own", "–");
    else if (loss === "failed") cell = worded("failed", "fails");
    else if (loss === "unmeasured") cell = worded("unmeasured", "not measured");
    else cell = shaded(loss);
    return Object.assign(cell, { title });
  }

  function tallyCell([mean, worst, measured, failed, unmeasured]) {
    const total = measured + failed + unmeasured;
    if (!total) return worded("own", "–");
    const details = [element("small", {}, `${measured} of ${total} timed`)];
    if (failed) details.push(element("small", {}, element("b", {}, `${failed} failed`)));
    const cell = measured ? shaded(mean, ...details) : lossCell(unmeasured ? "unmeasured" : "failed", "");
    if (!measured) cell.append(...details);
    cell.title = `${measured ? `At worst ${times(worst)}. ` : ""}${failed} failed, ${unmeasured} never measured.`;
    return cell;
  }

  function fillTable(id, title, headings, devices, cellsOf, className = "map") {
    const head = element("tr", {}, ...headings.map((text) => element("th", {}, text)));
    const rows = devices.map((device, row) =>
      element("tr", {}, element("th", {}, nameOf(device)), ...cellsOf(row)));
    const table = element("table", { className }, element("thead", {}, head), element("tbody", {}, ...rows));
    byId(id).replaceChildren(element("h3", {}, title), element("div", { className: "scroll" }, table));
    byId(id).classList.toggle("wide", headings.length > 6);
  }

  function fillTransfers(id, title, devices, cellOf) {
    if (!byId(id)) return;
    if (devices.length < 2) {
      return byId(id).replaceChildren(element("h3", {}, title), note("Only one device has results for it."));
    }
    fillTable(id, title, ["On ↓, winner of →", ...devices.map(nameOf)], devices, (row) =>
      devices.map((_, column) => (row === column ? worded("own", "own winner") : cellOf(row, column))));
  }

  function fillOverall() {
    const title = "All kernels and sizes, geometric mean";
    const some = data.mapped.length < data.timed.length ? ` (${data.mapped.length} of ${data.timed.length} devices)` : "";
    fillTransfers("transfers-all", title + some, data.mapped, (row, column) => tallyCell(data.transfers[row][column]));
    fillTable("defaults-all", title, ["Device", ...FALLBACKS], data.timed, (row) => data.fallbacks[row].map(tallyCell));
  }

  function showCase(number) {
    const study = data.cases[number], { series, configurations, title } = study;
    const devices = series.map(({ device }) => device);
    byId("case").value = number;
    byId("shown").textContent = series.length < study.devices ? `showing ${series.length} of its ${study.devices} devices` : "";
    for (const view of views.splice(0)) view.then((each) => each.remove());
    for (const [id, draw] of [["search-chart", drawSearch], ["parameters-chart", drawParameters]]) {
      byId(id).replaceChildren();
      draw(byId(id), study);
    }
    fillTransfers("transfers-case", title, devices, (row, column) =>
      lossCell(series[row].transfers[column], configurations[series[column].winner]));
    fillTable("winners", `Winners of ${title}`, ["Device", "Configuration"], devices, (row) =>
      [element("td", {}, element("code", {}, configurations[series[row].winner]))], "");
    fillTable("defaults-case", title, ["Device", ...FALLBACKS], devices, (row) =>
      series[row].fallbacks.map((loss, column) => lossCell(loss, configurations[series[row].offered[column]])));
  }

  // Controls

  function enableFilter(input) {
    const body = input.closest(".board").querySelector("tbody");
    input.addEventListener("input", () => {
      const wanted = input.value.trim().toLowerCase();
      body.classList.toggle("filtered", Boolean(wanted));
      for (const row of body.rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
    });
  }

  document.body.classList.add("live");
  document.querySelectorAll(".board input").forEach(enableFilter);
  byId("case").append(...data.cases.map(({ title }, number) => new Option(title, number)));
  byId("case").addEventListener("change", ({ target }) => showCase(target.value));
  byId("gains").addEventListener("click", ({ target }) => target.dataset.case && showCase(target.dataset.case));
  fillOverall();
  const widest = Math.max(...data.cases.map(({ series }) => series.length));
  showCase(data.cases.findIndex(({ series }) => series.length === widest));
})();
