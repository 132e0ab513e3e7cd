"use strict";

// Text goes in as text nodes, never as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const percent = (permille) => `${(permille / 10).toFixed(1)}%`;

function shares(spot, title, permilles) {
  const lines = spot.actions.map((action, index) => {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = spot.colours[index];
    return element("div", {}, swatch, `${action} ${percent(permilles[index])}`);
  });
  return [element("b", {}, title), ...lines];
}

// A cell's width is shared by the actions, and its height is how often the hand gets here.
function cell(spot, hand, detail) {
  const made = element("div", { className: "cell", tabIndex: 0 });
  const [reach, ...permilles] = spot.hands[hand] ?? [0];
  if (reach) {
    let edge = 0;
    const stops = permilles.map(
      (share, index) => `${spot.colours[index]} ${edge / 10}% ${(edge += share) / 10}%`,
    );
    const bar = element("i", {});
    bar.style.cssText = `height:${reach / 10}%;background:linear-gradient(to right,${stops})`;
    made.append(bar);
    made.classList.toggle("held", reach > 400);
  }
  made.append(element("b", {}, hand));
  made.onmouseenter = made.onfocus = () => {
    const title = `${hand}, which gets here ${percent(reach)} of the time`;
    detail.replaceChildren(...(permilles.length ? shares(spot, title, permilles) : []));
  };
  return made;
}

function browse(box, { grid, spots }, start) {
  function show(path) {
    const spot = spots[path.at(-1).index];
    const back = path.map(({ label }, depth) => {
      const onclick = () => show(path.slice(0, depth + 1));
      return element("button", { onclick, disabled: depth === path.length - 1 }, label);
    });
    const onward = spot.later.map(([label, index]) => {
      const onclick = () => show([...path, { label, index }]);
      const title = index === null ? "Beyond this report: ask sdcfr query" : "";
      return element("button", { onclick, title, disabled: index === null }, label);
    });
    const detail = element("p", { className: "detail" });
    const cells = grid.flat().map((hand) => cell(spot, hand, detail));
    const chart = element("div", { className: "chart" }, ...cells);
    chart.style.gridTemplateColumns = `repeat(${grid[0].length}, 1fr)`;
    const title = `Seat ${spot.seat} to act${spot.spot ? `: ${spot.spot}` : ""}`;
    const side = element(
      "div",
      { className: "side" },
      element("p", { className: "overall" }, ...shares(spot, title, spot.overall)),
      element("p", { className: "onward" }, onward.length ? "Go on with " : "", ...onward),
      detail,
    );
    box.replaceChildren(element("div", { className: "path" }, ...back), chart, side);
  }

  show(start);
}

for (const box of document.querySelectorAll(".ranges")) {
  const tree = JSON.parse(box.textContent);
  const start = [{ label: "start", index: 0 }];
  browse(box, tree, start);
  // Push-or-fold has only the two charts, so both are shown.
  if (tree.spots.length === 2) {
    const [[label, index]] = tree.spots[0].later;
    box.after(element("div", { className: "ranges" }));
    browse(box.nextSibling, tree, [...start, { label, index }]);
  }
}
