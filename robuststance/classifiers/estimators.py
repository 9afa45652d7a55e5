"""scikit-learn's estimators and their like: in memory, or in a skops or joblib file."""

from __future__ import annotations

import sys
import zipfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from robuststance.classifiers.cache.fingerprint import file_digest
from robuststance.classifiers.function import FunctionSubject, classes_of
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.subject import Source, Subject
from robuststance.core import InputError, ModelInput
from robuststance.files import most_unpacked

_PICKLES = (".joblib", ".pkl", ".pickle")


def open_estimator(source: Source) -> Subject | None:
    given, options = source.given, source.options
    if not isinstance(given, str):
        is_estimator = not callable(given) and _can_answer(given)
        name = source.name or type(given).__name__
        return EstimatorSubject(given, name, options) if is_estimator else None
    path = Path(given).expanduser()
    if path.suffix.lower() not in (".skops", *_PICKLES) or path.is_dir():
        return None
    estimator = _load(path, options.trust_remote_code)
    if not _can_answer(estimator):
        raise InputError(
            f"{given} holds a {type(estimator).__name__}, which has no predict method. "
            "Save one Pipeline of the vectorizer and the classifier."
        )
    # No fingerprint: the file names code that it does not hold, and that code may change.
    digest = file_digest(path, source.store).hex()
    return EstimatorSubject(estimator, given, options, kind="estimator", sha256=digest)


class EstimatorSubject(FunctionSubject):
    def __init__(
        self, estimator: Any, name: str, options: ModelOptions, **settings: object
    ) -> None:
        width = getattr(estimator, "n_features_in_", None)
        # A wrapper reports the width of a first step that may well take texts.
        is_bare = hasattr(estimator, "coef_") or hasattr(estimator, "feature_log_prob_")
        if width and is_bare and type(estimator).__module__.startswith("sklearn."):
            raise InputError(
                f"{name} takes {width} numbers, not texts. Make one Pipeline of the vectorizer "
                "and the classifier."
            )
        self._outputs = _multi_label_outputs(name, estimator)
        classes = classes_of(estimator)
        if self._outputs:
            classes = tuple(map(str, range(self._outputs)))
            options = replace(options, multi_label=True)
        super().__init__(estimator, name, options, classes, **settings)
        self._knows_order = self.info.labels is not None

    def answer(self, inputs: list[ModelInput]) -> tuple[Any, Any]:
        estimator, features = self.model, inputs
        if type(estimator).__module__ == "sklearn.pipeline" and len(estimator) > 1:
            # Once for both the decision and the scores. A slice cannot tell that it is fitted.
            for _, step in estimator.steps[:-1]:
                features = features if step in (None, "passthrough") else step.transform(features)
            estimator = estimator[-1]
        decides = hasattr(estimator, "predict")
        scores = self._scores(estimator, features) if self._knows_order or not decides else None
        return (estimator.predict(features), scores) if decides else (scores, None)

    def _scores(self, estimator: Any, features: Any) -> Any:
        if hasattr(estimator, "predict_proba"):
            scores = estimator.predict_proba(features)
            if self._outputs and isinstance(scores, list):  # An array for each output.
                finals = zip(scores, estimator.classes_, strict=True)
                return list(zip(*(own @ (classes == 1) for own, classes in finals), strict=True))
            return scores
        one_against_one = getattr(estimator, "decision_function_shape", None) == "ovo"
        if not hasattr(estimator, "decision_function") or one_against_one:
            return None
        return scores_of(estimator.decision_function(features), self.info.multi_label)


def scores_of(margins: Any, independent: bool) -> Any:
    """Logits or margins as scores between 0 and 1, in the same order."""
    import numpy as np

    margins = np.asarray(margins, dtype=float)
    if independent or margins.ndim == 1 or margins.shape[1] == 1:
        return np.exp(-np.logaddexp(0, -margins)).reshape(len(margins), -1)
    return np.exp(margins - np.logaddexp.reduce(margins, axis=1, keepdims=True))


def _can_answer(thing: object) -> bool:
    return any(hasattr(thing, way) for way in ("predict", "predict_proba", "decision_function"))


def _multi_label_outputs(name: str, estimator: Any) -> int:
    """How many labels it decides one by one; 0 for an estimator that chooses among them."""
    while True:
        if hasattr(estimator, "steps"):
            estimator = estimator.steps[-1][1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            break
    classes: Any = getattr(estimator, "classes_", None)
    if classes is None:
        return 0
    if len(classes) and hasattr(classes[0], "shape") and classes[0].shape:
        if any(set(own.tolist()) - {0, 1} for own in classes):
            raise InputError(
                f"{name} has {len(classes)} outputs that are not all 0 or 1. "
                "Wrap it in a function that gives one of them."
            )
        return len(classes)
    target = getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "")
    is_multi_label = getattr(estimator, "multilabel_", False) or target.startswith("multilabel")
    return len(classes) if is_multi_label else 0


def _load(path: Path, trust: bool) -> Any:
    is_pickle = path.suffix.lower() in _PICKLES
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if is_pickle and not trust:
        raise InputError(
            f"{path} is a pickle, and opening one runs whatever code its author put there. "
            "If you trust the author, give --trust-remote-code. A .skops file needs no such trust."
        )
    if find_spec("joblib" if is_pickle else "skops") is None:
        raise InputError(f"{path} needs an extra: pip install 'robuststance[sklearn]'.")
    if trust:
        # The estimator may name the user's own functions, such as a tokenizer.
        sys.path += [
            folder for folder in ("", str(path.resolve().parent)) if folder not in sys.path
        ]
    try:
        if is_pickle:
            import joblib

            return joblib.load(path)
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > most_unpacked(path.stat().st_size, repeats=True):
            raise ValueError(f"it would unpack to {size >> 20:,} MiB")
        import skops.io

        unknown = skops.io.get_untrusted_types(file=path)
        if trust or not unknown:
            return skops.io.load(path, trusted=unknown)
    except (Exception, SystemExit) as error:
        own_code = isinstance(error, ImportError | AttributeError)
        fix = (
            "What it names must be installed, or lie in a module beside it (not in __main__)."
            if own_code
            else "It may be damaged, a Git LFS pointer, or from another version of scikit-learn."
        )
        raise InputError(
            f"{path} cannot be loaded: {type(error).__name__}: {error}. {fix}"
        ) from error
    raise InputError(
        f"{path} runs code that skops does not know to be safe: {', '.join(unknown)}. "
        "If you trust it, give --trust-remote-code."
    )
