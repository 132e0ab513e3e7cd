const SUITS = { s: "♠", h: "♥", d: "♦", c: "♣" };
const RARE = 0.002; // of all hands: the moves after such a line say little
const [mean, ...boards] = spot.rows;
const find = (selector) => document.querySelector(selector);
const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;
const evDigits = Math.max(0, 3 - Math.floor(Math.log10(spot.pot)));
const chips = (amount) => (+amount.toFixed(evDigits) || 0).toFixed(evDigits);
const decisionOf = (row) => row.decisions[find("select").selectedIndex];
let sorted = { by: "Board", sign: 1, key: (row) => -boards.indexOf(row) };

const COLUMNS = [
  { name: "OOP EV", key: (row) => row.ev[0], text: chips },
  { name: "IP EV", key: (row) => row.ev[1], text: chips, wide: true },
  { name: "OOP equity", key: (row) => row.equity[0], text: (share) => percent(share, 1) },
  { name: "Weight", key: (row) => row.weight, text: (share) => percent(share, 2), wide: true },
];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function sortButton(name, key, ...before) {
  const onclick = () => {
    sorted = { by: name, key, sign: sorted.by === name ? -sorted.sign : 1 };
    draw();
    find("[aria-pressed=true]").focus();
  };
  return element("button", { onclick, ariaPressed: sorted.by === name }, ...before, name);
}

function cards(board) {
  if (board === mean.board) return ["Mean"];
  const card = ([rank, suit]) => element("span", { className: suit }, rank + SUITS[suit]);
  return board.match(/../g).map(card);
}

function bar({ moves, reach }, colours) {
  if (!reach) return "never reached";
  const parts = Object.entries(moves).map(([move, share], place) => {
    const style = `width: ${percent(share, 2)}; background: ${colours[place]}`;
    const title = `${move}: ${percent(share, 1)}`;
    return element("span", { style, title }, share < 0.12 ? "" : Math.round(100 * share));
  });
  return element("div", { className: reach < RARE ? "bar rare" : "bar" }, ...parts);
}

function draw() {
  const { colours } = spot.decisions[find("select").selectedIndex];
  const cell = (tag, column, content) => element(tag, { className: column.wide ? "wide" : "" }, content);
  find("#legend").replaceChildren(
    ...Object.keys(decisionOf(mean).moves).map((move, place) => {
      const swatch = element("i", { style: `background: ${colours[place]}` });
      return sortButton(move, (row) => decisionOf(row).moves[move] ?? 0, swatch);
    }),
  );
  find("thead tr").replaceChildren(
    element("th", {}, sortButton("Board", (row) => -boards.indexOf(row))),
    element("th", {}, "Moves, %"),
    ...COLUMNS.map((column) => cell("th", column, sortButton(column.name, column.key))),
  );
  const rows = [...boards].sort((one, other) => sorted.sign * (sorted.key(other) - sorted.key(one)));
  find("tbody").replaceChildren(
    ...[mean, ...rows].map((row) =>
      element(
        "tr",
        {},
        element("td", {}, ...cards(row.board)),
        element("td", {}, bar(decisionOf(row), colours)),
        ...COLUMNS.map((column) => cell("td", column, column.text(column.key(row)))),
      ),
    ),
  );
}

const worst = Math.max(...boards.map((row) => row.percent_of_pot));
find("h1").textContent = `${boards.length.toLocaleString("en")} board${boards.length > 1 ? "s" : ""}`;
find("#about").textContent = [
  `The pot is ${spot.pot}, and the stack ${spot.stack}.`,
  spot.locks ? "Some moves are locked." : "",
  spot.isIcm ? "EVs are ICM equity, counted in chips." : "",
  mean.percent_of_pot === null
    ? "The solves stop at value networks, so EVs are their estimates."
    : `Each is solved to ${worst.toPrecision(2)}% of the pot or better.`,
  "Choose a move or a column to sort by it. A pale bar follows a line that is hardly ever taken.",
].join(" ");
find("#oop").textContent = `OOP: ${spot.oop}`;
find("#ip").textContent = `IP: ${spot.ip}`;
find("select").append(...spot.decisions.map(({ name }) => new Option(name.replace(/^\w+/, (seat) => seat.toUpperCase()))));
find("select").onchange = draw;
draw();
