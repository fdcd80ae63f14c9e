"""The one object through which the gateway reports what it served."""

from typing import Self

from fastapi import APIRouter

from jedi_ladder.gateway.watch.served import Served
from jedi_ladder.ladder.config import Config


class Watch:
    def __init__(self, config: Config) -> None:
        self.routes, self.pages = APIRouter(), APIRouter()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None: ...

    def record(self, served: Served) -> None: ...

    def refused(self, status: int) -> None: ...
