
const SUITS = { s: "♠", h: "♥", d: "♦", c: "♣" };
const RANGE_COLOUR = "#6b5b95";
const ABSENT = 0.002; // of a hand, or of a range
const byId = (id) => document.getElementById(id);
const placesFor = (number, scale, few) => Math.round(Math.log10(scale)) + (Math.abs(number * scale) < few ? 1 : 0);
const rounded = (number, scale) => number.toLocaleString("en", { maximumFractionDigits: placesFor(number, scale, 100) });
const chips = (amount) => rounded(amount, point.scale);
const button = (onclick, properties, ...children) => element("button", { onclick, ...properties }, ...children);
const faint = (...children) => element("span", { className: "faint" }, ...children);

// ---- The address holds all that is shown.

const address = () => Object.fromEntries(new URLSearchParams(location.search));
const asQuery = (parts) => new URLSearchParams(Object.entries(parts).filter(([, value]) => value || value === 0));

function go(changes, then = show) {
  history.pushState(null, "", `/?${asQuery({ ...address(), ...changes })}`);
  return then();
}

async function ask(path, parts = {}, method = "GET") {
  const response = await fetch(`/api/${path}?${asQuery({ ...address(), ...parts })}`, { method }).catch(() => {
    throw new Error("sdcfr explore is no longer running. Start it again, and reload this page.");
  });
  if (response.ok) return response.json();
  throw new Error(response.status === 400 ? (await response.json()).error : "That failed. The terminal has the cause.");
}

function complain(error) {
  byId("message").replaceChildren(error.message);
}

let point; // the latest answer
let asked = 0; // answers to earlier questions are dropped

async function show() {
  const question = ++asked;
  document.body.ariaBusy = true;
  const answer = await ask("point").catch((error) => error);
  if (question !== asked) return;
  const focused = document.activeElement;
  byId("message").replaceChildren();
  document.querySelector("main").hidden = answer instanceof Error;
  if (answer instanceof Error) {
    byId("message").append(answer.message, " ", element("a", { href: "/" }, "Go to the start."));
  } else {
    point = answer;
    draw();
    if (!focused.isConnected) {
      const next = byId(focused.id) ?? byId("turn").querySelector("button") ?? byId("line").lastChild;
      next.focus({ preventScroll: true });
    }
  }
  document.body.ariaBusy = false;
}

function draw() {
  const { solution, streets } = point;
  byId("title").textContent = point.title;
  document.title = `${[point.cards.join(""), ...point.line.map(({ label }) => label)].join(" ").trim() || point.title} - sdcfr`;
  byId("source").textContent = point.searched
    ? `${point.policy}. This round was solved with the real chips and bets.`
    : solution
    ? `Solved from the ${streets[solution.round].name}, ${solution.percent === null ? "down to the value networks" : `to ${solution.percent.toFixed(2)}% of the pot`}. ${solution.menu}`
    : point.policy;
  byId("line").replaceChildren(...line());
  byId("tools").hidden = byId("ranges").hidden = !point.ranges;
  if (point.over) {
    byId("turn").replaceChildren(heading("The hand is over", "Choose an earlier move above to go back."));
  } else if (!point.ranges) {
    pick(streets.findIndex(({ start, size }) => start + size > point.cards.length));
  } else {
    const view = ["ev", "equity"].includes(address().view) ? address().view : "strategy";
    document.querySelector(`#views [value=${view}]`).checked = true;
    byId("turn").replaceChildren(heading(`${point.seats[point.acting]} to act`, "Choose a move to go on."), ...moves());
    byId("ranges").replaceChildren(...point.ranges.map(([seat, tables]) => range(seat, tables, view)));
    drawSolving();
  }
}

// ---- The hand so far, and what comes next.

function card(name) {
  return element("span", { className: `card ${name[1]}` }, name[0], SUITS[name[1]]);
}

function heading(title, hint) {
  return element("div", {}, element("h2", {}, title), faint(`Pot ${chips(point.pot)}. ${hint}`));
}

const movesUpTo = (count) => point.line.slice(0, count).map(({ word }) => word);

function line() {
  const parts = [button(() => go({ moves: "" }), {}, "Start ", ...point.firstBoard.map(card))];
  point.streets.slice(0, point.round + 1).forEach(({ name, start, size }, round) => {
    const cards = point.cards.slice(start, start + size);
    const properties = { className: "street", title: `Change the ${name}`, ariaLabel: `Change the ${name}, ${cards.join(" ")}` };
    if (size && cards.length === size) parts.push(button(() => pick(round), properties, ...cards.map(card)));
    point.line.forEach((move, at) => {
      const back = () => go({ moves: movesUpTo(at).join(" ") });
      if (move.round === round) parts.push(button(back, { title: "Go back to this decision" }, faint(point.seats[move.seat], " "), move.label));
    });
  });
  return parts;
}

function moves() {
  const [[, [, , ...shares]]] = new Map(point.ranges).get(point.acting).all;
  return point.moves.map(({ label, word, colour }, at) => {
    const onward = () => go({ moves: [...movesUpTo(), word].join(" ") });
    const made = button(onward, { className: "move" }, element("b", {}, label), element("span", {}, percent(shares[at])));
    made.style.borderLeftColor = colour;
    return made;
  });
}

function pick(round) {
  const { name, start, size } = point.streets[round];
  const earlier = point.cards.slice(0, start);
  const free = point.deck.filter((one) => !earlier.includes(one));
  const chosen = new Set();
  function choose(one) {
    if (!chosen.delete(one)) chosen.add(one);
    byId(`card-${one}`).ariaPressed = chosen.has(one);
    if (chosen.size < size) return;
    const later = point.cards.slice(start + size);
    go({ board: [...earlier, ...chosen, ...(later.some((other) => chosen.has(other)) ? [] : later)].join("") });
  }
  function random() {
    while (chosen.size < size) {
      const left = free.filter((one) => !chosen.has(one));
      choose(left[Math.floor(Math.random() * left.length)]);
    }
  }
  const rows = Object.keys(SUITS).map((suit) => {
    const options = point.deck.filter((one) => one[1] === suit).map((one) => {
      const properties = { id: `card-${one}`, ariaLabel: one, ariaPressed: false, disabled: !free.includes(one) };
      return button(() => choose(one), properties, card(one));
    });
    return element("div", {}, ...options);
  });
  byId("turn").replaceChildren(
    heading(`Choose the ${name}`, size > 1 ? `Pick ${size} cards.` : "Pick a card."),
    button(random, {}, "Deal at random"),
    ...(point.ranges ? [button(show, {}, "Keep it")] : []),
    element("div", { className: "picker" }, ...rows),
  );
  if (point.ranges) byId("turn").querySelector("button").focus();
}

// ---- One seat's range. A row of `tables` has combinations, a share of the range, and the moves' shares.

const asMaps = (tables) => Object.fromEntries(["hands", "holdings", "kinds", "draws"].map((name) => [name, new Map(tables[name])]));

function range(seat, tables, view) {
  const acts = seat === point.acting;
  const panel = element("section", { className: acts ? "range acting" : "range" });
  const copying = copier(seat, acts);
  const fill = (values, status) => {
    const held = panel.querySelector(".cell:focus")?.dataset.hand;
    const notes = [status, point.strays.includes(seat) && "This strategy never leads here, so it keeps the last range that it had."];
    panel.replaceChildren(
      rangeHeading(seat, acts, tables, values),
      ...charts(seat, acts, tables, values),
      element("p", { className: "faint" }, notes.filter(Boolean).join(" ")),
      copying,
    );
    if (held) panel.querySelector(`[data-hand="${held}"]`).focus();
  };
  if (view === "strategy") {
    const full = tables.peak < 0.995 ? `, and a full cell is ${Number((100 * tables.peak).toPrecision(2))}%` : "";
    fill(null, `${acts ? "Colours are the moves above. " : ""}Height is how much of a hand gets here${full}.`);
    return panel;
  }
  const name = view === "ev" ? "EV" : "Equity";
  fill(null, `Working out the ${view === "ev" ? name : view}…`);
  panel.ariaBusy = true;
  ask("values", { seat }).then((found) => {
    const inexact = found.all[0][1][1] === null ? "estimated" : "sampled, with 95% intervals";
    const how = `${view === "ev" ? "Chips from here on" : "The share of the pot at a showdown"}, ${found.exact ? "exact" : inexact}.`;
    const text = view === "ev" ? chips : percent;
    fill({ ...asMaps(found), all: found.all[0][1], name, text }, [how, "Darker is higher.", ...found.notes].join(" "));
    if (acts && view === "ev" && panel.isConnected) {
      document.querySelectorAll(".move span").forEach((share, at) => share.append(`, EV ${figure(found.all[0][1][2 + at], chips)}`));
    }
  }, (error) => fill(null, error.message)).finally(() => (panel.ariaBusy = false));
  return panel;
}

const figure = (value, text) => (value === null ? "?" : text(value));
const withInterval = ([value, ci95], text) => figure(value, text) + (ci95 === 0 || value === null ? "" : ` ± ${figure(ci95, text)}`);

function rangeHeading(seat, acts, tables, values) {
  let name = element("h2", {}, point.seats[seat], acts && ", to act");
  if (!acts && point.live.length > 2) {
    const options = point.live.filter((one) => one !== point.acting).map((one) => element("option", { value: one, selected: one === seat }, point.seats[one]));
    name = element("select", { id: "other", ariaLabel: "Whose range to show", onchange: () => go({ other: name.value }) }, ...options);
  }
  const facts = `${rounded(tables.peak * tables.all[0][1][0], 1)} combinations, stack ${chips(point.behind[seat])}`;
  const total = values && element("b", { className: "total" }, `${values.name} ${withInterval(values.all, values.text)}`);
  return element("div", { className: "heading" }, name, faint(facts), total);
}

function charts(seat, acts, tables, values) {
  const rows = asMaps(tables);
  const [labels, colours] = acts ? ["label", "colour"].map((key) => point.moves.map((move) => move[key])) : [[], []];
  const reachOf = (hand) => (rows.hands.get(hand)?.[0] ?? 0) / (tables.possible[hand] ?? 1);
  const present = point.grid.flat().filter((hand) => reachOf(hand) >= ABSENT);
  const ordered = present.map((hand) => values?.hands.get(hand)[0]).sort((first, second) => first - second);

  function lookOf(hand) {
    if (!present.includes(hand)) return null;
    if (values) {
      const [value] = values.hands.get(hand);
      const lightness = 94 - (62 * ordered.indexOf(value)) / Math.max(1, ordered.length - 1); // by rank, as a few hands dwarf the rest
      const short = figure(value, values.name === "EV" ? (one) => one.toFixed(placesFor(one, point.scale, 10)) : (one) => `${Math.round(100 * one)}%`);
      return { height: 1, background: `hsl(255 42% ${lightness}%)`, isLight: lightness > 62, figure: short, said: `${values.name} ${short}` };
    }
    if (acts) return strategyLook(labels, colours, reachOf(hand), rows.hands.get(hand).slice(2));
    return { height: reachOf(hand), background: RANGE_COLOUR, said: `${percent(tables.peak * reachOf(hand))} of it gets here` };
  }

  const detail = element("div", { className: "detail" });
  function showHand(hand) {
    const byMove = values?.name === "EV";
    const heads = ["Weight", ...(values ? [values.name] : []), ...labels.map((label, at) => element("span", {}, swatch(colours[at]), label))];
    const body = (tables.members[hand] ?? []).map((holding) => {
      const [weight, , ...shares] = rows.holdings.get(holding);
      const value = values?.holdings.get(holding);
      const played = shares.map((share, at) => percent(share) + (byMove ? ` (${figure(value[2 + at], chips)})` : ""));
      return row(holding.match(/../g).map(card), [percent(tables.peak * weight), ...(values ? [withInterval(value, values.text)] : []), ...played]);
    });
    const title = hand + (byMove && acts ? ", with each move's EV in brackets" : "");
    detail.replaceChildren(...(body.length ? [table(title, body, element("thead", {}, row([], heads)))] : []));
    const box = chart.querySelector(`[data-hand="${hand}"]`).getBoundingClientRect();
    const fitsBelow = box.bottom + detail.offsetHeight < innerHeight || box.top < detail.offsetHeight;
    detail.style.left = `${scrollX + Math.max(0, Math.min(box.right + 4, document.documentElement.clientWidth - detail.offsetWidth - 8))}px`;
    detail.style.top = `${scrollY + (fitsBelow ? box.bottom + 4 : box.top - detail.offsetHeight - 4)}px`;
  }
  const chart = rangeGrid(point.grid, `The range of ${point.seats[seat]}`, lookOf, showHand);
  // On a phone it sits in the page, which would jump under a finger if it went away.
  chart.onmouseleave = () => getComputedStyle(detail).position === "absolute" && detail.replaceChildren();
  chart.addEventListener("focusout", chart.onmouseleave);

  function totals(title, name) {
    const body = [...rows[name]].filter(([, [, share]]) => share >= ABSENT / 4).map(([kind, [, share, ...shares]]) => {
      const bar = element("div", { className: "bar", role: "img" });
      const look = strategyLook(labels, colours, 1, shares);
      bar.style.background = look.background;
      bar.title = bar.ariaLabel = look.said;
      return row([kind], [percent(share), ...(values ? [figure(values[name].get(kind)[0], values.text)] : acts ? [bar] : [])]);
    });
    return body.length > 0 && table(`${title}: share${values ? `, ${values.name}` : acts ? ", moves" : ""}`, body);
  }
  return [chart, detail, element("div", { className: "side" }, totals("Hands", "kinds"), totals("Draws", "draws"))];
}

const row = (head, cells) => element("tr", {}, element("th", { scope: "row" }, ...head), ...cells.map((one) => element("td", {}, one)));
const table = (title, rows, head) => element("table", {}, element("caption", {}, title), head, element("tbody", {}, ...rows));

function copier(seat, acts) {
  const box = element("textarea", { readOnly: true, hidden: true, rows: 3, ariaLabel: "The range as text" });
  const said = element("span", { className: "faint", role: "status" });
  async function copy(move) {
    box.value = (await ask("range", { seat, move })).text;
    box.hidden = false;
    box.select();
    await navigator.clipboard.writeText(box.value);
    said.textContent = box.value ? "Copied." : "No hand does that.";
  }
  const choices = [["Whole range"], ...(acts ? point.moves.map(({ label }, at) => [label, at]) : [])];
  const buttons = choices.map(([label, move]) => button(() => copy(move).catch(complain), { ariaLabel: `Copy: ${label}` }, label));
  return element("div", { className: "copy" }, "Copy as text:", ...buttons, said, box);
}

// ---- Solving.

let status = { state: "idle" };

function drawSolving() {
  const box = byId("solving");
  if (status.state === "running") {
    if (!box.querySelector("progress")) {
      const hadFocus = box.contains(document.activeElement);
      const cancel = button(() => ask("solve", {}, "DELETE").catch(complain), { id: "solve" }, "Cancel");
      box.replaceChildren(faint(), element("progress", { ariaLabel: "Solving" }), cancel);
      if (hadFocus) cancel.focus();
    }
    box.querySelector("span").textContent = status.task;
    box.querySelector("progress").value = status.done;
    return;
  }
  const { solution, hasSolution, canSolve, round, streets } = point;
  const parts = [];
  if (address().solved && canSolve && !hasSolution) parts.push(faint("No solution is in memory here."));
  if (hasSolution) parts.push(button(() => go({ solved: solution ? "" : 1 }), { id: "switch" }, solution ? "Show the player" : "Show the solution"));
  if (solution?.round !== round) {
    if (!canSolve) parts.push(faint("Solving needs a board and two players."));
    const title = `From the start of the ${streets[round].name}, between the ranges that get there`;
    parts.push(button(() => watch(ask("solve", {}, "POST")), { id: "solve", disabled: !canSolve, title }, "Solve from here"));
  }
  box.replaceChildren(...parts);
}

async function watch(first) {
  try {
    status = await first;
    while (status.state === "running") {
      drawSolving();
      await new Promise((resolve) => setTimeout(resolve, 150));
      status = await ask("solve");
    }
    await (status.state === "solved" ? go({ solved: 1 }) : show());
    if (status.error) complain(new Error(status.error));
  } catch (error) {
    status = { state: "idle" };
    complain(error);
  }
}

byId("views").onchange = ({ target }) => {
  const isCurrent = document.body.ariaBusy !== "true"; // then the point need not be asked for again
  go({ view: target.value === "strategy" ? "" : target.value }, isCurrent ? draw : show);
};
onpopstate = show;
show().then(() => ask("solve")).then((found) => found.state === "running" && watch(found), complain);
