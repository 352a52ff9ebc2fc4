"""The CloudFormation template and the worker's image, as far as they can be checked without AWS."""

import json
import os
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import yaml
from cfnlint import api
from cfnlint.decode import cfn_yaml

from newstide.cloud.sizes import SIZES
from newstide.remote.fit_request import FitRequest, fulfil
from newstide.settings.schema import ComputeSettings, ModelSettings, TextSettings
from newstide.stores.artifact_urls import open_artifacts
from newstide.workspace.folder import Workspace
from support.embedding import word_vectors  # noqa: F401
from support.processes import require
from support.studies import new_study

INFRA = Path(__file__).parents[2] / "infra"


@pytest.fixture(scope="module")
def template():
    return cfn_yaml.load(INFRA / "template.yaml")


def resources(template, kind):
    found = [entry for entry in template["Resources"].values() if entry["Type"] == f"AWS::{kind}"]
    assert found
    return [entry["Properties"] for entry in found]


def listed(value):
    return value if isinstance(value, list) else [value]


@pytest.mark.slow
def test_the_template_is_clean_under_cfn_lint():
    assert api.lint((INFRA / "template.yaml").read_text(), regions=["us-east-1"]) == []


def test_no_bare_colon_stands_between_brackets():
    """cfn-lint takes `[s3:GetObject]`, which CloudFormation has refused as malformed YAML."""
    depth = 0
    for token in yaml.scan((INFRA / "template.yaml").read_text()):
        depth += (token.id in "[{") - (token.id in "]}")
        if depth and isinstance(token, yaml.ScalarToken) and token.plain:
            assert ":" not in token.value


def test_only_cloudfront_can_read_a_bucket(template):
    for bucket in resources(template, "S3::Bucket"):
        assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    policies = resources(template, "S3::BucketPolicy")
    statements = [rule for policy in policies for rule in policy["PolicyDocument"]["Statement"]]
    (allowed,) = (rule for rule in statements if rule["Effect"] == "Allow")
    assert allowed["Principal"] == {"Service": "cloudfront.amazonaws.com"}
    assert allowed["Resource"] == {"Fn::Sub": "${SiteBucket.Arn}/*"}
    assert "${Distribution}" in json.dumps(allowed["Condition"])


def test_no_permission_is_wider_than_aws_requires(template):
    roles = [policy for role in resources(template, "IAM::Role") for policy in role["Policies"]]
    policies = roles + resources(template, "IAM::ManagedPolicy")
    rules = [rule for policy in policies for rule in policy["PolicyDocument"]["Statement"]]
    assert not [action for rule in rules for action in listed(rule["Action"]) if "*" in action]
    anywhere = {
        name for rule in rules if rule["Resource"] == "*" for name in listed(rule["Action"])
    }
    assert anywhere == {"ecr:GetAuthorizationToken", "batch:DescribeJobs", "batch:ListJobs"}


@pytest.mark.parametrize("kind", ["nmf", "embedding"])
def test_the_worker_may_write_a_fit_and_nothing_else(template, built, word_vectors, kind):  # noqa: F811
    (policy,) = template["Resources"]["WorkerRole"]["Properties"]["Policies"]
    (rule,) = (r for r in policy["PolicyDocument"]["Statement"] if "s3:PutObject" in r["Action"])
    patterns = [
        arn["Fn::Sub"].replace("${ArtifactBucket.Arn}", "s3://b-1") for arn in rule["Resource"]
    ]
    workspace = Workspace(built.folder)
    url = open_artifacts("s3://b-1", workspace.data).url

    def may_write(key):
        return any(fnmatchcase(f"{url}/{key}/manifest.json", pattern) for pattern in patterns)

    artifacts, text = workspace.artifacts, TextSettings(ngrams=1)
    key = FitRequest(
        selection=workspace.latest("select"), text=text, model=ModelSettings(kind=kind), topics=4
    ).store(artifacts)
    before = set(artifacts.keys())
    fulfil(artifacts, key)
    made = set(artifacts.keys()) - before
    assert made
    assert set(filter(may_write, made)) == made
    assert not may_write(workspace.state.model)


def test_the_templates_defaults_are_newstides(template):
    defaults = {name: entry["Default"] for name, entry in template["Parameters"].items()}
    assert defaults["Name"] == ComputeSettings().queue == ComputeSettings().job_definition
    assert defaults["MaxVcpus"] >= SIZES[-1].vcpus


def test_cloudfront_serves_a_folders_index(template):
    (function,) = resources(template, "CloudFront::Function")
    paths = ["/", "/s11/", "/s11/assets/app.js", "/a/s11"]
    script = f"console.log(JSON.stringify({paths}.map(uri => handler({{request: {{uri}}}}))))"
    printed = subprocess.check_output([require("node"), "-e", function["FunctionCode"] + script])
    *passed, redirect = json.loads(printed)
    assert [request["uri"] for request in passed] == ["/index.html", "/s11/index.html", paths[2]]
    assert redirect == {"statusCode": 301, "headers": {"location": {"value": "./s11/"}}}


def test_the_image_is_pinned_and_not_root_and_gets_the_files_that_it_copies():
    dockerfile = (INFRA / "Dockerfile").read_text()
    assert re.findall(r"^USER (.*)", dockerfile, re.M) == ["newstide"]
    for image in re.findall(r"^FROM (\S+)", dockerfile, re.M):
        assert image == "base" or re.match(r"python:\d+\.\d+\.\d+-", image)
    sent = re.findall(r"^!(.*)", (INFRA.parent / ".dockerignore").read_text(), re.M)
    for source in re.search(r"^COPY (infra.*) \S+$", dockerfile, re.M)[1].split():
        assert list(INFRA.parent.glob(source))
        assert source.partition("/")[0] in sent


def test_a_builder_without_avx2_runs_nothing_that_needs_it():
    script = f"""import runpy, sys, llvmlite.binding
llvmlite.binding.get_host_cpu_features = lambda: {{"sse4.2": True, "avx2": False}}
runpy.run_path({str(INFRA / "compile_kernels.py")!r}, run_name="__main__")
print(sorted({{"polars", "numba", "newstide"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.large
def test_the_image_has_every_kernel_that_a_job_needs(built, s3, tmp_path):
    from newstide.cloud.version import code_version

    image = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, INFRA / "compile_kernels.py"], env=image, check=True)
    compiled = set((tmp_path / "cache").rglob("*.nbc"))
    workspace = Workspace(built.folder)
    artifacts, settings = open_artifacts(s3.url, workspace.data), workspace.settings
    text = settings.text.model_copy(update={"ngrams": 3})
    key = FitRequest(
        selection=workspace.latest("select"), text=text, model=settings.model, topics=70
    ).store(artifacts)
    artifacts.share([key])

    job = [sys.executable, "-m", "newstide.remote.worker", code_version(), artifacts.url, key]
    subprocess.run(job, env=image, check=True)
    assert set((tmp_path / "cache").rglob("*.nbc")) == compiled != set()


@pytest.mark.parametrize("page", ["aws.md", "scaling.md"])
def test_the_docs_settings_are_valid(page, tmp_path):
    examples = re.findall(r"```toml\n(.*?)```", (INFRA.parent / "docs" / page).read_text(), re.S)
    assert examples
    for example in examples:
        assert Workspace(new_study(tmp_path, example).folder).settings.store.artifacts
