"""How fast `explore` answers a click in Chromium, and how `review` grows with the hands."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from random import Random

import psutil
from playwright.sync_api import Page, sync_playwright

_SDCFR = [sys.executable, "-m", "sdcfr"]
# From the click until the frame after the page has drawn its answer.
_TIMED_CLICK = """async (button) => {
  const started = performance.now();
  button.click();
  do await new Promise(requestAnimationFrame); while (document.querySelector("[aria-busy=true]"));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - started;
}"""


def clicks(player: str, hands: int) -> None:
    command = [*_SDCFR, "explore", player, "--port=0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server, sync_playwright() as driver:
        assert server.stdout
        try:
            url = json.loads(server.stdout.readline())["url"]
            page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            taken, rng = defaultdict[str, list[float]](list), Random(0)
            for hand in range(hands):
                page.goto(url)
                _play(page, rng, taken, with_values=hand % 5 == 4)
        finally:
            server.terminate()
    for kind, times in taken.items():
        middle, most = statistics.median(times), max(times)
        print(f"{kind}: {len(times)} clicks, median {middle:.0f} ms, most {most:.0f} ms")


def _play(page: Page, rng: Random, taken: dict[str, list[float]], with_values: bool) -> None:
    while "over" not in (heading := page.locator("#turn h2").inner_text()):
        if heading.startswith("Choose"):
            taken["a card"].append(page.get_by_text("Deal at random").evaluate(_TIMED_CLICK))
            continue
        for view in ("EV", "Equity", "Strategy") * with_values:
            taken[view].append(page.get_by_label(view, exact=True).evaluate(_TIMED_CLICK))
        moves = page.locator(".move")
        shares = [float(text.split()[-1].rstrip("%")) for text in moves.all_inner_texts()]
        (chosen,) = rng.choices(range(len(shares)), shares)
        taken["a move"].append(moves.nth(chosen).evaluate(_TIMED_CLICK))


def review(player: str, folder: Path, hero: str, counts: list[int]) -> None:
    files = sorted(folder.rglob("*.phh"))
    Random(0).shuffle(files)
    for count in counts:
        names = [str(file.relative_to(folder)) for file in files[:count]]
        command = [*_SDCFR, "review", player, *names, f"--hero={hero}", "--json"]
        started, peak = time.monotonic(), 0
        with psutil.Popen(command, stdout=subprocess.PIPE, cwd=folder) as process:
            while True:
                peak = max(peak, process.memory_info().rss)
                try:
                    result = json.loads(process.communicate(timeout=0.2)[0])
                    break
                except subprocess.TimeoutExpired:
                    continue
        print(
            f"{result['hands']:,} hands, {len(result['decisions']):,} decisions,"
            f" {len(result['skipped'])} skipped: {time.monotonic() - started:.0f} s,"
            f" {peak / 2**20:.0f} MiB; {result['totals']}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", help="with an absolute path")
    parser.add_argument("--review", type=Path, help="a folder of PHH files, in place of explore")
    parser.add_argument("--hero", default="Pluribus")
    parser.add_argument("--hands", type=int, nargs="+", default=[20])
    options = parser.parse_args()
    if options.review:
        review(options.player, options.review, options.hero, options.hands)
    else:
        clicks(options.player, options.hands[0])
