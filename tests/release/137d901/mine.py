"""A user's classifiers and a plugin, written against the manual of 137d901."""

import math
import re

import robuststance

GOOD = "warm funny best superb loved clever beautiful wonderful lovely great perfect".split()
BAD = "tedious worst wooden hated clumsy ugly murky cheap dull lazy".split()
RUDE = "idiot moron loser stupid dumb fool clown jerk donkey imbecile".split()
PRODUCTS = """lamp kettle blender jacket chair table pillow blanket mirror clock toaster printer
camera helmet wallet bottle basket candle carpet curtain ladder hammer guitar monitor keyboard
speaker sofa scarf bicycle backpack umbrella""".split()
TOPICS = {
    "account": "account password log profile profiles username email verification".split(),
    "billing": "charge charged invoice card fee pay payment price receipt bill".split(),
    "delivery": "parcel package delivery delivered shipping courier tracking arrived".split(),
    "refund": "refund return money back reimburse".split(),
}


def count(words, text):
    return sum(word in words for word in re.findall(r"\w+", text.lower()))


def sigmoid(lean):
    return 1 / (1 + math.exp(-lean))


def sentiment(texts):
    chances = [sigmoid(count(GOOD, text) - count(BAD, text) - 0.5) for text in texts]
    return [{"positive": chance, "negative": 1 - chance} for chance in chances]


def toxicity(texts):
    """Never reaches 0.5 on one insult, so it needs a lower threshold."""
    chances = [sigmoid(1.5 * count(RUDE, text) - 2) for text in texts]
    return [{"toxic": chance, "ok": 1 - chance} for chance in chances]


def topics(texts):
    return [
        {topic: sigmoid(2 * count(words, text) - 1) for topic, words in TOPICS.items()}
        for text in texts
    ]


def product(texts):
    found = [[word for word in re.findall(r"\w+", text) if word in PRODUCTS] for text in texts]
    return [words[0] if words else "lamp" for words in found]


def dutch(texts):
    return ["bezorging" if "pakket" in text else "betaling" for text in texts]


def stopped(texts):
    """As if Ctrl-C were pressed at the last rows of `long.csv`."""
    if "The last row." in texts:
        raise KeyboardInterrupt
    return unstopped(texts)


def unstopped(texts):
    return [max(scores, key=scores.get) for scores in sentiment(texts)]


@robuststance.attack(tasks=["sentiment"])
def sign_off(text, rng, device="phone"):
    return f"{text} {rng.choice(['Sent', 'Written'])} on my {device}."
