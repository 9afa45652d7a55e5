"""The criterion that follows from the options, the data and the model."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import replace

from robuststance.core import Dataset, InputError
from robuststance.criterion import USUAL_THRESHOLD, Criterion, parse_thresholds
from robuststance.data.labels import LabelMap, label_key, polarity
from robuststance.data.wording import listing
from robuststance.plan.options import RunOptions, listed

log = logging.getLogger("robuststance")


def make_criterion(
    options: RunOptions, dataset: Dataset, labels: LabelMap, stored: Criterion
) -> Criterion:
    """What the options leave open is as `stored` in a baseline, so that a model passes its own."""
    criterion = Criterion(
        multi_label=dataset.multi_label or (labels.multi_label and not dataset.labelled),
        threshold=USUAL_THRESHOLD if labels.multi_label else None,
        otherwise=labels.unmatched,
        positive=resolved("--positive", listed(options.positive), labels),
        labelled=dataset.labelled,
        data_labels=labels.data_labels if labels.multi_label else (),
    )
    if not criterion.positive:
        criterion = replace(criterion, positive=stored.positive)
    if options.threshold is None and stored.needs_scores:
        log.info("Deciding at the baseline's thresholds. Change them with --threshold.")
        return replace(criterion, threshold=stored.threshold, thresholds=stored.thresholds)
    given = {
        name and resolved("--threshold", [name], labels)[0]: value
        for name, value in parse_thresholds(options.threshold).items()
    }
    known = _answers(labels)
    if None in given and len(known) == 2 and not (labels.multi_label or criterion.positive):
        sides = [x for x in known if 1 in (polarity(x), polarity(labels.to_model.get(x, x)))]
        if len(sides) == 1:
            log.info("'%s' is given at a score of %g or more.", sides[0], given[None])
            given[sides[0]] = given.pop(None)
    return criterion.at(given, known)


def resolved(flag: str, names: Iterable[object], labels: LabelMap) -> tuple[str, ...]:
    """In the data's spelling, from the data's or the model's. Unknown labels stay as given."""
    known = _answers(labels)
    spellings = {label_key(model): data for data, model in labels.to_model.items()}
    spellings |= {label_key(label): label for label in known}
    found = []
    for name in map(str, names):
        if known and label_key(name) not in spellings:
            raise InputError(f"{flag}: there is no label '{name}'. There are: {listing(known)}.")
        found.append(spellings.get(label_key(name), name))
    return tuple(dict.fromkeys(found))


def _answers(labels: LabelMap) -> list[str]:
    """The labels that can be answered; none where neither the data nor the model names any."""
    if labels.multi_label and labels.data_labels:
        return list(labels.data_labels)
    of_model = map(labels.to_data, labels.model_labels or ())
    return list(dict.fromkeys([*labels.data_labels, *of_model]))
