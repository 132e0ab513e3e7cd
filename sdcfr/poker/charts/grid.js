"use strict";

// Text goes in as text nodes, never as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const percent = (share) => `${(100 * share).toFixed(1)}%`;

function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}

// The colours side by side, each as wide as its share.
function stripes(colours, shares) {
  let edge = 0;
  const stops = shares.map((share, at) => `${colours[at]} ${edge}% ${(edge += 100 * share)}%`);
  return `linear-gradient(to right, ${stops})`;
}

// A look has the `height` and `background` of a cell's fill, and may have a `figure` to print.
function cell(hand, look) {
  const made = element("div", { className: "cell", role: "gridcell", tabIndex: -1 });
  made.dataset.hand = hand;
  made.ariaLabel = `${hand}, ${look?.said ?? "not in the range"}`;
  if (look) {
    const fill = element("i", {});
    Object.assign(fill.style, { height: percent(look.height), background: look.background });
    made.append(fill);
    made.classList.add(look.isLight ? "light" : look.height > 0.62 ? "held" : "rare");
  }
  made.append(element("b", {}, hand, look?.figure && element("small", {}, look.figure)));
  return made;
}

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// One stop for the Tab key, within which the arrow keys move.
function rangeGrid(grid, title, lookOf, showHand) {
  const rows = grid.map((hands) => hands.map((hand) => cell(hand, lookOf(hand))));
  rows.forEach((cells, down) =>
    cells.forEach((one, across) => {
      one.onmouseenter = () => showHand(one.dataset.hand);
      one.onfocus = () => {
        for (const other of rows.flat()) other.tabIndex = other === one ? 0 : -1;
        showHand(one.dataset.hand);
      };
      one.onkeydown = (event) => {
        const step = !event.altKey && !event.metaKey && ARROWS[event.key];
        if (!step) return;
        event.preventDefault();
        rows[down + step[0]]?.[across + step[1]]?.focus();
      };
    }),
  );
  rows[0][0].tabIndex = 0;
  const lines = rows.map((cells) => element("div", { role: "row" }, ...cells));
  const chart = element("div", { className: "chart", role: "grid", ariaLabel: title }, ...lines);
  chart.style.gridTemplateColumns = `repeat(${grid[0].length}, minmax(0, 4.5em))`;
  return chart;
}

function strategyLook(labels, colours, reach, shares) {
  const said = shares.map((share, at) => `${labels[at]} ${percent(share)}`).join(", ");
  return { height: reach, background: stripes(colours, shares), said };
}
