"""From what a model wrote to an action."""

import re
from collections.abc import Mapping

_FILLERS = ("the", "i", "corner", "fighter", "wins", "action", "chip", "chips")
_BOX = re.compile(r"\\?boxed\s*\{", re.IGNORECASE)
_MARKUP = re.compile(r"\\(text\w*|math\w+)\s*|[{}$*`\"']", re.IGNORECASE)
_SPELLED = {r"\\\\": ";", r"\\(to|rightarrow)\b": "-", r"\\[,;:! ]|~": " ", r"\\_": "_"}
_SYNONYMS = {"call": "check", "raise": "bet", "bet": "raise"}  # where only the other is on offer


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
