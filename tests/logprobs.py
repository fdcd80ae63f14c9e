"""Scripted first tokens, as a server with logprobs lists them."""

import math
import re

from fakes import completion


def listing(chances, usage=(100, 1)):
    body = completion("A", "length", usage)
    top = [{"token": token, "logprob": math.log(p) if p else -9999} for token, p in chances.items()]
    body["choices"][0]["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
    return body


def text_of(request):
    return request["messages"][-1]["content"]


def believing(weights, lean=1):
    """A model that weighs each option by its first word, wherever it stands. `lean` favours the letter A."""

    def weight(option):
        return weights.get(option.partition(":")[0], 1)

    def reply(request):
        question = text_of(request).rpartition('"""')[2]
        odds = {letter: weight(option) for letter, option in re.findall(r"^([A-Z])\. (.*)", question, re.M)}
        if odds:
            odds["A"] *= lean
        else:
            odds = {"Yes": weight(question.splitlines()[-1]), "No": 1}
        return listing({token: value / sum(odds.values()) for token, value in odds.items()})

    return reply
