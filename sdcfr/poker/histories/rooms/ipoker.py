"""The iPoker network, whose XML is first put in the one layout that PokerKit reads."""

import html
import re

from pokerkit.notation import IPokerNetworkParser, REParser

from sdcfr.poker.histories.rooms.room import Room, amount_as, split_at

_TAG = re.compile(r"<(player|action|cards)\b([^>]*)>([^<]*)")
_ROUND = re.compile(r"<round\b")
_SESSION = re.compile(r"<(gametype|nickname|tournamentname)>([^<]*)")
_AMOUNT = re.compile(r' (chips|sum)="[^"]*"')
_NOT_DIGITS = re.compile(r"[^\d.,$€£]|\.(?=\d{3})")  # a currency's letters, or a thousands' dot
_ALL_IN, _ADDS_TO_ITS_BET = "7", "6"  # types of action


class IPoker(Room, IPokerNetworkParser):
    HEADER, DEAL = re.compile(r'<game gamecode="(?P<number>\w*)'), "<deal/>"
    ANTE_POSTING = re.compile(
        rf'<action player="(?P<player>.+)" type="15" sum="{amount_as("ante")}'
    )
    STARTING_STACKS = re.compile(rf'name="(?P<player>.+)" chips="{amount_as("starting_stack")}')
    HOLE_DEALING = re.compile(r'type="Pocket" player="(?P<player>.+)">(?P<cards>.+)</cards>')
    BOARD_DEALING = re.compile(r'type="(Flop|Turn|River)".*>(?P<cards>.+)</cards>')
    # PokerKit's own goes by the moves, and so loses a player who is all-in for the ante.
    _get_ordered_players = REParser._get_ordered_players

    @classmethod
    def hands(cls, text: str) -> list[tuple[str, str]]:
        """Each with what its session says of all of them."""
        hands = []
        for session in re.split(r"(?=<session\b)", text):
            if parts := split_at(session, cls.HEADER):
                facts = "".join(
                    one[0] for one in _SESSION.finditer(session, 0, parts[0][0].start())
                )
                hands += [(head["number"], facts + one) for head, one in parts]
        return hands

    def _tidied(self, text: str) -> str:
        """A tag a line, with a round's cards first and then its moves by their numbers."""
        session, lines = dict(_SESSION.findall(text)), list[str]()
        if "tournamentname" in session:  # its chips may be written as money
            text = _AMOUNT.sub(lambda amount: re.sub("[$€£]", "", amount[0]), text)
        for part in _ROUND.split(text):
            tags = [
                {"": tag, "text": inner.strip()} | dict(re.findall(r'(\w+)="([^"]*)"', fields))
                for tag, fields, inner in _TAG.findall(part)
            ]
            lines += [self.DEAL] * bool(re.match(r'\s+no="1"', part))
            for tag in sorted(tags, key=lambda tag: int(tag.get("no", 0))):
                lines.append(self._line(tag, session.get("nickname")))
        return html.unescape("\n".join([session.get("gametype", "?"), *lines]))

    def _line(self, tag: dict[str, str], hero: str | None) -> str:
        def field(name: str) -> str:
            is_amount = name in ("chips", "sum")
            return _NOT_DIGITS.sub("", tag.get(name, "")) if is_amount else tag.get(name, "")

        if tag[""] == "player":
            names = "seat", "name", "chips", "dealer"
            return "<player " + " ".join(f'{name}="{field(name)}"' for name in names) + "/>"
        start = f'type="{field("type")}" player="{field("player")}"'
        if tag[""] == "action":
            kind = _ADDS_TO_ITS_BET if field("type") == _ALL_IN else field("type")
            return f'<action player="{field("player")}" type="{kind}" sum="{field("sum")}" />'
        if field("type") == "Pocket" and hero and field("player") != hero:
            return ""  # they were seen only at the showdown
        cards = (card[1:] + card[0].lower() for card in tag["text"].split())
        return f"<cards {start}>{' '.join(cards)}</cards>"
