"""Without grades: how likely each answer is to be right, from agreement and the verifier's P.

To chase agreement is to pay the top rung for hard tasks that it gets wrong as well. These labels tell such a
disagreement from one that it would mend. A verifier's level cannot be trusted on new models, so only the
differences between its scores are used, and one that knows nothing gives labels that rank as agreement does.
"""

import numpy as np
from scipy.special import expit, logit

from jedi_ladder.evaluate.metrics import Floats, Labels
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.scoring import LadderScores
from jedi_ladder.profile.forecast import SUREST_LOGIT

# The mean logit of the top rung's answer where it is disputed, and its least lead where none can be compared.
_TOP_LEAD = 0.3


def presumed_right(recording: Recording, scores: LadderScores) -> Floats:
    """`recording` is labelled by agreement, and has a fraction where two answers could not be compared."""
    route = range(len(recording.names))
    scores.cover(recording, [route])
    p = np.array([[score.p_correct for score in scores.along(case, route)] for case in recording.cases])
    logits = np.clip(logit(p), -SUREST_LOGIT, SUREST_LOGIT)
    agrees, differs = recording.right[:, :-1] == 1, recording.right[:, :-1] == 0
    unknown = ~(agrees | differs).all(axis=1)
    disputed = differs[:, -1] & recording.sound[:, -2:].all(axis=1)

    usual, otherwise = _mean(logits, disputed), _mean(logits, unknown)
    raised = max(otherwise[:-1].max() + _TOP_LEAD - otherwise[-1], 0)
    top = expit(logits[:, -1] + np.where(unknown, raised, _TOP_LEAD - usual[-1]))[:, None]
    rival = (1 - top) * expit(logits[:, :-1] - usual[-2])
    return np.hstack([np.select([agrees, differs], [top, rival], p[:, :-1]), top])


def _mean(logits: Floats, rows: Labels) -> Floats:
    return np.asarray(logits[rows].sum(axis=0) / max(rows.sum(), 1))
