
function shares(spot, title, permilles) {
  const lines = spot.actions.map((action, at) =>
    element("div", {}, swatch(spot.colours[at]), `${action} ${percent(permilles[at] / 1000)}`),
  );
  return [element("b", {}, title), ...lines];
}

function charted(grid, spot, goOn) {
  const title = `${spot.seat} to act`;
  function lookOf(hand) {
    const [reach, ...played] = (spot.hands[hand] ?? [0]).map((permille) => permille / 1000);
    return reach ? strategyLook(spot.actions, spot.colours, reach, played) : null;
  }
  function detailOf(hand) {
    const [reach, ...permilles] = spot.hands[hand] ?? [0];
    const heading = `${hand}, which gets here ${smallPercent((spot.peak * reach) / 1000)} of the time`;
    return permilles.length ? shares(spot, heading, permilles) : [];
  }
  const onward = spot.later.map(([label, next]) =>
    element("button", { onclick: () => goOn({ label, next, seat: spot.seat }) }, label),
  );
  const side = element(
    "div",
    { className: "side" },
    element("p", { className: "overall" }, ...shares(spot, "The whole range", spot.overall)),
    element("p", { className: "onward" }, onward.length ? "Go on with " : "Any move ends the hand.", ...onward),
    element("p", { className: "heights" }, spot.peak ? heightsText(spot.peak) : "This strategy never leads here, so every hand is shown."),
  );
  const facts = element("p", { className: "facts" }, element("b", {}, title), `. Pot ${spot.pot}. `, ...spot.board.map(card));
  return [facts, ...rangeGrid(grid, title, lookOf, detailOf), side];
}

function beyond({ query, explore }, spot) {
  const command = (text) => element("code", {}, text);
  return element(
    "p",
    { className: "beyond" },
    "This line is played too seldom to have a chart here. To see it, run",
    command(`${query} ${spot}`),
    explore && "or, for every line on any board,",
    explore && command(explore),
  );
}

// A step's `next` is the place of its chart, or else its spot as a shell's argument.
function browse(box, tree, start) {
  function show(path) {
    const { next } = path.at(-1);
    const back = path.map(({ label, seat }, depth) => {
      const onclick = () => follow(path.slice(0, depth + 1));
      return element("button", { onclick, disabled: depth === path.length - 1 }, seat && `${seat}: `, label);
    });
    const goOn = (step) => follow([...path, step]);
    const parts = tree.spots[next] ? charted(tree.grid, tree.spots[next], goOn) : [beyond(tree, next)];
    box.replaceChildren(element("div", { className: "path" }, ...back), ...parts);
  }
  function follow(path) {
    show(path);
    const button = box.querySelector(".onward button") ?? box.querySelector(".path button");
    button.focus({ preventScroll: true });
  }

  show(start);
}

for (const box of document.querySelectorAll(".ranges")) {
  const tree = JSON.parse(box.textContent);
  const start = [{ label: "Start", next: 0 }];
  browse(box, tree, start);
  // Push-or-fold has only the two charts, so both are shown.
  if (tree.spots.length === 2) {
    const [[label, next]] = tree.spots[0].later;
    box.after(element("div", { className: "ranges" }));
    browse(box.nextSibling, tree, [...start, { label, next, seat: tree.spots[0].seat }]);
  }
}
