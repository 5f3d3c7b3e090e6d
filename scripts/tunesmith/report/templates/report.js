// Sorts and filters the winners, and draws a case when it is opened. Users' text reaches the page
// only as text nodes and attribute values.
"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const WEAK_FIT = 0.3;
  const MOST_PARAMETERS = 20;
  const FEW_CASES = 3;
  const SOURCES = { winner: "", similar: "in a similar configuration", fit: "fitted", none: "not measured by itself" };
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
  const cases = (count) => `${count} case${count === 1 ? "" : "s"}`;
  const times = (factor) => `${factor.toFixed(factor < 10 ? 2 : factor < 100 ? 1 : 0)}×`;

  const overflowWatcher = new ResizeObserver((entries) => entries.forEach(({ target }) => {
    const box = target.closest(".scroll");
    box.previousElementSibling.hidden = box.scrollWidth <= box.clientWidth + 1;
  }));
  function withScrollSign(box) {
    const frame = element("div", {}, element("p", { class: "note sign", hidden: "" }, "Scroll sideways for more →"));
    box.replaceWith(frame);
    frame.append(box);
    for (const each of [box, box.firstElementChild]) overflowWatcher.observe(each);
    return frame;
  }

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
    const shown = study.series.filter(({ effects }) => effects.length);
    if (!shown.length) return [];
    const effects = shown.flatMap((series) =>
      series.effects.map(([name, factor, source]) => ({ series, name, factor, source })));
    effects.sort((a, b) => (b.factor ?? 0) - (a.factor ?? 0));
    const names = [...new Set(effects.map(({ name }) => name))].slice(0, MOST_PARAMETERS);
    const reach = Math.log(Math.max(1.1, effects[0].factor));
    const bar = ({ series, factor, source }) => element("i", {
      class: `${colourOf(study, series)} ${source === "fit" && series.fit < WEAK_FIT ? "weak" : ""}`,
      style: `width:${(100 * Math.log(Math.max(factor, 1))) / reach}%`,
    });
    const rows = names.map((name) => {
      const own = effects.filter((each) => each.name === name), [{ factor, source }] = own;
      return element("tr", {}, element("th", {}, `${name} `, small(SOURCES[source])), element("td", { class: "number" }, factor ? times(factor) : ""),
        element("td", {}, element("span", { class: "bar" }, ...own.filter((each) => each.factor).map(bar))));
    });
    return [titled("Which parameters matter",
      note("From trials that differ in one thing alone: what each of the winner's rewrites gained, as in its diff, and another parameter's slowest value against its fastest. Without such trials a fit stands in, and a weak fit is pale."),
      legend(study, shown, ({ fit }) => (fit === null ? "as measured" : `the fit predicts ${Math.round(100 * fit)}% of the variance`)),
      element("table", { class: "effects" }, ...rows))];
  }

  // Maps

  const worded = (kind, text) => element("td", { class: kind }, text);

  function lossCell(loss, ...details) {
    if (loss === null) return worded("own", "none");
    if (loss === "failed") return element("td", { class: loss }, "fails", ...details);
    if (loss === "unmeasured") return element("td", { class: loss }, "not measured", ...details);
    const badness = Math.min(1, Math.log2(loss) / 2) ** 0.6; // deepest from 4 times slower
    const style = `background:hsl(${150 - 145 * Math.min(1, 1.5 * badness)} 72% ${90 - 15 * badness}%)`;
    return element("td", { style }, element("b", {}, times(loss)), ...details);
  }

  function tallyCell(tally) {
    if (!tally) return lossCell(null);
    const [mean, worst, worstCase, measured, failed, unmeasured] = tally, total = measured + failed + unmeasured;
    const count = measured < total ? `${measured} of ${cases(total)} timed` : cases(total);
    const details = [small(`${count}${failed ? `, ${failed} failed` : ""}`)];
    if (worst > 1.005) {
      const { address, title } = data.cases[worstCase];
      details.push(small(`worst ${times(worst)}: `, element("a", { href: `#${address}` }, title)));
    }
    const cell = lossCell(mean ?? (unmeasured ? "unmeasured" : "failed"), ...details);
    cell.classList.toggle("few", measured > 0 && measured < FEW_CASES);
    return cell;
  }

  function key(isTallied) {
    const meant = (cell, meaning) => element("li", {}, element("span", { class: cell.className, style: cell.style.cssText }, cell.textContent), meaning);
    const few = Object.assign(lossCell(1), { className: "few" });
    return element("ul", { class: "key" },
      meant(lossCell(1), "as fast as the device's winner"), meant(lossCell(4), "takes four times as long"),
      ...(isTallied ? [meant(few, `rests on fewer than ${FEW_CASES} cases`)] : []),
      meant(lossCell("failed"), "failed there"), meant(lossCell("unmeasured"), "never tried there"),
      meant(lossCell(null), "no such configuration, or no case in common"));
  }

  function map(title, headings, devices, cellsOf) {
    const head = element("tr", {}, ...headings.map((text) => element("th", {}, text)));
    const rows = devices.map((device, row) => element("tr", {}, element("th", {}, nameOf(device)), ...cellsOf(row)));
    const table = element("table", { class: "map" }, element("thead", {}, head), element("tbody", {}, ...rows));
    return titled(title, withScrollSign(element("div", { class: "scroll", tabindex: 0 }, table)));
  }

  function maps(devices, fallbackCells, mapped, transferCell) {
    const defaults = map("What each default loses", ["Device", ...FALLBACKS], devices, fallbackCells);
    if (mapped.length < 2) return [defaults];
    return [defaults, map("What one device's winner costs on another", ["On ↓, winner of →", ...mapped.map(nameOf)], mapped,
      (row) => mapped.map((_, column) => (row === column ? worded("own", "own winner") : transferCell(row, column))))];
  }

  // Controls

  function closeCase() {
    document.querySelector(".study")?.remove();
    document.querySelectorAll(".opened").forEach((row) => row.classList.remove("opened"));
  }

  // Sorting may have parted a case's rows. It opens under the one that was clicked.
  function openCase(clicked) {
    closeCase();
    const study = data.cases.find(({ address }) => `#${address}` === location.hash);
    const own = [...document.querySelectorAll("[data-case]")].filter((row) => `#${row.dataset.case}` === location.hash);
    if (!own.length) return;
    const first = clicked ?? own.find((row) => !row.hidden) ?? own[0];
    let last = first;
    while (own.includes(last.nextElementSibling)) last = last.nextElementSibling;
    first.hidden = false;
    first.closest(".board").querySelector(".unmatched").hidden = true;
    first.closest("details")?.setAttribute("open", "");
    own.forEach((row) => row.classList.add("opened"));
    if (study) last.after(element("tr", { class: "study" }, element("td", { colspan: 6 }, element("div", {}, ...partsOf(study)))));
    first.scrollIntoView();
  }

  function followLink(event) {
    const link = event.target.closest("a[href^='#case-']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault(); // a browser does nothing if the address is that case's already
    if (link.hash !== location.hash) history.pushState(null, "", link.hash);
    openCase(link.closest("[data-case]"));
  }

  function partsOf(study) {
    const { series } = study, devices = series.map(({ device }) => device);
    const which = (number) => element("details", {}, element("summary", {}, "which"), element("code", {}, study.configurations[number]));
    return [
      element("div", { class: "pair" }, ...searchChart(study), ...parametersChart(study)),
      ...maps(devices, (row) => series[row].fallbacks.map((loss, column) => lossCell(loss, which(series[row].offered[column]))), devices,
        (row, column) => lossCell(series[row].transfers[column])),
      key(false),
      note(series.length < study.devices ? `These are ${series.length} of its ${study.devices} devices.` : ""),
      element("a", { href: "#closed" }, "Close"),
    ];
  }

  function enableControls(board) {
    const body = board.querySelector("tbody"), rows = [...body.rows], headings = [...board.querySelectorAll("thead th")];
    board.querySelector("input").addEventListener("input", ({ target }) => {
      closeCase();
      const words = target.value.toLowerCase().split(" ");
      for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
      board.querySelector(".unmatched").hidden = rows.some((row) => !row.hidden);
    });
    const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;
    headings.forEach((heading, column) => {
      const button = element("button", {}, heading.textContent);
      heading.replaceChildren(button);
      button.addEventListener("click", () => {
        closeCase();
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
  document.querySelectorAll(".scroll").forEach(withScrollSign);
  byId("others").append(key(true), ...maps(data.timed, (row) => data.fallbacks[row].map(tallyCell), data.mapped,
    (row, column) => tallyCell(data.transfers[row][column])));
  addEventListener("click", followLink);
  addEventListener("hashchange", () => openCase());
  openCase();
})();
