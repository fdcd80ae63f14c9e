"""From a verifier's name, folder or Hub id to the verifier."""

import asyncio
from pathlib import Path

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.config import BUNDLED_VERIFIERS, Config, has_local_extra
from jedi_ladder.ladder.connect import LOCAL_REMEDY
from jedi_ladder.ladder.policy import ALONE, Score, Setting, Verifier
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.store.files import digest, read_json
from jedi_ladder.verify.calibration import CALIBRATION
from jedi_ladder.verify.evidence import WEIGHTS, EvidenceVerifier

BUNDLED = Path(__file__).parent / "weights"


def _folder(name: str) -> Path:
    return {"evidence": BUNDLED / "evidence", "lm": BUNDLED / "lm", "full": BUNDLED}.get(name) or Path(name)


def verifier_fingerprint(name: str) -> str:
    """Changes whenever the verifier's scores would, since a calibration names the weights that it fits."""
    files = (_folder(name) / file for file in (CALIBRATION, "full.json"))
    return digest(*(read_json(file) for file in files if file.exists()))


def load_verifier(name: str, trust_code: bool = False) -> Verifier:
    """This blocks, for seconds where there is a language model to load."""
    folder = _folder(name)
    if (folder / WEIGHTS).exists():
        return EvidenceVerifier.load(name, folder)
    if not folder.is_dir() and name.count("/") != 1:
        raise ConfigError(
            f"there is no verifier {name!r}; give {', '.join(BUNDLED_VERIFIERS)}, a folder or a Hub id"
        )
    if not has_local_extra():
        raise ConfigError(
            f"the verifier {name!r} needs torch; {LOCAL_REMEDY}, or use the verifier 'evidence'"
        )

    from jedi_ladder.ladder.hardware import model_folder
    from jedi_ladder.verify.full import BLEND, FullVerifier
    from jedi_ladder.verify.lm import LanguageModelVerifier

    folder = model_folder(str(folder) if folder.is_dir() else name)
    if (folder / BLEND).exists():
        return FullVerifier(name, folder, trust_code)
    return LanguageModelVerifier.load(name, folder, trust_code)


class LazyVerifier:
    """A verifier that is loaded once, off the event loop, when it is first wanted."""

    def __init__(self, config: Config) -> None:
        self.name, self._trust_code = config.verifier, config.trust_verifier_code
        self._loaded: Verifier | None = None
        self._loading = asyncio.Lock()

    async def load(self) -> Verifier:
        async with self._loading:
            self._loaded = self._loaded or await asyncio.to_thread(load_verifier, self.name, self._trust_code)
        return self._loaded

    def anticipate(self, task: Task, written: str = "") -> None:
        pass

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        return await (self._loaded or await self.load()).score(task, answer, setting)
