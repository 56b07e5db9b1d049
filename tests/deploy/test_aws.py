"""The real boto3 calls, answered by moto."""

import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import boto3
import httpx
import pytest
from botocore.client import BaseClient
from botocore.exceptions import ClientError
from moto import mock_aws

from semantic_loop.errors import ConfigurationError, UnavailableError
from semantic_loop_cli.deploy.deployment import Address, Deployment
from semantic_loop_cli.deploy.targets import Target
from semantic_loop_functions import learn, select
from semantic_loop_functions.runtime.declaration import discover
from tests.support.cli import run_cli
from tests.support.functions import ADMIN
from tests.support.loopback import serve

REGION = "eu-west-1"
ARN = f"{REGION}:123456789012"


@pytest.fixture(autouse=True)
def aws(settings, tiny_bundles):
    with mock_aws(config={"core": {"reset_boto3_session": False}}):
        yield partial(boto3.client, region_name=REGION)


def deployment(*functions, definition=None, **options):
    target = Target(cloud="aws", **{"region": REGION} | options)
    return Deployment(target, list(functions) or discover(), definition or {}, os.environ)


def plan(one):
    return one.plan(Path(mkdtemp(dir=Path.cwd())))


def deploy(one):
    one.apply(changes := plan(one))
    return [f"{change.action} {change.subject}" for change in changes]


def grants(aws, role):
    policy = aws("iam").get_role_policy(RoleName=role, PolicyName="semantic-loop")
    return {each["Action"]: each["Resource"] for each in policy["PolicyDocument"]["Statement"]}


def test_every_function_is_deployed_as_declared_and_a_second_run_changes_nothing(aws):
    deploy(deployment())

    deployed = {f["FunctionName"]: f for f in aws("lambda").list_functions()["Functions"]}
    assert {name: (f["MemorySize"], f["Timeout"]) for name, f in deployed.items()} == {
        f"semantic-loop-{f.name}": (f.memory_mb, f.timeout_seconds) for f in discover()
    }
    schedules = aws("scheduler").list_schedules()["Schedules"]
    assert {each["Name"] for each in schedules} == {
        f"semantic-loop-{f.name}" for f in discover() if f.schedule
    }
    groups = aws("logs").describe_log_groups()["logGroups"]
    assert [group["retentionInDays"] for group in groups] == [30] * len(deployed)
    assert ADMIN not in str(deployed)
    assert deploy(deployment()) == []


def test_a_function_is_public_and_may_touch_only_its_own_secrets_and_logs(aws):
    deploy(deployment(learn.function))

    name, logs = "semantic-loop-learn", f"arn:aws:logs:{ARN}:log-group:/aws/lambda"
    assert grants(aws, name) == {
        "ssm:GetParameter": f"arn:aws:ssm:{ARN}:parameter/semantic-loop/learn",
        "logs:CreateLogStream": f"{logs}/{name}:*",
        "logs:PutLogEvents": f"{logs}/{name}:*",
    }
    assert grants(aws, f"{name}-scheduler") == {
        "lambda:InvokeFunction": f"arn:aws:lambda:{ARN}:function:{name}"
    }
    policy = json.loads(aws("lambda").get_policy(FunctionName=name)["Policy"])
    assert {each["Action"] for each in policy["Statement"]} == {
        "lambda:InvokeFunctionUrl",
        "lambda:InvokeFunction",
    }
    secrets = aws("ssm").get_parameter(Name="/semantic-loop/learn", WithDecryption=True)
    assert secrets["Parameter"]["Type"] == "SecureString"
    assert json.loads(secrets["Parameter"]["Value"])["SEMANTIC_LOOP_API_KEY"] == ADMIN


def test_each_kind_of_change_touches_only_what_it_must(monkeypatch):
    classic = {"policy": "classic"}
    deploy(deployment(learn.function))

    new_code = deployment(learn.function, definition=classic)
    assert deploy(new_code) == ["update function semantic-loop-learn"]

    monkeypatch.setenv("SEMANTIC_LOOP_API_KEY", "a-new-admin-key")
    assert deploy(new_code) == [
        "update secrets /semantic-loop/learn",
        "update function semantic-loop-learn",
    ]

    hourly = replace(learn.function, schedule=replace(learn.function.schedule, every_minutes=60))
    assert deploy(deployment(hourly, definition=classic)) == ["update schedule semantic-loop-learn"]

    unscheduled = deployment(replace(learn.function, schedule=None), definition=classic)
    assert deploy(unscheduled) == [
        "delete schedule semantic-loop-learn",
        "delete role semantic-loop-learn-scheduler",
    ]
    assert deploy(unscheduled) == []


def refuse(client, operation, message, times):
    """Make one of a client's calls fail at first, as AWS would."""
    errors = [ClientError({"Error": {"Code": "Refused", "Message": message}}, operation)] * times

    def before_call(**_):
        if errors:
            raise errors.pop()

    client.meta.events.register(f"before-call.*.{operation}", before_call)


def test_a_run_that_fails_halfway_through_a_resource_is_resumed():
    one = deployment(select.function)
    halfway = {"logs": "PutRetentionPolicy", "iam": "PutRolePolicy", "lambda_": "AddPermission"}
    for service, operation in halfway.items():
        refuse(getattr(one.cloud._account, service), operation, "not today", times=1)

    for unfinished in ("log group", "role", "public address"):
        with pytest.raises(UnavailableError, match=f"create {unfinished} .*not today"):
            deploy(one)
        assert plan(one)[0].subject.startswith(unfinished)

    assert deploy(one) == ["update public address of semantic-loop-select"]
    assert deploy(one) == []


def test_it_waits_for_a_new_role_to_be_known_and_for_a_busy_function():
    one = deployment(select.function)
    unknown = "The role defined for the function cannot be assumed by Lambda."
    busy = "The function could not be updated due to a concurrent update operation."
    refuse(one.cloud._account.lambda_, "CreateFunction", unknown, times=1)
    refuse(one.cloud._account.lambda_, "AddPermission", busy, times=1)

    deploy(one)

    assert deploy(one) == []


def test_a_change_that_an_earlier_run_left_under_way_is_seen_through():
    one = deployment(select.function)
    deploy(one)
    statuses = ["InProgress", "InProgress", "Failed"]  # The plan asks twice, and then it waits.

    def report(parsed, **_):
        if statuses:
            parsed["Configuration"]["LastUpdateStatus"] = statuses.pop(0)

    one.cloud._account.lambda_.meta.events.register("after-call.*.GetFunction", report)

    with pytest.raises(UnavailableError, match=r"update function .* terminal failure"):
        deploy(one)


def test_a_paused_schedule_stays_paused_when_it_is_updated(aws):
    deploy(deployment(learn.function))
    scheduler, name = aws("scheduler"), "semantic-loop-learn"
    kept = ("Name", "Description", "FlexibleTimeWindow", "Target")
    settings = {key: scheduler.get_schedule(Name=name)[key] for key in kept}
    scheduler.update_schedule(**settings, ScheduleExpression="rate(1 days)", State="DISABLED")

    assert deploy(deployment(learn.function)) == [f"update schedule {name}"]
    assert scheduler.get_schedule(Name=name)["State"] == "DISABLED"


def test_it_takes_over_nothing_that_it_did_not_make(aws):
    deploy(deployment(select.function, region="us-east-1"))

    with pytest.raises(ConfigurationError, match=r"role semantic-loop-select\. Choose another"):
        deploy(deployment(select.function))
    assert aws("ssm").describe_parameters()["Parameters"] == []


def test_destroying_removes_only_what_it_made(aws):
    deploy(deployment(select.function, learn.function))
    deploy(deployment(select.function, name="staging"))
    aws("ssm").put_parameter(Name="/semantic-loop/seed", Value="theirs", Type="String")
    bucket = f"semantic-loop-123456789012-{REGION}"  # As people commonly name theirs.
    aws("s3").create_bucket(Bucket=bucket, CreateBucketConfiguration={"LocationConstraint": REGION})
    destroy = ("deploy", "aws", "--region", REGION, "--destroy", "--yes")

    assert run_cli(*destroy, "--only", "learn").code == 0
    assert deploy(deployment(select.function)) == []
    assert run_cli(*destroy).code == 0

    left = [
        *(each["FunctionName"] for each in aws("lambda").list_functions()["Functions"]),
        *(each["RoleName"] for each in aws("iam").list_roles()["Roles"]),
        *(each["Name"] for each in aws("s3").list_buckets()["Buckets"]),
        *(each["Name"] for each in aws("ssm").describe_parameters()["Parameters"]),
        *(each["Name"] for each in aws("scheduler").list_schedules()["Schedules"]),
        *(each["logGroupName"] for each in aws("logs").describe_log_groups()["logGroups"]),
    ]
    assert [name for name in left if "staging" not in name] == [bucket, "/semantic-loop/seed"]
    assert deploy(deployment(select.function, name="staging")) == []


def test_an_account_that_caps_memory_is_told_of_the_option_and_then_deploys(aws, monkeypatch):
    def capped(client, operation, arguments):
        if arguments.get("MemorySize", 0) > 512:
            message = (
                "'MemorySize' value failed to satisfy constraint: Member must have value less than"
                " or equal to 512"
            )
            error = {"Code": "ValidationException", "Message": message}
            raise ClientError({"Error": error}, operation)
        return call(client, operation, arguments)

    call = BaseClient._make_api_call
    monkeypatch.setattr(BaseClient, "_make_api_call", capped)
    monkeypatch.setattr(Deployment, "verify", _unchecked)
    command = ("deploy", "aws", "--region", REGION, "--only", "select,ingest")

    assert "again with --memory 512" in run_cli(*command).err
    done = run_cli(*command, "--memory", "512")

    assert [f["MemorySize"] for f in aws("lambda").list_functions()["Functions"]] == [512, 512]
    assert 'src="https://select/script.js" data-ingest="https://ingest"' in done.out
    url = aws("lambda").get_function_url_config(FunctionName="semantic-loop-select")
    assert not url.get("Cors")  # With any, Lambda would answer preflights in the function's place.


def _unchecked(deployment, client):
    names = [function.name for function in deployment.functions]
    return [Address(function=name, url=f"https://{name}", problem=None) for name in names]


def test_the_health_check_asks_each_address_and_quotes_a_failure():
    both = deployment(select.function, learn.function)
    deploy(both)

    def answer(request):
        assert request.headers["x-api-key"] == ADMIN
        is_well = request.url.path == "/select/health"
        return httpx.Response(200) if is_well else httpx.Response(503, text="no database")

    well, unwell = both.verify(httpx.Client(transport=httpx.MockTransport(answer)), 0)

    assert well.url.startswith("https://")
    assert (well.problem, unwell.problem) == (None, "503 no database")


def test_the_key_is_not_sent_to_an_address_that_an_emulator_made_up(monkeypatch):
    reply = {"FunctionUrl": "https://made-up.lambda-url.invalid/"}

    with serve(lambda request: reply) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL_LAMBDA", url)
        client = httpx.Client(transport=httpx.MockTransport(pytest.fail))
        (address,) = deployment(select.function).verify(client)

    assert (address.url, address.checked) == (f"{reply['FunctionUrl']}select", False)
