import torch
from transformers import AutoModel, AutoTokenizer

from robuststance.training import train_stance


def same_over_opposite(folder, rows):
    """The mean distance between texts of one stance, over that between opposite ones."""
    batch = AutoTokenizer.from_pretrained(folder)(
        [row["text"] for row in rows], padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(**batch).last_hidden_state
    mask = batch["attention_mask"][..., None]
    embeddings = (states * mask).sum(1) / mask.sum(1)
    distance = torch.cdist(embeddings, embeddings)
    sides = torch.tensor([row["label"] == "favor" for row in rows])
    opposite = sides[:, None] != sides
    return distance[(~opposite).fill_diagonal_(False)].mean() / distance[opposite].mean()


def test_it_draws_unseen_texts_of_one_stance_together(tiny, rows, tmp_path):
    train = rows(48)
    seen = {row["text"] for row in train}
    held_out = [row for row in rows(40, seed=1) if row["text"] not in seen]
    train_stance(
        train,
        out=tmp_path / "model",
        base=tiny(),
        no_target=True,
        strategy="random",
        contrastive_epochs=3,
        contrastive_learning_rate=3e-3,
        # Fine-tuning would draw them together too, so it is given no room to.
        epochs=1,
        learning_rate=1e-9,
    )
    before = same_over_opposite(tiny(), held_out)
    assert same_over_opposite(tmp_path / "model", held_out) < before - 0.1
