"""One TextAttack search. Usage: textattack_search.py DeepWordBug|PWWS MODEL ROWS.json"""

from __future__ import annotations

import json
import random
import sys
import time
from collections import OrderedDict
from pathlib import Path

import numpy as np
from textattack.attack_recipes import DeepWordBugGao2018, PWWSRen2019
from textattack.attack_results import SkippedAttackResult, SuccessfulAttackResult
from textattack.constraints.pre_transformation import InputColumnModification
from textattack_model import BatchPadded

random.seed(0)
np.random.seed(0)
recipe = {"DeepWordBug": DeepWordBugGao2018, "PWWS": PWWSRen2019}[sys.argv[1]]
model = BatchPadded(sys.argv[2])
attack = recipe.build(model)
attack.pre_transformation_constraints.append(
    InputColumnModification(["target", "text"], {"target"})
)
results = []
started = time.process_time()
for row in json.loads(Path(sys.argv[3]).read_text(encoding="utf-8")):
    fields = OrderedDict((key, row[key]) for key in ("target", "text") if key in row)
    result = attack.attack(fields, model.model.config.label2id[row["label"]])
    if isinstance(result, SkippedAttackResult):
        continue
    before, after = result.original_result.attacked_text, result.perturbed_result.attacked_text
    fooled = isinstance(result, SuccessfulAttackResult)
    results.append(
        {
            **row,
            "variant": after._text_input["text"] if fooled else None,
            "queries": result.num_queries,
            "words": len(before.all_words_diff(after)),
        }
    )
seconds = time.process_time() - started
print(json.dumps({"rows": results, "cpu_seconds": seconds}))
