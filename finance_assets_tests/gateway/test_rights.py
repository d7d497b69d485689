"""What each caller may change, and who a launch names. These also hold Dagster to what `gateway/private.py` expects."""

import json

import dagster as dg
import pytest
from dagster_graphql.schema import create_schema

from finance_assets.gateway import rights
from finance_assets.local.home import password_of
from finance_assets_tests.gateway.conftest import READ, RELOAD_TOKEN
from finance_assets_tests.gateway.test_logins import websocket

REPOSITORY = {"repositoryLocationName": "tiny", "repositoryName": "__repository__"}
FORGED = [
    {"key": key, "value": "forged"}
    for key in (
        *("finance/launched_by", "finance/situation", "finance/command"),
        *("dagster-k8s/config", "note"),
    )
]
RUN = {
    "selector": REPOSITORY | {"jobName": "close"},
    "executionMetadata": {"tags": [*FORGED, {"key": "dagster/partition", "value": "a"}]},
}
LAUNCH = "mutation ($run: ExecutionParams!) { it: launchRun(executionParams: $run) { ...Run } }"
LAUNCH_MANY = """mutation ($run: ExecutionParams!) { it: launchMultipleRuns(executionParamsList: [$run]) {
    ... on LaunchMultipleRunsResult { launchMultipleRunsResult { ...Run } } } }"""
AGAIN = (
    "mutation ($again: ReexecutionParams) { it: launchRunReexecution(reexecutionParams: $again) { ...Run } }"
)
BACKFILL = "mutation ($of: LaunchBackfillParams!) { it: launchPartitionBackfill(backfillParams: $of) { ...Backfill } }"
BACKFILL_AGAIN = """mutation ($again: ReexecutionParams) {
    it: reexecutePartitionBackfill(reexecutionParams: $again) { ...Backfill } }"""
FRAGMENTS = {
    "...Run": "... on LaunchRunSuccess { run { id } }",
    "...Backfill": "... on LaunchBackfillSuccess { backfillId launchedRunIds }",
}
PAUSE = "setAutoMaterializePaused(paused: false)"


def do(site, login, mutation, **variables):
    for short, whole in FRAGMENTS.items():
        mutation = mutation.replace(short, whole)
    return site.ask(login, mutation, **variables).json()["data"]["it"]


def ours(launched):
    return {
        key: value
        for key, value in launched.tags.items()
        if key.startswith(("finance/", "dagster-k8s/", "note", "waiting"))
    }


def by(login):
    return {"finance/launched_by": login, "note": "forged"}


def test_a_run_names_who_launched_it_whatever_tags_were_sent(site):
    one = do(site, "ana", LAUNCH, run=RUN)
    [other] = do(site, "bea", LAUNCH_MANY, run=RUN)["launchMultipleRunsResult"]
    assert [ours(site.instance.get_run_by_id(each["run"]["id"])) for each in (one, other)] == [
        by("ana"),
        by("bea"),
    ]


def test_a_reexecution_names_its_own_launcher_and_inherits_no_sensors_word(site):
    parent = do(site, "ana", LAUNCH, run=RUN)["run"]["id"]
    site.instance.add_run_tags(parent, {"waiting": "for bea", "finance/situation": "1"})
    child = do(
        site, "bea", AGAIN, again={"parentRunId": parent, "strategy": "ALL_STEPS", "extraTags": FORGED}
    )
    assert ours(site.instance.get_run_by_id(child["run"]["id"])) == by("bea")


def test_a_backfill_and_its_reexecution_name_their_launchers(site):
    assets = {"assetSelection": [{"path": ["seal"]}], "partitionNames": ["a", "b"], "tags": FORGED}
    first = site.instance.get_backfill(do(site, "ana", BACKFILL, of=assets)["backfillId"])
    site.instance.update_backfill(first.with_status(type(first.status).FAILED))
    second = do(
        site, "bea", BACKFILL_AGAIN, again={"parentRunId": first.backfill_id, "strategy": "ALL_STEPS"}
    )
    assert [ours(first), ours(site.instance.get_backfill(second["backfillId"]))] == [by("ana"), by("bea")]

    job = {"partitionSetName": "close_partition_set", "repositorySelector": REPOSITORY}
    at_once = {"selector": job, "partitionNames": ["a"], "tags": FORGED, "forceSynchronousSubmission": True}
    [run_id] = do(site, "bea", BACKFILL, of=at_once)["launchedRunIds"]
    assert ours(site.instance.get_run_by_id(run_id)) == by("bea")


@pytest.mark.parametrize("role", ["auditor", "privacy"])
def test_other_roles_read_and_change_nothing_however_it_is_written(site, person, role):
    login = person(f"only-{role}", role)
    auth, mutation = (login, password_of(login)), f"mutation {{ {PAUSE} }}"
    assert site.ask(login).json()["data"]["assetNodes"]
    assert site.ask(login, "{ mutation: version } # mutation { wipeAssets }").status_code == 200
    assert site.ask(login, "mutation { setNuxSeen }").status_code == 200
    for text in (
        mutation,
        f"mutation {{ setNuxSeen: {PAUSE} }}",
        f"mutation {{ setNuxSeen ...F }} fragment F on Mutation {{ ... {{ {PAUSE} }} }}",
        f"query A {READ} mutation B {{ {PAUSE} }}",
    ):
        assert site.ask(login, text).status_code == 403
    as_text = {"content": mutation, "headers": {"Content-Type": "application/graphql"}}
    for encoding in (as_text, {"params": {"query": mutation}}):
        assert site.request("POST", "/graphql", auth=auth, **encoding).status_code == 403
    permissions = site.ask(login, "{ permissions { value } }").json()["data"]["permissions"]
    assert {each["value"] for each in permissions} == {False}


def test_a_mutation_comes_neither_by_get_nor_on_the_websocket(site, browser):
    bea, mutation = browser("bea"), f"mutation {{ {PAUSE} }}"
    assert bea.get(f"{site.dagster}/graphql", params={"query": mutation}).status_code == 405
    run_id = do(site, "bea", LAUNCH, run=RUN)["run"]["id"]
    logs = f'subscription {{ pipelineRunLogs(runId: "{run_id}") {{ __typename }} }}'
    with websocket(site, bea) as socket:
        for number, (query, answer) in enumerate([(mutation, "by POST"), (logs, "SubscriptionSuccess")]):
            socket.send(json.dumps({"type": "start", "id": str(number), "payload": {"query": query}}))
            assert answer in socket.recv(20)


def test_nobody_invents_a_materialisation_or_a_checks_result(site):
    said = {"check_name": "ok", "passed": True, "partition": "a"}
    for kind in ("materialization", "check", "observation"):
        reply = site.request(
            "POST", f"/report_asset_{kind}/seal", json=said, auth=("ana", password_of("ana"))
        )
        assert reply.status_code == 403
    event = '{eventType: ASSET_MATERIALIZATION, assetKey: {path: ["seal"]}, partitionKeys: ["a"]}'
    for field in (f"reportRunlessAssetEvents(eventParams: {event})", "reportAssetCheckEvaluations"):
        assert site.ask("ana", f"mutation {{ {field} {{ __typename }} }}").status_code == 403
    assert not site.instance.get_latest_materialization_event(dg.AssetKey("seal"))
    offered = "{ assetNodes { hasMaterializePermission hasReportRunlessAssetEventPermission } }"
    assert list(site.ask("ana", offered).json()["data"]["assetNodes"][0].values()) == [True, False]


def test_every_mutation_of_dagsters_has_been_decided():
    mutations = set(create_schema().graphql_schema.mutation_type.fields)
    assert mutations ^ rights.FOR_PREPARERS_AND_APPROVERS == {
        *("reportRunlessAssetEvents", "reportAssetCheckEvaluations"),
        *("setAppManagedComponent", "deleteAppManagedComponent"),
    }


def test_the_stacks_token_launches_nothing(site):
    headers = {"Authorization": f"Bearer {RELOAD_TOKEN}"}
    reload = 'reloadRepositoryLocation(repositoryLocationName: "none") { __typename }'
    for field, status in [(reload, 200), (PAUSE, 403)]:
        body = {"query": f"mutation {{ {field} }}"}
        assert site.request("POST", "/graphql", json=body, headers=headers).status_code == status


def test_a_query_that_is_none_gets_400(site):
    assert [site.ask("bea", query).status_code for query in (7, "mutation {", None)] == [400] * 3
