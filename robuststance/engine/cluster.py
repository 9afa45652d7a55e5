"""Running shards on a Dask cluster, with results in the order of the single-process run."""

from __future__ import annotations

import logging
import os
import pickle
import shutil
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from typing import Any
from uuid import uuid4

from robuststance import __version__
from robuststance.core import InputError, ModelError, Progress, Row
from robuststance.engine.job import SHARD_ROWS, Job, Shard
from robuststance.loading import loaded_code

_SHARDS_PER_WORKER = 8
_QUEUED_PER_WORKER = 3
_CONNECT_SECONDS = 10
_SECONDS_BETWEEN_LOOKS = 2
_SECONDS_WITHOUT_WORKERS = 30

log = logging.getLogger("robuststance")

# A worker keeps its job, and so its loaded model, between shards, and runs one shard at a time.
_jobs: dict[str, Job] = {}
_one_at_a_time = threading.Lock()


def _run_shard(
    run: str,
    description: bytes,
    version: str,
    code: Mapping[str, str],
    gpus: Sequence[str],
    shard: Shard,
) -> bytes:
    from distributed import get_worker

    with _one_at_a_time:
        if run not in _jobs:
            if gpus:
                os.environ["CUDA_VISIBLE_DEVICES"] = gpus[int(get_worker().name) % len(gpus)]
            _jobs.clear()
            loaded_code.clear()
            _refuse_other_version(version, __version__)
            _jobs[run] = pickle.loads(description)
        for source, digest in loaded_code.items():
            if code.get(source, digest) != digest:
                raise InputError(
                    f"A worker has other contents in {source}. Copy it to every worker."
                )
        job = _jobs[run]
        # As bytes, since Dask would otherwise walk through every row to size and pack it.
        return pickle.dumps((job.run(shard), job.predictor.spellings))


def _refuse_other_version(ours: str, theirs: str) -> None:
    if theirs != ours:
        raise InputError(
            f"On a worker robuststance is {theirs}, and here {ours}. Install one version on all."
        )


class Cluster:
    def __init__(self, client: Any, gpus: Sequence[str] = ()) -> None:
        self._client = client
        self._gpus = gpus

    @property
    def workers(self) -> int:
        return max(len(self._client.nthreads()), 1)

    def shard_rows(self, total: int) -> int:
        return min(SHARD_ROWS, -(-total // (self.workers * _SHARDS_PER_WORKER)))

    def run(
        self, job: Job, shards: Iterable[Shard], total: int, progress: Progress
    ) -> Iterator[list[Row]]:
        run = uuid4().hex
        # A task rather than scattered data: the scheduler can make it again if its worker dies.
        description = self._client.submit(bytes, _describe(job), key=f"job-{run}")
        code = dict(loaded_code)
        queued: deque[tuple[Any, int]] = deque()
        done = 0

        def oldest() -> list[Row]:
            nonlocal done
            future, size = queued.popleft()
            rows, spellings = self._result(future)
            # The labels of a model that declares none are learnt from its answers, here too.
            for spelling in sorted(spellings):
                job.predictor.labels.to_data(spelling)
            done += size
            progress("Attacking", done, total)
            return rows

        progress("Attacking", 0, total)
        for number, shard in enumerate(shards):
            arguments = run, description, __version__, code, self._gpus, shard
            key = f"shard-{run}-{number}"
            future = self._client.submit(_run_shard, *arguments, key=key, priority=-number)
            queued.append((future, len(shard.examples)))
            if len(queued) > self.workers * _QUEUED_PER_WORKER:
                yield oldest()
        while queued:
            yield oldest()

    def _result(self, future: Any) -> tuple[list[Row], set[str]]:
        from distributed import KilledWorker

        alone = 0.0
        while True:
            try:
                rows, spellings = pickle.loads(future.result(timeout=_SECONDS_BETWEEN_LOOKS))
                return rows, spellings
            except KilledWorker as error:
                raise ModelError(
                    "Every worker that took one of the shards died. "
                    "If memory ran out, use fewer workers."
                ) from error
            except CancelledError as error:
                raise ModelError("The Dask scheduler has gone, or cancelled the run.") from error
            except TimeoutError:
                if future.status == "error":  # The shard's own, and not that of the wait.
                    raise
            if self._client.nthreads():
                alone = 0
            else:
                if not alone:
                    log.warning(
                        "No worker is left. Waiting %d s for one.", _SECONDS_WITHOUT_WORKERS
                    )
                alone += _SECONDS_BETWEEN_LOOKS
                if alone > _SECONDS_WITHOUT_WORKERS:
                    raise ModelError("No worker is left. If memory ran out, give the workers more.")


def _describe(job: Job) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(job))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"The classifier or an attack cannot be sent to workers: {error}. "
            "Name it as a folder, a hub id or FILE.py:NAME, which each worker loads for itself."
        ) from error


@contextmanager
def connect(workers: int | None, scheduler: str | None, timeout: float) -> Iterator[Cluster]:
    """Joins the cluster at `scheduler`, or starts `workers` processes on this machine."""
    if find_spec("distributed") is None:
        raise InputError(
            "--workers and --scheduler need Dask: install robuststance's `dask` extra."
        )
    from distributed import Client

    with ExitStack() as stack:
        if workers:
            client = stack.enter_context(Client(stack.enter_context(_local_cluster(workers))))
            yield Cluster(client, _gpus())
            return
        try:
            client = stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        if not client.nthreads():
            log.info("Waiting up to %g s for a worker to join %s.", timeout, scheduler)
            try:
                client.wait_for_workers(1, timeout)
            except TimeoutError:
                raise ModelError(
                    f"No worker joined {scheduler} within {timeout:g} s. Start one, or allow a "
                    "batch queue longer with --timeout."
                ) from None
        # A lambda travels by value, so that a worker of any version can answer.
        versions = client.run(
            lambda: find_spec("robuststance") and __import__("robuststance").__version__
        )
        for theirs in versions.values():
            _refuse_other_version(__version__, theirs or "not installed")
        yield Cluster(client)


@contextmanager
def _local_cluster(workers: int) -> Iterator[Any]:
    import dask
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    threads = os.environ.get("OMP_NUM_THREADS") or str(max(CPU_COUNT // workers, 1))
    environment = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], threads)
    with (
        _environment_restored(),
        _scratch_folder() as scratch,
        dask.config.set(
            {"distributed.nanny.pre-spawn-environ": environment, "temporary-directory": scratch}
        ),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            # Dask would take a model's weights for a leak, and pause the worker.
            memory_limit=0,
            silence_logs=logging.ERROR,
        ) as cluster,
    ):
        yield cluster


@contextmanager
def _scratch_folder() -> Iterator[str]:
    """loky's tracker removes it if this process is killed."""
    from loky.backend import resource_tracker

    with tempfile.TemporaryDirectory(prefix="robuststance-", ignore_cleanup_errors=True) as folder:
        resource_tracker.register(folder, "folder")
        try:
            yield folder
        finally:
            resource_tracker.unregister(folder, "folder")


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Dask sets its workers' variables in the process that starts them."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before:
            del os.environ[name]
        os.environ.update(before)


def _gpus() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in visible.split(",") if gpu]
    if shutil.which("nvidia-smi") is None:
        return []
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    with suppress(subprocess.SubprocessError):
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=60
        ).stdout.split()
    return []
