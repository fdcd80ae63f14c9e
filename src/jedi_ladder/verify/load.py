"""From a verifier's name, folder or Hub id to the verifier."""

import asyncio
import weakref
from contextlib import ExitStack
from pathlib import Path

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.config import BUNDLED_VERIFIERS, JUDGE_PREFIX, Config, has_local_extra
from jedi_ladder.ladder.connect import LOCAL_REMEDY
from jedi_ladder.ladder.policy import ALONE, Score, Setting, Verifier
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.sandbox import Sandbox, open_sandbox
from jedi_ladder.store.files import digest, read_json
from jedi_ladder.verify.blend import BLEND
from jedi_ladder.verify.calibration import CALIBRATION
from jedi_ladder.verify.evidence import WEIGHTS, EvidenceVerifier
from jedi_ladder.verify.full import FullVerifier
from jedi_ladder.verify.judge import (
    JUDGE,
    CalibratedJudge,
    Judge,
    RawJudge,
    prompt_fingerprint,
    read_judge_fit,
)
from jedi_ladder.verify.lm import LanguageModelVerifier
from jedi_ladder.verify.remote import ServedModel
from jedi_ladder.verify.view import View

BUNDLED = Path(__file__).parent / "weights"

_Source = Judge | ServedModel | None
"""The model that a verifier asks, where that must be probed first and closed afterwards."""


def _folder(name: str) -> Path:
    return {"evidence": BUNDLED / "evidence", "lm": BUNDLED / "lm", "full": BUNDLED}.get(name) or Path(name)


def verifier_fingerprint(name: str) -> str:
    """Changes whenever the verifier's scores would, since a calibration names the weights that it fits."""
    if name.startswith(JUDGE_PREFIX):
        return prompt_fingerprint()
    files = (_folder(name) / file for file in (CALIBRATION, BLEND, JUDGE))
    return digest(*(read_json(file) for file in files if file.exists()))


def judge_fingerprints(judge: Judge) -> dict[str, str]:
    """What a judge's calibration holds for."""
    return judge.fingerprints() | {"evidence verifier": verifier_fingerprint("evidence")}


def load_verifier(name: str, trust_code: bool = False, sandbox: Sandbox | None = None) -> Verifier:
    """This blocks, for seconds where there is a language model to load. A sandbox lets it run code.

    A judge or a verifier's server needs settings, and so a `LazyVerifier`.
    """
    return _open(name, Config(verifier=name, trust_verifier_code=trust_code), sandbox)[0]


def _open(name: str, config: Config, sandbox: Sandbox | None) -> tuple[Verifier, _Source]:
    """`name` is what receipts call it."""
    wanted, folder = config.verifier, _folder(config.verifier)
    if wanted.startswith(JUDGE_PREFIX):
        _refuse_sandbox(wanted, sandbox)
        judge = Judge(config.judge(wanted.removeprefix(JUDGE_PREFIX)))
        return RawJudge(name, judge), judge
    if (folder / JUDGE).exists():
        judge = Judge(config.judge(read_judge_fit(folder).name))
        evidence = EvidenceVerifier(name, _folder("evidence"), sandbox)
        return CalibratedJudge(name, judge, evidence, folder, judge_fingerprints(judge)), judge
    if (folder / WEIGHTS).exists():
        return EvidenceVerifier(name, folder, sandbox), None
    folder = _language_model_folder(config)
    if not (folder / BLEND).exists():
        _refuse_sandbox(wanted, sandbox)
        return _language_model(name, folder, config)
    evidence = EvidenceVerifier(name, folder / "evidence", sandbox)
    lm, source = _language_model(name, folder / "lm", config)
    return FullVerifier(name, folder, evidence, lm), source


def _refuse_sandbox(name: str, sandbox: Sandbox | None) -> None:
    if sandbox:
        raise ConfigError(
            f"the verifier {name!r} cannot run code; use 'evidence' or 'full', or drop run_code"
        )


def _language_model_folder(config: Config) -> Path:
    name, folder = config.verifier, _folder(config.verifier)
    if not folder.is_dir() and name.count("/") != 1:
        kinds = ", ".join([*BUNDLED_VERIFIERS, f"{JUDGE_PREFIX}RUNG"])
        raise ConfigError(f"there is no verifier {name!r}; give {kinds}, a folder or a Hub id")
    if config.verifier_server:
        if not folder.is_dir():
            raise ConfigError(
                f"{name} is not a folder; with verifier_server, give one with its {CALIBRATION}"
            )
        return folder
    if not has_local_extra():
        raise ConfigError(
            f"the verifier {name!r} needs torch; {LOCAL_REMEDY}, set verifier_server, "
            "or use the verifier 'evidence'"
        )
    from jedi_ladder.ladder.hardware import model_folder

    return model_folder(str(folder) if folder.is_dir() else name)


def _language_model(name: str, folder: Path, config: Config) -> tuple[LanguageModelVerifier, _Source]:
    if config.verifier_server:
        served = ServedModel(config.verifier_server, folder)
        return LanguageModelVerifier(name, served, served.calibration, View()), served
    from jedi_ladder.verify.checkpoint import load_language_model

    return load_language_model(name, folder, config.trust_verifier_code), None


def _receipt_name(config: Config) -> str:
    if not config.verifier.startswith(JUDGE_PREFIX):
        return config.verifier
    model = config.judge(config.verifier.removeprefix(JUDGE_PREFIX)).model_id
    return f"{JUDGE_PREFIX}{model}{'' if config.profile else ' (uncalibrated)'}"


class LazyVerifier:
    """A verifier that is loaded once, off the event loop, when it is first wanted."""

    def __init__(self, config: Config) -> None:
        self.name, self._config = _receipt_name(config), config
        self._loaded: Verifier | None = None
        self._source: _Source = None
        self._loading = asyncio.Lock()

    async def load(self) -> Verifier:
        async with self._loading:
            if not self._loaded:
                verifier, self._source = await asyncio.to_thread(self._load)
                try:
                    if self._source:
                        await self._source.probe()
                finally:
                    # The server loads on one event loop and serves on another, so no connection is kept.
                    await self.aclose()
                self._loaded = verifier
        return self._loaded

    def _load(self) -> tuple[Verifier, _Source]:
        held = ExitStack()
        weakref.finalize(self, held.close)
        sandbox = held.enter_context(open_sandbox()) if self._config.run_code else None
        return _open(self.name, self._config, sandbox)

    def anticipate(self, task: Task, written: str = "") -> None:
        if self._loaded:
            self._loaded.anticipate(task, written)

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        return await (self._loaded or await self.load()).score(task, answer, setting)

    async def aclose(self) -> None:
        if self._source:
            await self._source.aclose()
