"use strict";

// Text goes in as text nodes, never as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const percent = (share) => `${(100 * share).toFixed(1)}%`;

const SUITS = { s: "♠", h: "♥", d: "♦", c: "♣" };
const card = (name) => element("span", { className: `card ${name[1]}` }, name[0], SUITS[name[1]]);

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

// A look has the `height` and `background` of a cell's fill, and may have `figures` to print.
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
  made.append(element("b", {}, hand, ...(look?.figures ?? []).map((text) => element("small", {}, text))));
  return made;
}

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// The rows' elements become one stop for the Tab key, within which the arrow keys move.
function moveByArrows(rows) {
  function stopAt(chosen) {
    for (const one of rows.flat()) one.tabIndex = one === chosen ? 0 : -1;
  }
  rows.forEach((elements, down) =>
    elements.forEach((one, across) => {
      one.addEventListener("focus", () => stopAt(one));
      one.onkeydown = (event) => {
        const step = !event.altKey && !event.metaKey && ARROWS[event.key];
        if (!step) return;
        event.preventDefault();
        const after = (steps) => rows[down + steps * step[0]]?.[across + steps * step[1]];
        let steps = 1;
        while (after(steps)?.disabled) steps++;
        after(steps)?.focus();
      };
    }),
  );
  stopAt(rows.flat().find((one) => !one.disabled));
}

// Below the cell if it fits, or else where there is more room, and always within the window.
function placeBeside(detail, cell) {
  Object.assign(detail.style, { left: 0, top: 0, maxHeight: "" }); // first, or a phone's page widens to fit it
  const box = cell.getBoundingClientRect();
  const [above, below] = [box.top - 8, innerHeight - box.bottom - 8];
  const isBelow = detail.offsetHeight < below || above < below;
  detail.style.maxHeight = `${isBelow ? below : above}px`;
  const left = Math.min(box.right + 4, document.documentElement.clientWidth - detail.offsetWidth - 4);
  detail.style.left = `${scrollX + Math.max(0, left)}px`;
  detail.style.top = `${scrollY + (isBelow ? box.bottom + 4 : box.top - detail.offsetHeight - 4)}px`;
}

// The chart, and the box that shows `detailOf` the hand that is pointed at, tapped or reached by keys.
function rangeGrid(grid, title, lookOf, detailOf) {
  const rows = grid.map((hands) => hands.map((hand) => cell(hand, lookOf(hand))));
  const close = () => detail.replaceChildren();
  const detail = element("div", { className: "detail", onclick: close, onmousedown: (event) => event.preventDefault() });
  for (const one of rows.flat()) {
    one.onmouseenter = one.onfocus = one.onclick = () => {
      detail.replaceChildren(...detailOf(one.dataset.hand));
      placeBeside(detail, one);
    };
  }
  moveByArrows(rows);
  const lines = rows.map((cells) => element("div", { role: "row" }, ...cells));
  const chart = element("div", { className: "chart", role: "grid", ariaLabel: title }, ...lines);
  // If a finger on the box closed it this early, its tap would press what lies beneath.
  chart.onmouseleave = ({ relatedTarget }) => detail.contains(relatedTarget) || close();
  chart.addEventListener("focusout", close);
  chart.style.gridTemplateColumns = `repeat(${grid[0].length}, minmax(0, 4.5em))`;
  return [chart, detail];
}

const smallPercent = (share) => `${(100 * share).toLocaleString("en", { maximumSignificantDigits: 2 })}%`;
const heightsText = (peak) => `Height is how much of a hand gets here${peak < 0.995 ? `, and a full cell is ${smallPercent(peak)}` : ""}.`;

function strategyLook(labels, colours, reach, shares) {
  const said = shares.map((share, at) => `${labels[at]} ${percent(share)}`).join(", ");
  return { height: reach, background: stripes(colours, shares), said };
}
