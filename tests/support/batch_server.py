"""moto's Batch and CloudWatch Logs, with each job run as a process instead of a container.

    python batch_server.py PORT S3_ENDPOINT

A job's process gets what a container would: its command, its variables and a way to S3.
POST /control/QUEUE creates the queue, lists its jobs, and takes these orders:

    fates     for the next jobs: "run" (the default), "hold" (RUNNING until released), "stuck",
              "out-of-memory", "timeout" or "other-version"
    release   let the held jobs run
    outage    answer so many DescribeJobs calls with 503
    quota     the account's Fargate vCPUs, or null to refuse to say
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from io import BytesIO

import boto3
from moto.batch.models import Job
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

PORT, S3 = int(sys.argv[1]), sys.argv[2]
STUCK = "MISCONFIGURATION:JOB_RESOURCE_REQUIREMENT - The job resource requirement is too high"
EXITED = "Essential container in task exited"
# moto takes any size. These are the pairs in botocore's account of ResourceRequirement.
FARGATE_GIB = {
    1: range(2, 9),
    2: range(4, 17),
    4: range(8, 31),
    8: range(16, 61, 4),
    16: range(32, 121, 8),
    32: (60, 120, 244),
}

moto = DomainDispatcherApplication(create_backend_app)
jobs, requests, orders = defaultdict(list), defaultdict(list), {}
describe_plainly = Job.describe


def aws(service):
    return boto3.Session().client(service, endpoint_url=f"http://127.0.0.1:{PORT}")


def start(job):
    job.fate = orders["fates"].pop(0) if orders["fates"] else "run"
    job.request, job.container_reason = requests[job.job_name].pop(), None
    jobs[job.job_queue.name].append(job)
    super(Job, job).start()


def run(job):
    job.status = "RUNNABLE"
    if job.fate == "stuck":
        job.job_stopped_reason = STUCK
    else:
        job.status, job.log_stream_name = "RUNNING", job._stream_name
    while job.fate in ("stuck", "hold") and not job.stop:
        time.sleep(0.05)
    reason = EXITED
    if job.fate == "out-of-memory":
        job.exit_code, job.container_reason = 137, "OutOfMemoryError: Container killed"
    elif job.fate == "timeout":
        job.exit_code, reason = 137, "Job attempt duration exceeded timeout"
    elif not job.stop:
        job.exit_code = execute(job)
    if not job.stop:
        job.job_stopped_reason = reason
    job._mark_stopped(success=job.exit_code == 0)


def execute(job):
    container = describe_plainly(job)["container"]
    command = [sys.executable if word == "python" else word for word in container["command"]]
    if job.fate == "other-version":
        command[3] = "0.0.1"
    passed = ("AWS_ACCESS", "AWS_SECRET", "AWS_DEFAULT", "AWS_EC2", "AWS_CONFIG", "AWS_SHARED")
    passed += ("OPENBLAS_", "NUMBA_", "PYTHONPATH", "TMPDIR")  # the same processor and code
    variables = {name: value for name, value in os.environ.items() if name.startswith(passed)}
    variables |= {"AWS_ENDPOINT_URL": S3}
    variables |= {entry["name"]: entry["value"] for entry in container["environment"]}
    logs, stream = aws("logs"), {"logGroupName": "/newstide", "logStreamName": job._stream_name}
    logs.create_log_stream(**stream)
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout:
            event = {"timestamp": int(1000 * time.time()), "message": line.rstrip() or " "}
            logs.put_log_events(**stream, logEvents=[event])
            if job.stop:
                process.terminate()
    return process.returncode


def describe(job):
    found = describe_plainly(job) | {"isTerminated": job.stop}
    found["container"] |= {"logConfiguration": {"options": {"awslogs-group": "/newstide"}}}
    ending = {"exitCode": job.exit_code, "reason": job.container_reason}
    found["container"] |= {name: value for name, value in ending.items() if value is not None}
    return found


def create(queue):
    batch = aws("batch")
    if not jobs:
        aws("logs").create_log_group(logGroupName="/newstide")
        role = aws("iam").create_role(RoleName="batch", AssumeRolePolicyDocument="{}")["Role"]
        batch.create_compute_environment(
            computeEnvironmentName="newstide", type="UNMANAGED", serviceRole=role["Arn"]
        )
        batch.register_job_definition(
            jobDefinitionName="newstide",
            type="container",
            containerProperties={"image": "newstide", "vcpus": 1, "memory": 2048},
        )
    environment = batch.describe_compute_environments()["computeEnvironments"][0]
    order = [{"order": 1, "computeEnvironment": environment["computeEnvironmentArn"]}]
    batch.create_job_queue(
        jobQueueName=queue, state="ENABLED", priority=1, computeEnvironmentOrder=order
    )
    jobs[queue] = []
    orders.update(fates=[], outage=0, quota=6)


def reply(content, status=200, error=None):
    headers = {"x-amzn-errortype": error} if error else {}
    return Response(json.dumps(content), status, headers, content_type="application/json")


def control(queue, given):
    if queue not in jobs:
        create(queue)
    if given.pop("release", False):
        for job in jobs[queue]:
            job.fate = "run" if job.fate == "hold" else job.fate
    orders.update(given)
    return reply([describe(job) | {"request": job.request} for job in jobs[queue]])


def answer(request):
    """None leaves the request to moto."""
    if request.path.startswith("/control/"):
        return control(request.path.removeprefix("/control/"), request.json)
    if request.headers.get("X-Amz-Target", "").endswith(".GetServiceQuota"):
        if orders["quota"] is None:
            return reply({"message": "Not allowed"}, 400, "AccessDeniedException")
        return reply({"Quota": {"Value": orders["quota"]}})
    if request.path == "/v1/describejobs" and orders["outage"] and any(jobs.values()):
        orders["outage"] -= 1
        return reply({"message": "Service unavailable"}, 503, "ServerException")
    if request.path == "/v1/submitjob":
        body = json.loads(request.get_data())
        wanted = body["containerOverrides"]["resourceRequirements"]
        size = {entry["type"]: int(entry["value"]) for entry in wanted}
        if size["MEMORY"] / 1024 not in FARGATE_GIB.get(size["VCPU"], ()):
            return reply({"message": "Fargate has no such size"}, 400, "ClientException")
        requests[body["jobName"]].append(body)
        request.environ["wsgi.input"] = BytesIO(request.get_data())
    return None


def application(environ, start_response):
    return (answer(Request(environ)) or moto)(environ, start_response)


# Replacing `run` also keeps moto from looking for a Docker engine.
Job.start, Job.run, Job.describe = start, run, describe
make_server("127.0.0.1", PORT, application, threaded=True).serve_forever()
