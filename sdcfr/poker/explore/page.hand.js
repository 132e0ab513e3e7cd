
// The hand so far, and what comes next: a move, or cards.

function heading(title, hint) {
  return element("div", {}, element("h2", {}, title), faint(`Pot ${chips(point.pot)}. ${hint}`));
}

const movesUpTo = (count) => point.line.slice(0, count).map(({ word }) => word);
const movesBefore = (round) => movesUpTo(point.line.filter((move) => move.round < round).length).join(" ");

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

function moves(view) {
  const [[, [, , ...shares]]] = new Map(point.ranges).get(point.acting).all;
  return point.moves.map(({ label, word, colour }, at) => {
    const onward = () => go({ moves: [...movesUpTo(), word].join(" ") });
    const made = button(onward, { className: "move" }, element("b", {}, label), element("span", {}, percent(shares[at])), view === "ev" && element("small", {}, "EV …"));
    made.style.borderLeftColor = colour;
    return made;
  });
}

function pick(round) {
  const { name, start, size } = point.streets[round];
  const earlier = point.cards.slice(0, start);
  const free = point.deck.filter((one) => ![...point.cannotCome, ...earlier].includes(one));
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
    return point.deck.filter((one) => one[1] === suit).map((one) => {
      const properties = { id: `card-${one}`, ariaLabel: one, ariaPressed: false, disabled: !free.includes(one) };
      return button(() => choose(one), properties, card(one));
    });
  });
  moveByArrows(rows);
  endCards();
  byId("turn").replaceChildren(
    heading(`Choose the ${name}`, size > 1 ? `Pick ${size} cards.` : "Pick a card."),
    button(random, {}, "Deal at random"),
    ...(point.comparable.includes(round) ? [offerCards(round, choose)] : []),
    ...(point.ranges ? [button(show, {}, "Keep it")] : []),
    element("div", { className: "picker" }, ...rows.map((suit) => element("div", {}, ...suit))),
  );
  if (point.ranges) byId("turn").querySelector("button").focus();
}
