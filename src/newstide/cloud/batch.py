"""Run one command on AWS Batch, and leave no paid machine behind."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from newstide.cloud.clients import client, code_of, explained
from newstide.cloud.messages import OUT_OF_MEMORY, Receiver
from newstide.cloud.sizes import Size, check_quota
from newstide.errors import NewstideError
from newstide.settings.schema import ComputeSettings

log = logging.getLogger(__name__)

Job = dict[str, Any]

_FINISHED = ("SUCCEEDED", "FAILED")
_LONGEST_PAUSE = 5.0  # seconds between two looks at a job
_LOG_DELAYS = (1, 2, 4)  # CloudWatch may get a job's last lines after Batch reports its end
_SETTINGS = "Check `queue` and `job_definition` under [compute], and your AWS region."


class BatchQueue:
    """A study's jobs. Batch has no idempotency token, so they are found by their names."""

    def __init__(self, compute: ComputeSettings, study: str) -> None:
        self._compute, self._prefix = compute, f"newstide-{study}-"
        self._batch = client("batch")
        self._known: list[str] = []  # a new job may not be listed at once

    def run(
        self, work: str, command: list[str], sizes: Sequence[Size], on_poll: Callable[[], None]
    ) -> None:
        """Wait for the job that is doing `work`, or start one. Each size is tried once."""
        for size in sizes:
            name, jobs = f"{self._prefix}{work}-{size.gib}g", self._jobs()
            job = next((job for job in jobs if job["jobName"] == name), None)
            if not (job and _ran_out_of_memory(job)):
                self._end([other for other in jobs if other is not job], "Another job replaces it.")
                if job and _is_active(job):
                    log.info(f"Attached to AWS Batch job {job['jobId']}, which is under way.")
                    self._known.append(id_ := job["jobId"])
                else:
                    id_ = self._submit(name, command, size)
                job, failure = self._follow(id_, on_poll)
                if job["status"] == "SUCCEEDED":
                    return
                if not _ran_out_of_memory(job):
                    raise NewstideError(failure or _why_failed(job))
            log.warning(f"The fit ran out of memory on a worker with {size}.")
        raise NewstideError(
            f"The fit ran out of memory with {sizes[-1].gib} GiB. Set a larger `memory_gib` under "
            "[compute], or lower `max_terms` or `topics`."
        )

    def end_all(self, reason: str) -> None:
        self._end(self._jobs(), reason)

    @property
    def has_followed_a_job(self) -> bool:
        return bool(self._known)

    def _jobs(self) -> list[Job]:
        """List the study's jobs, newest first. AWS remembers a finished one for about a week."""
        with explained("list the AWS Batch jobs", _SETTINGS):
            pages = self._batch.get_paginator("list_jobs").paginate(
                jobQueue=self._compute.queue,
                filters=[{"name": "JOB_NAME", "values": [f"{self._prefix}*"]}],
            )
            listed = [job["jobId"] for page in pages for job in page["jobSummaryList"]]
        jobs = self._describe(list(dict.fromkeys([*self._known, *listed]))[:100])
        return sorted(jobs, key=lambda job: job["createdAt"], reverse=True)

    def _describe(self, ids: list[str]) -> list[Job]:
        with explained("ask AWS Batch about the job"):
            return list(self._batch.describe_jobs(jobs=ids)["jobs"]) if ids else []

    def _submit(self, name: str, command: list[str], size: Size) -> str:
        if warning := check_quota(size):
            log.warning(warning)
        threads = ("NUMBA_NUM_THREADS", "POLARS_MAX_THREADS")
        with explained("submit the job to AWS Batch", _SETTINGS):
            id_: str = self._batch.submit_job(
                jobName=name,
                jobQueue=self._compute.queue,
                jobDefinition=self._compute.job_definition,
                timeout={"attemptDurationSeconds": 60 * self._compute.deadline_minutes},
                retryStrategy={"attempts": 1},
                containerOverrides={
                    "command": command,
                    "environment": [{"name": name, "value": str(size.vcpus)} for name in threads],
                    "resourceRequirements": [
                        {"type": "VCPU", "value": str(size.vcpus)},
                        {"type": "MEMORY", "value": str(1024 * size.gib)},
                    ],
                },
            )["jobId"]
        self._known.append(id_)
        log.info(f"Submitted AWS Batch job {id_}, with {size}.")
        # botocore sends a request again when the reply is lost, which starts a second job.
        twins = [job for job in self._jobs() if job["jobName"] == name and job["jobId"] != id_]
        self._end(twins, "It was submitted twice.")
        return id_

    def _follow(self, id_: str, on_poll: Callable[[], None]) -> tuple[Job, str | None]:
        """Wait for the job to finish. Returns it, and the worker's error message if it failed."""
        tail, pause, began = _LogTail(), 0.25, time.monotonic()
        unlisted: Job = {"jobId": id_, "status": "SUBMITTED"}
        while True:
            job = next(iter(self._describe([id_])), unlisted)
            tail.read(job)
            if job["status"] in _FINISHED:
                break
            waited = (time.monotonic() - began) / 60
            if job["status"] != "RUNNING" and waited > self._compute.queue_minutes:
                self._end([job], "It waited too long to start.")
                raise NewstideError(
                    f"AWS Batch job {id_} was still {job['status']} after "
                    f"{self._compute.queue_minutes:g} minutes, and was cancelled. AWS's reason: "
                    f"{_reason(job)}. Check the account's Fargate quota and the compute "
                    "environment, or raise `queue_minutes` under [compute]."
                )
            on_poll()
            time.sleep(pause)
            pause = min(1.2 * pause, _LONGEST_PAUSE)
        if job.get("container", {}).get("exitCode") == 1:
            for delay in _LOG_DELAYS:
                if not tail.receiver.ended:
                    time.sleep(delay)
                    tail.read(job)
        return job, tail.receiver.failure

    def _end(self, jobs: list[Job], reason: str) -> None:
        for job in filter(_is_active, jobs):
            with explained(f"end AWS Batch job {job['jobId']}"):
                self._batch.terminate_job(jobId=job["jobId"], reason=f"newstide: {reason}")
            log.info(f"Ended AWS Batch job {job['jobId']}. {reason}")


class _LogTail:
    def __init__(self) -> None:
        self.receiver = Receiver()
        self._logs = client("logs")
        self._position: dict[str, str] = {}
        self._readable = True

    def read(self, job: Job) -> None:
        container = job.get("container", {})
        options = container.get("logConfiguration", {}).get("options", {})
        while self._readable and (stream := container.get("logStreamName")):
            try:
                reply = self._logs.get_log_events(
                    logGroupName=options.get("awslogs-group", "/aws/batch/job"),
                    logStreamName=stream,
                    startFromHead=True,
                    **self._position,
                )
            except (BotoCoreError, ClientError) as error:
                # The stream comes late, and a fit is not given up for want of its log.
                if isinstance(error, ClientError) and code_of(error).startswith("AccessDenied"):
                    log.warning("Your AWS credentials may not read the worker's log.")
                    self._readable = False
                return
            for event in reply["events"]:
                self.receiver.receive(event["message"])
            position = {"nextToken": reply["nextForwardToken"]}
            if position == self._position:
                return
            self._position = position


def _was_ended(job: Job) -> bool:
    return bool(job.get("isTerminated") or job.get("isCancelled"))


def _is_active(job: Job) -> bool:
    return job["status"] not in _FINISHED and not _was_ended(job)


def _reason(job: Job) -> str:
    reasons = job.get("statusReason"), job.get("container", {}).get("reason")
    return "; ".join(reason.rstrip(".") for reason in reasons if reason) or "none was given"


def _why_failed(job: Job) -> str:
    advice = "Its page in the AWS Batch console has the details and the log."
    if "exceeded timeout" in _reason(job):
        advice = "Raise `deadline_minutes` under [compute]."
    elif "CannotPullContainer" in _reason(job):
        advice = "Check that the worker's image has been pushed."
    return f"AWS Batch job {job['jobId']} failed: {_reason(job)}. {advice}"


def _ran_out_of_memory(job: Job) -> bool:
    if job["status"] != "FAILED" or _was_ended(job):
        return False
    status, reason = job.get("container", {}).get("exitCode"), _reason(job)
    # 137 is SIGKILL, which also ends a job at its deadline; AWS then gives another reason.
    killed = status == 137 and reason.startswith("Essential container")
    return killed or status == OUT_OF_MEMORY or "OutOfMemory" in reason
