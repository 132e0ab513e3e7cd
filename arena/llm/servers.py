"""Sharing requests among servers, with a bound on each, and trying again when one fails."""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from arena.llm.settings import ModelSettings, Server
from games.common.errors import TrainingError, UsageError, missing_extra

try:
    import openai
except ImportError:
    raise missing_extra("a language model", "llm") from None

Message = dict[str, Any]
_FIRST_REST, _LONGEST_REST = 0.5, 60.0  # seconds for a server that has failed
_PASSING = (408, 409, 425, 429)  # besides 5xx
_SAMPLING = ("max_tokens", "top_p", "temperature")  # in the order in which they give way
_REFUSAL = re.compile(r"unsupported|not support", re.IGNORECASE)


@dataclass
class _Connection:
    server: Server
    client: openai.OpenAI
    sampling: dict[str, Any]  # what this server takes
    busy: int = 0
    sent: int = 0
    failures: int = 0  # in a row
    rests_until: float = 0.0


class Servers:
    def __init__(self, settings: ModelSettings, notice: Callable[[str], None]) -> None:
        self._settings, self._notice = settings, notice
        self._last_failure, self._gave_up_at = "", -math.inf
        sampling = settings.model_dump(include={*_SAMPLING}, exclude_none=True)
        self._lines = [_Connection(one, self._client(one), sampling) for one in settings.servers]
        self._cut_off = 0
        self._change = threading.Condition()
        self.concurrency = sum(server.concurrency for server in settings.servers)

    def reply(self, messages: Sequence[Message]) -> str:
        """What the model wrote. If no server says, this raises: a failure is never a reply."""
        began = time.monotonic()
        for attempt in range(self._settings.retries + 1):
            if not (line := self._take(began, again=attempt > 0)):
                break
            failure, wait = "", None
            try:
                return self._request(line, messages)
            except openai.APIStatusError as error:
                failure = f"{line.server.url} answered {error.status_code}: {_told(error, line)}"
                if error.status_code < 500 and error.status_code not in _PASSING:
                    raise UsageError(failure) from None
                wait = _seconds(error.response.headers.get("retry-after", ""))
            except openai.APITimeoutError:
                failure, wait = f"{line.server.url} took over {self._settings.timeout:g} s", 0.0
            except openai.APIConnectionError:
                failure, wait = f"{line.server.url} cannot be reached", 0.0
            except UsageError:
                raise
            except (openai.APIError, ValueError, LookupError, AttributeError, TypeError):
                failure, wait = f"{line.server.url} sent something other than a completion", 0.0
            finally:
                self._give_back(line, wait, failure)
        tries = self._settings.retries + 1
        raise TrainingError(f"the model gave no reply in {tries} tries. Last, {self._last_failure}")

    def _client(self, server: Server) -> openai.OpenAI:
        key = os.environ.get(server.key_variable, "").strip()
        if not key and "key_variable" in server.model_fields_set:
            raise UsageError(f"set {server.key_variable} to the key for {server.url}")
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{server.key_variable} holds letters that no key has")
        options = {"timeout": self._settings.timeout, "max_retries": 0}
        return openai.OpenAI(base_url=server.url, api_key=key or "unused", **options)  # type: ignore[arg-type]

    def _request(self, line: _Connection, messages: Sequence[Message]) -> str:
        model, sampling = str(line.server.model or self._settings.model), line.sampling
        try:
            completion = line.client.chat.completions.create(
                model=model,
                messages=messages,  # type: ignore[arg-type]
                **sampling,
            )
        except openai.BadRequestError as error:
            if not self._adapt(line, sampling, _told(error, line)):
                raise
            return self._request(line, messages)
        choice = completion.choices[0]
        failed = getattr(completion, "error", None) or getattr(choice, "error", None)
        aborted = choice.finish_reason in ("error", "abort")
        if failed or aborted or not choice.message.model_fields_set:
            raise ValueError("some gateways report a failure with status 200")
        if choice.finish_reason == "length":
            self._note_a_cut()
        return _text(choice.message.content)

    def _adapt(self, line: _Connection, sent: dict[str, Any], complaint: str) -> bool:
        """Reasoning models take `max_completion_tokens`, which some other servers would ignore.

        A sampling option that the complaint names is left out, unless the user set it.
        """
        named = [name for name in _SAMPLING if name in sent and name in complaint]
        # A `max_tokens` that is only too large is the user's to mend.
        if not named or ("max_tokens" in named and not _REFUSAL.search(complaint)):
            return False
        refused = min(named, key=lambda name: name in self._settings.model_fields_set)
        if refused != "max_tokens" and refused in self._settings.model_fields_set:
            raise UsageError(
                f"{line.server.url} refuses {refused}: {complaint} Set {refused} to null in the"
                " model's file"
            )
        with self._change:
            if refused not in line.sampling:  # another request was first
                return True
            line.sampling = {name: one for name, one in line.sampling.items() if name != refused}
            if refused == "max_tokens":
                line.sampling = line.sampling | {"max_completion_tokens": sent[refused]}
            else:
                self._notice(f"{line.server.url} refuses {refused}, so it uses its own.")
        return True

    def _note_a_cut(self) -> None:
        """At the first, the tenth, the hundredth and so on."""
        with self._change:
            self._cut_off += 1
            if str(self._cut_off).rstrip("0") == "1":
                which = "A reply was" if self._cut_off == 1 else f"{self._cut_off:,} replies were"
                self._notice(
                    f"{which} cut off at {self._settings.max_tokens:,} tokens, reasoning included."
                    " One that lacks its answer counts as invalid. Raise max_tokens in the model's"
                    " file."
                )

    def _take(self, began: float, again: bool) -> _Connection | None:
        """The least busy server, or None if all were given up since the request began.

        One that has failed gets one request at a time, and no retry while another works.
        """
        with self._change:
            while self._gave_up_at < began:
                working = [line for line in self._lines if not line.failures]
                ready = [
                    line
                    for line in (working if again and working else self._lines)
                    if line.rests_until <= time.monotonic()
                    and line.busy < (1 if line.failures else line.server.concurrency)
                ]
                if ready:
                    line = min(ready, key=lambda one: (one.busy / one.server.concurrency, one.sent))
                    line.busy, line.sent = line.busy + 1, line.sent + 1
                    return line
                self._change.wait(_FIRST_REST / 4)
        return None

    def _give_back(self, line: _Connection, wait: float | None, failure: str) -> None:
        with self._change:
            line.busy, now = line.busy - 1, time.monotonic()
            self._last_failure = failure or self._last_failure
            if wait is None:
                line.failures = 0
            elif line.rests_until <= now:  # requests that fail together count once
                if not line.rests_until:
                    self._notice(f"{failure}. Trying again.")
                rest = max(wait, _FIRST_REST * 2 ** min(line.failures, 10))
                line.failures, line.rests_until = line.failures + 1, now + min(rest, _LONGEST_REST)
                if all(one.failures > self._settings.retries for one in self._lines):
                    self._gave_up_at = now
            self._change.notify_all()


def _text(content: Any) -> str:
    """Some reasoning models send a list of parts, among which are their thoughts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return "" + (content or "")


def _seconds(retry_after: str) -> float:
    """It is a number of seconds, or a date."""
    if re.fullmatch(r"\s*[0-9]*\.?[0-9]+\s*", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0


def _told(error: openai.APIStatusError, line: _Connection) -> str:
    """Servers quote a wrong key back, whole or in part."""
    if error.status_code in (401, 403):
        return f"it refuses the key in {line.server.key_variable}"
    body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
    return " ".join(str(body).replace(line.client.api_key, "...").split())[:300]
