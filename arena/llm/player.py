"""The model as a `Policy`. It is shown the rules, its own scene, and the legal actions."""

import base64
import re
import threading
from collections.abc import Mapping, Sequence

import numpy as np

from arena.episodes import Reader
from arena.llm.servers import Message, Servers
from arena.llm.settings import ModelSettings
from cfr.parallel import concurrently
from cfr.policies.policy import EpisodePlayer
from games.adapters.episode import scenes_by_key
from games.adapters.flat import Flat
from games.adapters.stepwise import Stepwise
from games.capabilities import Chronicled, Scene, rules_text, scene_at
from games.common.errors import UsageError
from games.episode import Episode
from games.game import Doubles, Game, InfosetTree, Keys, Report, unreported
from games.keys import group_keys

MAX_REQUESTS = 200_000
_SAMPLES = 20
_SHOWN_FORMS = 12
_FILLERS = ("the", "i", "corner", "fighter", "wins", "action", "chip", "chips")
_BOX = re.compile(r"\\?boxed\s*\{", re.IGNORECASE)
_MARKUP = re.compile(r"\\(text\w*|math\w+)\s*|[{}$*`\"']", re.IGNORECASE)
_SPELLED = {r"\\\\": ";", r"\\(to|rightarrow)\b": "-", r"\\[,;:! ]|~": " ", r"\\_": "_"}
_SYNONYMS = {"call": "check", "raise": "bet", "bet": "raise"}  # where only the other is on offer


class LanguageModel(Reader):
    def __init__(self, game: Game, settings: ModelSettings, report: Report = unreported) -> None:
        super().__init__(game, f"llm:{settings.model}")
        self._servers, self._report = Servers(settings, lambda text: report(text, 0)), report
        self._counting = threading.Lock()
        self.concurrency = self._servers.concurrency
        self.usual_hands = 10 if isinstance(game, Chronicled) else 100  # such an episode is long
        once = settings.temperature == 0 or game.holds_out  # each case is asked once, as a test
        self._samples = settings.samples or (1 if once else _SAMPLES)

    def at_keys(self, keys: Keys) -> Doubles:
        """The frequencies of its sampled answers."""
        groups = group_keys(keys)
        requests = self._samples * int((self.game.legal(groups.keys).sum(axis=1) > 1).sum())
        plan = f"{requests:,} requests: {self._samples:,} for each decision with a choice"
        if requests > MAX_REQUESTS:
            raise UsageError(f"this would take {plan}. The limit is {MAX_REQUESTS:,}: play a match")
        scenes = self._scenes(groups.keys)
        self._report(f"Sending {plan}.", 0)
        repeated = [scene for scene in scenes for _ in range(self._samples)]
        chosen = self._choose(repeated, self._report)
        return chosen.reshape(len(scenes), self._samples, -1).mean(axis=1)[groups.of_row]

    def at_last(self, infosets: InfosetTree) -> Doubles:
        return self.at_keys(infosets.keys[-1:])[0]  # the earlier decisions would cost requests

    def begin_episodes(self, count: int, rng: np.random.Generator) -> EpisodePlayer:
        return lambda _episodes, keys: self._choose(self._scenes(keys), unreported)

    def move(self, episode: Episode, conversation: list[Message]) -> None:
        scene = episode.scene()
        answer = self._ask(scene, conversation)
        action = None if answer is None else chosen_action(answer, scene.options)
        valid = episode.dictate(answer) if answer and action is None else None
        if valid is None:
            episode.take(scene.default if action is None else action)
        self._count(action is not None or bool(valid))

    def _scenes(self, keys: Keys) -> list[Scene]:
        if isinstance(self.game, Stepwise):
            raise UsageError("in a game this large, a language model can only `match` and `play`")
        if isinstance(self.game, Flat):
            return [scenes_by_key(self.game)[key.tobytes()] for key in keys]
        return [scene_at(self.game, key[None]) for key in keys]

    def _choose(self, scenes: Sequence[Scene], report: Report) -> Doubles:
        def choose(scene: Scene) -> int:
            if len(scene.options) == 1:
                return min(scene.options)
            action = chosen_action(self._ask(scene, []) or "", scene.options)
            self._count(action is not None)
            return scene.default if action is None else action

        actions = list(concurrently("asking the model", choose, scenes, self.concurrency, report))
        return np.eye(self.game.actions)[actions]

    def _ask(self, scene: Scene, conversation: list[Message]) -> str | None:
        if not conversation:
            conversation.append({"role": "system", "content": rules_text(self.game)})
        legal = "; ".join(scene.options.values())
        text = f"{scene.situation}\nLegal actions: {legal}\n{_question(scene)}"
        parts = [*map(_image_part, scene.images), {"type": "text", "text": text}]
        conversation.append({"role": "user", "content": parts if scene.images else text})
        reply = self._servers.reply(conversation)
        conversation.append({"role": "assistant", "content": reply})
        return last_box(reply)

    def _count(self, valid: bool) -> None:
        with self._counting:
            self.answers += 1
            self.invalid_answers += not valid


def _question(scene: Scene) -> str:
    """Small models follow an answer that is spelled out better than a description of one."""
    names = list(scene.options.values()) if len(scene.options) <= _SHOWN_FORMS else ["ACTION"]
    forms = " or ".join(f"\\boxed{{{name}}}" for name in names)
    return f"Which action do you choose? Your answer must end with {forms}."


def _image_part(jpeg: bytes) -> Message:
    url = "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
    return {"type": "image_url", "image_url": {"url": url}}


def last_box(reply: str) -> str | None:
    """Its content without LaTeX's markup. A box that was cut off is no answer."""
    boxes = list(_BOX.finditer(reply))
    if not boxes:
        return None
    depth, start = 1, boxes[-1].end()
    for brace in re.finditer("[{}]", reply[start:]):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            content = reply[start : start + brace.start()]
            for latex, plain in _SPELLED.items():
                content = re.sub(latex, plain, content)
            return _MARKUP.sub("", content).strip()
    return None


def chosen_action(answer: str, options: Mapping[int, str]) -> int | None:
    """By its whole name, or by its first words if no other action shares them."""
    exact = [action for action, name in options.items() if name == answer]
    names, words = {action: _words(name) for action, name in options.items()}, _words(answer)
    if exact or not words:
        return exact[0] if exact else None
    for typed in (words, [_SYNONYMS.get(words[0], words[0]), *words[1:]]):
        whole = [action for action, name in names.items() if name == typed]
        begun = [action for action, name in names.items() if name[: len(typed)] == typed]
        if found := whole or begun:
            return found[0] if len(found) == 1 else None
    # As in "the red corner". A word that negates, or a size that differs, is no such filler.
    plain = [word for word in words if word not in _FILLERS]
    return next((action for action, name in names.items() if name == plain), None)


def _words(text: str) -> list[str]:
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.lower()).replace("allin", "all in")
    return [word for word in re.findall(r"(?<!\w)-?\d+(?:\.\d+)?|[^\W_]+", text) if word != "to"]
