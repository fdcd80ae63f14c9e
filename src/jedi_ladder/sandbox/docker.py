"""The portable back end: one short-lived container a run."""

import os
from contextlib import closing

from jedi_ladder.errors import SandboxError
from jedi_ladder.sandbox.base import ENVIRONMENT, SCRATCH_FOLDERS, SUPERVISOR, Limits, Sandbox

DEFAULT_IMAGE = "python:3.13-slim"


class Docker(Sandbox):
    name = "docker"
    remedy = "start Docker and pull the image that JEDI_SANDBOX_IMAGE names, by default " + DEFAULT_IMAGE

    def __init__(self) -> None:
        super().__init__()
        try:
            import docker
        except ImportError as error:
            raise SandboxError("the Docker SDK is missing: pip install docker") from error
        # The SDK lets through the errors of `requests`, which are OSErrors.
        self._faults = (docker.errors.DockerException, OSError)
        self._image = os.environ.get("JEDI_SANDBOX_IMAGE") or DEFAULT_IMAGE
        try:
            self._client = docker.from_env()
        except self._faults as error:
            raise _fault(error) from error

    def _supervise(self, request: bytes, user: int, limits: Limits) -> tuple[bytes, bytes]:
        # The supervisor looks only so often; the kernel's limit stands behind it, and counts scratch files.
        memory = limits.memory_bytes + len(SCRATCH_FOLDERS) * limits.scratch_bytes
        try:
            container = self._client.containers.create(
                self._image,
                entrypoint=["python3", "-c", SUPERVISOR],
                environment=ENVIRONMENT,
                stdin_open=True,
                init=False,
                user=f"{user}:{user}",
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                network_mode="none",
                hostname="sandbox",
                read_only=True,
                tmpfs=dict.fromkeys(SCRATCH_FOLDERS, f"size={limits.scratch_bytes},uid={user}"),
                working_dir="/tmp",
                mem_limit=memory,
                memswap_limit=memory,
                pids_limit=limits.processes + 16,  # The runtime starts threads of its own.
                log_config={"type": "json-file"},  # The daemon's default may not be readable.
                labels=["jedi-sandbox"],
            )
            try:
                attached = container.attach_socket(params={"stdin": 1, "stream": 1})
                # For a Unix socket the SDK returns a read-only file around it.
                with closing(getattr(attached, "_sock", attached)) as stdin, closing(attached._response):
                    container.start()
                    stdin.sendall(request)
                    container.wait(timeout=limits.patience)
                return container.logs(stderr=False), container.logs(stdout=False)
            finally:
                container.remove(force=True, v=True)
        except self._faults as error:
            raise _fault(error) from error

    def close(self) -> None:
        self._client.close()


def _fault(error: Exception) -> SandboxError:
    return SandboxError("Docker failed: " + " ".join(str(getattr(error, "explanation", error)).split()))
