"""Texts to token ids: within the model's length, and never as control tokens."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from robuststance.classifiers.subject import encodable, fields_of
from robuststance.core import ModelInput

logger = logging.getLogger("robuststance")

_FAR_TOO_LONG = 20
"""In characters for each token that the model can read."""
_FALLBACK_LENGTH = 512
_UNSET_LENGTH = 10_000_000


class TokenIds(NamedTuple):
    ids: list[int]
    segments: list[int] | None = None
    read: tuple[int, ...] | None = None


def shortest_limit(*limits: int) -> int:
    """In tokens. A limit of 0, or a tokenizer's huge default, is none."""
    return int(min((n for n in limits if 0 < n < _UNSET_LENGTH), default=_FALLBACK_LENGTH))


def has_segments(config: Mapping[str, Any]) -> bool:
    return (config.get("type_vocab_size") or 0) > 1 or config.get("model_type") == "xlnet"


def takes_segments(tokenizer: Any, config: Mapping[str, Any], record: Mapping[str, Any]) -> bool:
    """What its own pipeline gives it. A model trained here gets them, unless it says not."""
    if record and has_segments(config):
        return bool(record.get("segments", True))
    return "token_type_ids" in tokenizer.model_input_names and config.get("type_vocab_size") != 1


class ControlTokens:
    """The tokens that steer a model, which a text cannot spell unless they are to be kept."""

    def __init__(self, tokenizer: Any, keep: bool = False) -> None:
        added = tokenizer.added_tokens_decoder
        self.ids = {*tokenizer.all_special_ids, *(id for id in added if added[id].special)}
        self.ids.discard(tokenizer.unk_token_id)
        spelled = [*tokenizer.all_special_tokens, *tokenizer.convert_ids_to_tokens(list(self.ids))]
        starts = [f"{re.escape(token[0])}(?={re.escape(token[1:])})" for token in set(spelled)]
        self._first_character = re.compile("(?!)" if keep or not starts else "|".join(starts))
        self._spelled = set(spelled)
        self._warned = False

    def warn_of(self, texts: Iterable[str]) -> None:
        if not self._warned and (found := self._first_character.search("\n".join(texts))):
            self._warned = True
            logger.warning(
                "A text holds %s, one of the model's special tokens, which is read as plain text. "
                "If the model was trained with such markers, give --keep-special-tokens.",
                max(
                    (t for t in self._spelled if found.string.startswith(t, found.start())), key=len
                ),
            )

    def defuse(self, text: str) -> str:
        """Puts a space after the first character of each."""
        return self._first_character.sub(r"\g<0> ", text)


class Encoder:
    def __init__(
        self, tokenizer: Any, max_length: int, segments: bool, keep_special: bool = False
    ) -> None:
        self._tokenizer = tokenizer
        self._max_length = max_length
        self._segments = segments
        self._control = ControlTokens(tokenizer, keep_special)
        self._split = not keep_special

    def encode(self, inputs: Sequence[ModelInput], keep_second: bool = False) -> list[TokenIds]:
        """Takes single texts or pairs, not both. `keep_second` shortens the first text alone."""
        rows = [tuple(map(encodable, fields_of(item))) for item in inputs]
        self._control.warn_of(text for row in rows for text in row)
        if keep_second:
            try:
                return self._encode(rows, "only_first")
            except Exception:  # All that tokenizers raises when a second text leaves no room.
                if len(rows) > 1:
                    return [self.encode([item], keep_second)[0] for item in inputs]
        return self._encode(rows, "longest_first")

    def _encode(self, rows: list[tuple[str, ...]], truncation: str) -> list[TokenIds]:
        # Always a batch: alone, an empty second text would be taken for none.
        batch = self._tokenizer(
            *([self._clip(text) for text in column] for column in zip(*rows, strict=True)),
            truncation=truncation,
            max_length=self._max_length,
            split_special_tokens=self._split,
            return_token_type_ids=self._segments,
            return_attention_mask=False,
            return_special_tokens_mask=True,
        )
        encoded = []
        for index, (fields, ids) in enumerate(zip(rows, batch["input_ids"], strict=True)):
            added = batch["special_tokens_mask"][index]
            # A SentencePiece vocabulary holds `</s>` as a piece, which splitting does not stop.
            if any(id in self._control.ids for id, own in zip(ids, added, strict=True) if not own):
                defused = tuple(map(self._control.defuse, fields))
                if defused != fields:
                    encoded += self._encode([defused], truncation)
                    continue
            segments = batch["token_type_ids"][index] if self._segments else None
            if not ids:  # A decoder's tokenizer adds nothing to an empty text.
                ids, segments = [self._tokenizer.eos_token_id or 0], [0] if self._segments else None
            read = self._read(fields, batch, index) if len(ids) >= self._max_length else None
            encoded.append(TokenIds(ids, segments, read))
        return encoded

    def _clip(self, text: str) -> str:
        """Truncating a pair takes the product of its lengths, so huge texts are cut first."""
        if len(text) < _FAR_TOO_LONG * self._max_length or not self._tokenizer.is_fast:
            return text
        spans = self._alone(text, return_offsets_mapping=True)["offset_mapping"]
        keep = 2 * self._max_length
        if len(spans) <= keep:
            return text
        left = self._tokenizer.truncation_side == "left"
        return text[spans[-keep][0] :] if left else text[: spans[keep][1]]

    def _alone(self, text: str, **settings: bool) -> Any:
        return self._tokenizer(
            text,
            add_special_tokens=False,
            split_special_tokens=self._split,
            verbose=False,
            **settings,
        )

    def _read(self, fields: tuple[str, ...], batch: Any, index: int) -> tuple[int, ...] | None:
        if not self._tokenizer.is_fast:
            read = self._estimate_read(fields)
        else:
            encoding = batch.encodings[index]
            spans = list(zip(encoding.sequence_ids, encoding.offsets, strict=True))
            read = []
            for place, text in enumerate(fields):
                own = [span for sequence, span in spans if sequence == place] or [(0, 0)]
                if self._tokenizer.truncation_side == "left" and text[: own[0][0]].strip():
                    # Counted back, as the offsets may be those of a clipped text.
                    read.append(own[0][0] - own[-1][1] - len(text) + len(text.rstrip()))
                else:
                    read.append(own[-1][1] if text[own[-1][1] :].strip() else len(text))
        return None if read == list(map(len, fields)) else tuple(read)

    def _estimate_read(self, fields: tuple[str, ...]) -> list[int]:
        """A tokenizer written in Python gives no offsets: take the share of tokens that it kept."""
        counts = [len(self._alone(text)["input_ids"]) or 1 for text in fields]
        room = self._max_length - self._tokenizer.num_special_tokens_to_add(len(fields) == 2)
        kept = [min(n, max(room // len(fields), room - (sum(counts) - n))) for n in counts]
        return [len(text) * k // n for text, k, n in zip(fields, kept, counts, strict=True)]
