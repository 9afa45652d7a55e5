"""The attack that asks a model for a paraphrase."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import ClassVar

from robuststance.attacks.base import BatchAttack, attempt
from robuststance.attacks.rewriting.chats import LocalWriter, RemoteWriter
from robuststance.attacks.rewriting.stretch import Stretch
from robuststance.attacks.rewriting.writers import Order, Paraphraser, Writer, ask
from robuststance.checks import objections
from robuststance.checks.nli import NliJudge
from robuststance.checks.paraphrases import ONE_WORD_RULES, RULES
from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.huggingface.checkpoint import find_checkpoint
from robuststance.classifiers.reference import PARAPHRASER
from robuststance.core import (
    Check,
    Edit,
    Example,
    InputError,
    NotApplicable,
    Proposal,
    Scope,
    Variant,
)
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage
from robuststance.urls import by_host

log = logging.getLogger("robuststance")

_LEAST_ENTAILMENT = 0.9


@dataclass(kw_only=True)
class Rewrite(BatchAttack):
    """A paraphrase by a small model of ours, or by yours, which rules and an NLI model check."""

    name: ClassVar[str] = "rewrite"
    family = "rewording"
    names_a_model = True
    needs: ClassVar[tuple[str, ...]] = (ANALYSER,)

    model: str | None = None
    """An instruct or paraphrasing model's folder or hub id, or its name at the endpoint."""
    judge: str = "cross-encoder/nli-deberta-v3-small"
    """An NLI model's folder or hub id."""
    endpoint: str | None = None
    """The base URL of an OpenAI-compatible server, to which the texts are sent."""
    api_key_env: str | None = None
    concurrency: int = 4
    timeout: float = 60
    retries: int = 5
    device: str = "auto"
    cache: bool = True

    def __post_init__(self) -> None:
        self._store = Store() if self.cache else None
        self._local = ModelOptions(device=self.device, cache=self.cache)
        if self.model or self.endpoint:
            # Only the shipped model is bound to English.
            self.needs = ()  # type: ignore[misc]

    @cached_property
    def _writer(self) -> Writer:
        if self.endpoint:
            remote = ModelOptions(
                api_key_env=self.api_key_env,
                concurrency=self.concurrency,
                timeout=self.timeout,
                retries=self.retries,
            )
            return RemoteWriter(self.model, self.endpoint, remote)
        checkpoint = find_checkpoint(self.model or str(PARAPHRASER), None, self._store)
        if checkpoint.config.get("is_encoder_decoder"):
            return Paraphraser(checkpoint, self.device)
        return LocalWriter(checkpoint, self._local)

    @cached_property
    def _judge(self) -> NliJudge:
        judge = load_classifier(self.judge, self._local)
        return NliJudge(judge, both_ways=True, least=_LEAST_ENTAILMENT)

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        if self.endpoint:
            where = by_host(self.endpoint)
            most = f"{self._writer.draws * len(examples):,}"
            log.info("'rewrite' sends the texts to %s, in at most %s requests.", where, most)

    def edit_batch(self, texts: Sequence[Passage], rngs: Sequence[Random]) -> Sequence[Proposal]:
        """The first answer that passes. It is judged here, as a retry would repeat all rounds."""
        found: list[Proposal] = [NotApplicable("longer than the window")] * len(texts)
        waiting = [at for at, text in enumerate(texts) if text.fits_window]
        for answers, leeway, takes_one_word in self._writer.rounds if waiting else ():
            writer, asked = self._writer, waiting * answers
            parts = [Stretch.drawn(texts[at], writer.longest, rngs[at]) for at in asked]
            orders = [
                Order(part.wording, part.kept, rngs[at].randrange(writer.draws), leeway)
                for at, part in zip(asked, parts, strict=True)
            ]
            written = ask(writer, orders, self._store)
            rules = ONE_WORD_RULES if takes_one_word else RULES
            for at, proposal in zip(asked, self._checked(parts, written, rules), strict=True):
                if isinstance(found[at], NotApplicable):
                    found[at] = proposal
            waiting = [at for at in waiting if isinstance(found[at], NotApplicable)]
        return found

    def _checked(
        self, parts: Sequence[Stretch], answers: Sequence[str], rules: Sequence[Check]
    ) -> list[Proposal]:
        proposed = [attempt(one.edits, answer) for one, answer in zip(parts, answers, strict=True)]
        variants = {
            at: _variant(parts[at], edits)
            for at, edits in enumerate(proposed)
            if not isinstance(edits, NotApplicable)
        }
        reasons = objections([*rules, self._judge], list(variants.values()))
        refused = {at: NotApplicable(why) for at, why in zip(variants, reasons, strict=True) if why}
        return [refused.get(at, proposal) for at, proposal in enumerate(proposed)]

    def moves(self, text: Passage, rng: Random) -> Iterable[Sequence[Edit]]:
        raise InputError("A search cannot use 'rewrite', which leaves no single moves to combine.")


def _variant(part: Stretch, edits: Sequence[Edit]) -> Variant:
    return Variant.of(Example(0, part.text.text, ""), edits, language=part.text.language.source)
