"""A conversation as tokens, with a mask that leaves only what the model wrote."""

from collections.abc import Sequence
from typing import Any

from games.common.errors import UsageError, missing_extra

UNTRAINED = -100


class Tokens:
    def __init__(self, name: str) -> None:
        try:
            from transformers import AutoTokenizer
        except ImportError:
            raise missing_extra("--tokenizer", "llm") from None
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise UsageError(f"cannot load the tokenizer {name}: {reason}") from None
        roles = ("system", "user", "assistant")
        try:  # now, before any request is paid for
            self.of([{"role": role, "content": f"{role} text"} for role in roles])
        except Exception as error:
            raise UsageError(f"the chat template of {name} cannot be used: {error}") from None

    def of(self, conversation: Sequence[dict[str, Any]]) -> tuple[list[int], list[int]]:
        """The tokens, and the same with -100 outside the replies and the tokens that end them."""
        messages = [{"role": one["role"], "content": _text(one["content"])} for one in conversation]
        text, spans, end = self._render(messages, False), [], 0
        for place, message in enumerate(messages):
            written = message["role"] == "assistant"
            if written and text.startswith(before := self._render(messages[:place], True)):
                end = len(before)
            # Templates trim a message, and some drop its reasoning.
            kept = [message["content"], message["content"].rpartition("</think>")[2]]
            found = [(text.find(one.strip(), end), len(one.strip())) for one in kept]
            start, length = next((one for one in found if one[0] >= 0), (end, 0))
            end = start + length
            spans += [(start, end)] * written
        encoded = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        tokens, special = list(encoded["input_ids"]), set(self._tokenizer.added_tokens_decoder)
        masks = [UNTRAINED] * len(tokens)
        for start, end in spans:
            for place, (first, last) in enumerate(encoded["offset_mapping"]):
                ends_it = first >= end and not text[end:first].strip() and tokens[place] in special
                if ends_it or (first < end and last > start):
                    masks[place] = tokens[place]
                if ends_it:
                    break
        return tokens, masks

    def _render(self, messages: Sequence[dict[str, str]], prompting: bool) -> str:
        options = {"tokenize": False, "add_generation_prompt": prompting}
        return self._tokenizer.apply_chat_template(messages, **options)


def _text(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "".join(one.get("text", "") for one in content)
