// Sorts and filters the winners, and draws a case when it is opened. Users' text reaches the page
// only as text nodes and attribute values.
"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const WEAK_FIT = 0.3;
  const MOST_PARAMETERS = 20;
  const FALLBACKS = ["Baseline", "Global", "Type", "Vendor", "Architecture"];

  function filled(made, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }
  const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
  const shape = (tag, attributes, ...children) =>
    filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const note = (text) => element("p", { class: "note" }, text);
  const small = (...children) => element("small", {}, ...children);
  const titled = (title, ...children) => element("div", {}, element("h3", {}, title), ...children);
  const nameOf = (device) => data.devices[device];
  const times = (factor) => `${factor.toFixed(factor < 10 ? 2 : factor < 100 ? 1 : 0)}×`;

  // Charts

  const colourOf = (study, series) => `d${study.series.indexOf(series)}`;
  const legend = (study, entries, describe) => element("div", { class: "legend" }, ...entries.map((series) =>
    element("span", { class: colourOf(study, series) }, `${nameOf(series.device)} `, small(describe(series)))));

  function searchChart(study) {
    const searched = study.series.filter((series) => series.search);
    if (!searched.length) return [];
    const last = Math.max(2, ...searched.map(({ search: [places] }) => places.at(-1)));
    const x = (place) => `${(100 * (place - 1)) / (last - 1)}%`, y = (share) => `${100 - share / 10}%`;
    const grid = [0, 250, 500, 750, 1000].flatMap((share) => [
      shape("line", { x1: 0, x2: "100%", y1: y(share), y2: y(share) }),
      shape("text", { x: -6, y: y(share), dy: 4, "text-anchor": "end" }, `${share / 10}%`),
    ]);
    const ticks = [1, last].map((place) =>
      shape("text", { x: x(place), y: "100%", dy: 18, "text-anchor": place > 1 ? "end" : "start" }, `trial ${place}`));
    const marks = searched.map((series) => {
      const [places, shares] = series.search;
      let fastest = 0;
      return shape("g", { class: colourOf(study, series) }, ...places.flatMap((place, index) => {
        const before = fastest, at = x(place);
        fastest = Math.max(fastest, shares[index]);
        return [
          shares[index] ? shape("circle", { cx: at, cy: y(shares[index]), r: 3 })
            : shape("text", { x: at, y: "100%", dy: 4, "text-anchor": "middle" }, "✕"),
          shape("line", { x1: at, x2: at, y1: y(before || fastest), y2: y(fastest) }),
          shape("line", { x1: at, x2: x(places[index + 1] ?? place), y1: y(fastest), y2: y(fastest) }),
        ];
      }));
    });
    const chart = shape("svg", { role: "img", "aria-label": "The speed of each trial" }, ...grid, ...ticks, ...marks);
    return [titled("Search progress",
      note("Each dot is a trial's speed against the fastest, and each cross a failure. If the line still climbs at the end, a larger budget may pay."),
      legend(study, searched, ({ search: [places] }) =>
        `${places.at(-1)} trials${places.length < places.at(-1) ? `, ${places.length} drawn` : ""}`),
      element("div", { class: "chart" }, chart))];
  }

  function parametersChart(study) {
    const fitted = study.series.filter((series) => series.effects);
    if (!fitted.length) return [];
    const largest = study.parameters.map((_, index) => Math.max(...fitted.map(({ effects }) => effects[index] ?? 1)));
    const order = [...largest.keys()].sort((a, b) => largest[b] - largest[a]).slice(0, MOST_PARAMETERS);
    const reach = Math.log(Math.max(1.1, ...largest));
    const bar = (series, index) => element("i", {
      class: `${colourOf(study, series)} ${(series.fit ?? 1) < WEAK_FIT ? "weak" : ""}`,
      style: `width:${(100 * Math.log(series.effects[index] ?? 1)) / reach}%`,
    });
    const rows = order.map((index) => element("tr", {},
      element("th", {}, study.parameters[index]), element("td", { class: "number" }, times(largest[index])),
      element("td", {}, element("span", { class: "bar" }, ...fitted.map((series) => bar(series, index))))));
    return [titled("Which parameters matter",
      note("How much slower a parameter's worst value is than its best, in an additive fit to the trials. Pale bars come from a weak fit."),
      legend(study, fitted, ({ fit }) => (fit === null ? "as measured" : `the fit predicts ${Math.round(100 * fit)}% of the variance`)),
      element("table", { class: "effects" }, ...rows))];
  }

  // Maps

  const worded = (kind, text) => element("td", { class: kind }, text);

  function lossCell(loss, ...details) {
    if (loss === null) return worded("own", "–");
    if (loss === "failed") return element("td", { class: loss }, "fails", ...details);
    if (loss === "unmeasured") return element("td", { class: loss }, "not measured", ...details);
    const badness = Math.min(1, Math.log2(loss) / 2) ** 0.6; // deepest from 4 times slower
    const style = `background:hsl(${150 - 145 * Math.min(1, 1.5 * badness)} 72% ${90 - 15 * badness}%)`;
    return element("td", { style }, element("b", {}, times(loss)), ...details);
  }

  function tallyCell([mean, worst, worstCase, measured, failed, unmeasured]) {
    const total = measured + failed + unmeasured;
    if (!total) return lossCell(null);
    const details = [];
    if (worst > 1.005) {
      const { address, title } = data.cases[worstCase];
      details.push(small(`worst ${times(worst)}: `, element("a", { href: `#${address}` }, title)));
    }
    if (measured < total) details.push(small(`${measured} of ${total} timed${failed ? `, ${failed} failed` : ""}`));
    return lossCell(mean ?? (unmeasured ? "unmeasured" : "failed"), ...details);
  }

  function map(title, headings, devices, cellsOf) {
    const head = element("tr", {}, ...headings.map((text) => element("th", {}, text)));
    const rows = devices.map((device, row) => element("tr", {}, element("th", {}, nameOf(device)), ...cellsOf(row)));
    const table = element("table", { class: "map" }, element("thead", {}, head), element("tbody", {}, ...rows));
    return titled(title, element("div", { class: "scroll", tabindex: 0 }, table));
  }

  function maps(devices, fallbackCells, mapped, transferCell) {
    const defaults = map("What each default loses", ["Device", ...FALLBACKS], devices, fallbackCells);
    if (mapped.length < 2) return [defaults];
    return [defaults, map("What one device's winner costs on another", ["On ↓, winner of →", ...mapped.map(nameOf)], mapped,
      (row) => mapped.map((_, column) => (row === column ? worded("own", "own winner") : transferCell(row, column))))];
  }

  // Controls

  function openCase() {
    document.querySelector(".study")?.remove();
    document.querySelectorAll(".opened").forEach((row) => row.classList.remove("opened"));
    const study = data.cases.find(({ address }) => `#${address}` === location.hash);
    const rows = study ? [...document.querySelectorAll(`[data-case=${study.address}]`)] : [];
    if (!rows.length) return;
    const { series } = study, devices = series.map(({ device }) => device);
    const which = (number) => element("details", {}, element("summary", {}, "which"), element("code", {}, study.configurations[number]));
    const parts = [
      element("div", { class: "pair" }, ...searchChart(study), ...parametersChart(study)),
      ...maps(devices, (row) => series[row].fallbacks.map((loss, column) => lossCell(loss, which(series[row].offered[column]))), devices,
        (row, column) => lossCell(series[row].transfers[column])),
      note(series.length < study.devices ? `These are ${series.length} of its ${study.devices} devices.` : ""),
      element("a", { href: "#closed" }, "Close"),
    ];
    rows.forEach((row) => Object.assign(row, { className: "opened", hidden: false }));
    rows[0].closest("details")?.setAttribute("open", "");
    rows.at(-1).after(element("tr", { class: "study" }, element("td", { colspan: 6 }, element("div", {}, ...parts))));
    rows[0].scrollIntoView();
  }

  function enableControls(board) {
    const body = board.querySelector("tbody"), rows = [...body.rows], headings = [...board.querySelectorAll("thead th")];
    board.querySelector("input").addEventListener("input", ({ target }) => {
      document.querySelector(".study")?.remove();
      const words = target.value.toLowerCase().split(" ");
      for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    });
    const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;
    headings.forEach((heading, column) => {
      const button = element("button", {}, heading.textContent);
      heading.replaceChildren(button);
      button.addEventListener("click", () => {
        const sorted = heading.getAttribute("aria-sort");
        const descends = sorted ? sorted === "ascending" : "descending" in heading.dataset;
        headings.forEach((each) => each.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
        const compare = (a, b) => ("value" in a.dataset ? a.dataset.value - b.dataset.value : inOrder(a.textContent, b.textContent));
        body.replaceChildren(...rows.sort((a, b) => compare(a.cells[column], b.cells[column]) * (descends ? -1 : 1)));
      });
    });
  }

  document.body.classList.add("live");
  document.querySelectorAll(".board").forEach(enableControls);
  byId("others").append(...maps(data.timed, (row) => data.fallbacks[row].map(tallyCell), data.mapped,
    (row, column) => tallyCell(data.transfers[row][column])));
  addEventListener("hashchange", openCase);
  openCase();
})();
