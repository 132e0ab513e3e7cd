import json
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest

import sdcfr
from arena.llm.player import chosen_action, last_box
from arena.llm.servers import _seconds
from tests.support.files import manual_blocks
from tests.support.mock_server import prompt

CALL = r"I will \boxed{fold}, or rather \boxed{Call}."
ABORTED = b'{"choices": [{"finish_reason": "abort", "message": {"content": null}}]}'


@pytest.fixture(autouse=True)
def short_rests(monkeypatch):
    monkeypatch.setattr("arena.llm.servers._FIRST_REST", 0.01)


def player_file(folder, *servers, **options):
    file = Path(folder, "model.yaml")
    file.write_text(json.dumps({"model": "mock", "servers": servers, "samples": 1} | options))
    return file


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        (r"\boxed{CALL}", 1),
        (r"\boxed{fold} no: \BOXED{ \text{Raise to 1,200} }", 3),
        (r"$\boxed{\mathrm{bet}\ 600}$", 2),
        (r"\boxed{all\_in}", 4),
        (r"\boxed{I fold}", 0),
        (r"\boxed{do not fold}", None),
        (r"\boxed{raise}", None),  # which?
        (r"\boxed{raise to 700}", None),
        (r"\boxed{check}", None),
        (r"\boxed{call} or \boxed{fol", None),
        (r"\boxed{}", None),
        ("call", None),
    ],
)
def test_the_last_box_counts_in_any_letter_case(reply, action):
    options = dict(
        enumerate(["fold", "call 100", "raise to 600", "raise to 1,200", "all-in 9,000"])
    )
    assert chosen_action(last_box(reply) or "", options) == action


@pytest.mark.parametrize("game", ["kuhn", "nl_leduc(stack=2)"])
def test_a_model_that_always_calls_is_as_exploitable_as_always_call(serve, run, game):
    server = serve(CALL)
    status, out, err = run(
        "eval", player_file(".", server.url, samples=2), "--game", game, "--json"
    )
    result, bot = json.loads(out), sdcfr.evaluate("always-call", game=game)
    assert (status, result["nash_conv"], result["value"]) == (0, bot.nash_conv, bot.value)
    assert (result["answers"], result["invalid_answers"]) == (len(server.requests), 0)
    assert err.startswith(f"Sending {len(server.requests)} requests")


def test_it_sees_the_rules_its_own_information_and_the_defaults(serve):
    server = serve(CALL)
    sdcfr.load(server.player, game="leduc").probabilities(["K Q rc/r"])
    request = server.requests[0]
    assert [request[key] for key in ("model", "temperature", "top_p", "max_tokens")] == [
        *("org/mock", 0.7, 0.95, 2048)
    ]
    assert "second round has bets of 4" in request["messages"][0]["content"]
    assert prompt(request).splitlines()[:-1] == [
        "You are player 2, and your card is K.",
        *("Player 1: bet.", "You: call.", "The board card is Q.", "Player 1: bet."),
        *("The pot is 10.", "Legal actions: fold; call; raise"),
    ]


@pytest.mark.parametrize("reply", ["I fold, no, call", r"\boxed{dance}", "", None])
def test_a_bad_answer_is_counted_and_becomes_the_default(serve, reply):
    server = serve(reply)
    result = sdcfr.match([server.player, "always-raise"], game="kuhn", hands=6)
    assert (result.mean, result.invalid_answers) == ([-1000, 1000], [len(server.requests), 0])


@pytest.mark.parametrize("failure", [429, 500, b"<html>", b"{}", ABORTED, "slow"])
def test_a_failure_is_tried_again_and_never_scored(serve, tmp_path, failure):
    def answer(request):
        if request["number"] % 4 != 1:
            return CALL
        return (time.sleep(1.5) or r"\boxed{bet}") if failure == "slow" else failure

    file = player_file(tmp_path, serve(answer).url, timeout=0.5, retries=20)
    result = sdcfr.evaluate(file, game="kuhn")
    assert (result.answers, result.invalid_answers) == (12, 0)
    assert result.nash_conv == sdcfr.evaluate("always-call", game="kuhn").nash_conv


def test_servers_share_the_load_within_bounds_and_one_may_go_down(serve, tmp_path):
    def dying(request):
        if request["number"] == 10:
            threading.Thread(target=first.close).start()
        return CALL

    first, second = serve(dying), serve(lambda _: time.sleep(0.02) or CALL)
    servers = {"url": first.url, "concurrency": 1}, {"url": second.url, "concurrency": 3}
    result = sdcfr.evaluate(player_file(tmp_path, *servers, samples=8, retries=20), game="kuhn")
    assert (result.answers, result.invalid_answers) == (96, 0)
    assert 10 <= len(first.requests) < len(second.requests)
    assert (first.most_busy, 1 < second.most_busy <= 3) == (1, True)


def test_a_dead_server_uses_up_no_retries_while_a_slow_one_works(serve, tmp_path):
    servers = serve(500), serve(lambda _: time.sleep(0.1) or CALL)
    entries = ({"url": server.url, "concurrency": 1} for server in servers)
    assert sdcfr.evaluate(player_file(tmp_path, *entries, retries=1), game="kuhn").answers == 12


def test_all_requests_give_up_together_when_every_server_is_down(serve, tmp_path):
    server = serve(500)
    with pytest.raises(sdcfr.TrainingError, match="no reply in 6 tries"):
        sdcfr.evaluate(player_file(tmp_path, server.url, samples=20), game="kuhn")
    assert len(server.requests) < 30


@pytest.mark.parametrize(("failure", "status"), [(500, 1), (404, 2), (401, 2)])
def test_a_lasting_failure_stops_the_match_and_shows_no_key(
    serve, run, monkeypatch, failure, status
):
    server = serve(failure)
    monkeypatch.setenv("MY_KEY", "sk-secret")
    file = player_file(".", {"url": server.url, "key_variable": "MY_KEY"}, retries=1)
    code, out, err = run("match", file, "uniform", "--game", "kuhn", "--out", "groups.jsonl")
    assert (code, out, server.requests[0]["key"]) == (status, "", "Bearer sk-secret")
    assert f"answered {failure}" in err
    assert "secret" not in err
    assert not Path("groups.jsonl").exists()


@pytest.mark.parametrize(
    "game",
    ["outlaw(horizon=2)", "openspiel:matrix_rps", "openspiel:phantom_ttt", "gym:Blackjack-v1"],
)
def test_it_plays_any_game(serve, game):
    def first_action(request):
        return rf"\boxed{{{prompt(request).splitlines()[-2].partition(': ')[2].partition(';')[0]}}}"

    server = serve(first_action)
    result = sdcfr.match([server.player, "uniform"], game=game, hands=2)
    assert (bool(server.requests), result.invalid_answers) == (True, [0, 0])


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ("llm:mock", "there is no default URL"),
        ("llm:mock@http://me:secret@127.0.0.1:1", "may hold no password"),
        ("llm:mock@ftp://127.0.0.1", "looks like http"),
        ("api_key: secret", "keys come from the environment"),
        ("servers: [{url: 'http://127.0.0.1:1', key_variable: sk-secret}]", "name of an environ"),
        ("temprature: 1", "Did you mean temperature"),
    ],
)
def test_a_mistake_in_the_player_is_explained(tmp_path, player, message):
    if not player.startswith("llm:"):
        (tmp_path / "model.yml").write_text(player)
        player = tmp_path / "model.yml"
    with pytest.raises(sdcfr.UsageError, match=message) as raised:
        sdcfr.load(player, game="kuhn")
    assert "secret" not in str(raised.value)


def test_nothing_is_sent_for_a_game_that_is_too_large(serve):
    server = serve(CALL)
    for game, options in (("fhp", {}), ("big_leduc", {}), ("kuhn", {"method": "learned"})):
        with pytest.raises(sdcfr.UsageError, match="match"):
            sdcfr.evaluate(server.player, game=game, **options)
    assert not server.requests


def test_the_manuals_player_file_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "key")
    (tmp_path / "model.yaml").write_text(*manual_blocks("llm.md", "yaml"))
    assert sdcfr.load(tmp_path / "model.yaml", game="kuhn").concurrency == 12


@pytest.fixture
def tokenizer(tmp_path):
    """One token a byte, and a chat template of the usual kind."""
    from transformers import AutoTokenizer

    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    letters = [*map(chr, visible), *map(chr, range(256, 512 - len(visible)))]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    by_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    description = {
        "version": "1.0",
        "added_tokens": [{"id": 256, "content": "<end>", "special": True, **flags}],
        **dict.fromkeys(("pre_tokenizer", "decoder"), by_bytes),
        "model": {"type": "BPE", "vocab": {c: n for n, c in enumerate(letters)}, "merges": []},
    }
    template = (
        "{% for m in messages %}{{ m.role }}: {{ m.content | trim }}<end> {% endfor %}"
        "{% if add_generation_prompt %}assistant: {% endif %}"
    )
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": template}
    (folder := tmp_path / "tokenizer").mkdir()
    (folder / "tokenizer.json").write_text(json.dumps(description))
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return AutoTokenizer.from_pretrained(folder)


def test_groups_share_a_start_and_mask_all_but_what_the_model_wrote(serve, run, tokenizer):
    replies = [CALL, "é \\boxed{fold}\n", "", "call"]
    server = serve(lambda request: replies[request["number"] % 4])
    match = "match", server.player, "always-raise", "--game", "leduc", "--hands", "12", "--json"
    files = "--out", "groups.jsonl", "--tokenizer", tokenizer.name_or_path
    status, out, err = run(*match, "--group-size", "3", *files)
    assert status == 0, err
    groups = list(map(json.loads, Path("groups.jsonl").read_text().splitlines()))
    assert sum(sum(group["scores"]) for group in groups) / 12 == pytest.approx(
        json.loads(out)["mean"][0] / 1000
    )
    assert len(groups) == 12 / 3
    sent = [request["messages"] for request in server.requests]
    for group in groups:
        assert {len(column) for column in group.values()} == {3}
        assert len({messages[1]["content"] for messages in group["messages"]}) == 1
        for messages, tokens, masks in zip(
            *map(group.get, ("messages", "tokens", "masks")), strict=True
        ):
            assert messages[:-1] in sent
            assert tokenizer.decode(tokens) == tokenizer.apply_chat_template(
                messages, tokenize=False
            )
            assert all(mask in (-100, token) for mask, token in zip(masks, tokens, strict=True))
            written = "".join(message["content"].strip() + "<end>" for message in messages[2::2])
            assert tokenizer.decode([mask for mask in masks if mask != -100]) == written
    assert "already exists" in run(*match, *files)[2]


def test_a_query_asks_about_its_spot_and_none_before_it(serve, tmp_path):
    server = serve(r"\boxed{Pass}")
    sdcfr.query(player_file(tmp_path, server.url), "#0 #1 Pass Bet", game="openspiel:kuhn_poker")
    assert len(server.requests) == 1


def reasoning(request):
    """With OpenAI's errors."""
    for name, fault in (
        ("max_tokens", "Unsupported parameter: 'max_tokens' is not supported with this model."),
        ("temperature", "Unsupported value: 'temperature' does not support 0.7 with this model."),
        ("top_p", "Unsupported parameter: 'top_p' is not supported with this model."),
    ):
        if name in request:
            return 400, {"error": {"message": fault, "param": name}}, {}
    return CALL


def test_a_reasoning_model_gets_the_options_that_it_takes(serve, run):
    server = serve(reasoning)
    status, out, err = run("eval", player_file(".", server.url), "--game", "kuhn", "--json")
    assert (status, json.loads(out)["invalid_answers"]) == (0, 0)
    assert server.requests[-1]["max_completion_tokens"] == 2048
    assert err.count("refuses temperature, so it uses its own") == 1
    status, _, err = run("eval", player_file(".", server.url, temperature=0), "--game", "kuhn")
    assert (status, "Set temperature to null" in err) == (2, True)
    assert run("eval", player_file(".", server.url, temperature=None), "--game", "kuhn")[0] == 0


@pytest.mark.parametrize(
    ("given", "kept"),
    [({}, "temperature"), ({"temperature": 0.3}, "temperature"), ({"top_p": 0.5}, "top_p")],
)
def test_a_model_that_takes_one_sampling_option_gets_the_users(serve, run, given, kept):
    fault = {"message": "`temperature` and `top_p` cannot both be specified for this model."}
    both = {"temperature", "top_p"}
    server = serve(lambda sent: (400, {"error": fault}, {}) if both <= sent.keys() else CALL)
    assert run("query", player_file(".", server.url, **given), "K", "--game", "kuhn")[0] == 0
    assert both & server.requests[-1].keys() == {kept}
    file = player_file(".", server.url, temperature=0.3, top_p=0.5)
    status, _, err = run("query", file, "K", "--game", "kuhn")
    assert (status, "Set top_p to null" in err) == (2, True)


def test_a_reply_in_parts_is_its_text_without_the_thoughts(serve, run):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": r"\boxed{nonsense}"}]}
    first, second = ({"type": "text", "text": text} for text in (CALL[:4], CALL[4:]))
    server = serve([first, thought, second, thought])
    status, out, _ = run("eval", player_file(".", server.url), "--game", "kuhn", "--json")
    assert (status, json.loads(out)["invalid_answers"]) == (0, 0)


def test_a_limit_that_is_too_large_is_the_users_to_mend(serve, run):
    fault = {"message": "'max_tokens' or 'max_completion_tokens' is too large: 2048."}
    server = serve(lambda _request: (400, {"error": fault}, {}))
    status, _, err = run("query", player_file(".", server.url), "K", "--game", "kuhn")
    assert (status, len(server.requests), "is too large" in err) == (2, 1, True)


def test_a_reply_that_was_cut_off_is_reported_as_that(serve, run):
    choice = {"finish_reason": "length", "message": {"content": None, "reasoning": "Hmm"}}
    server = serve(json.dumps({"choices": [choice]}).encode())
    status, _, err = run("eval", player_file(".", server.url, max_tokens=9), "--game", "kuhn")
    assert status == 0
    assert "10 replies were cut off at 9 tokens" in err
    assert "Raise max_tokens" in err


def test_retry_after_may_be_a_fraction_or_a_date():
    assert [_seconds(text) for text in ("2", "0.25", "", "soon", "nan")] == [2, 0.25, 0, 0, 0]
    assert _seconds(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600, abs=60)
