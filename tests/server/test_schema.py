"""Schemathesis sends what our OpenAPI document allows, and what it forbids."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

OPERATIONS = [
    ("POST", "/v1/hint"),
    ("POST", "/v1/moves"),
    ("POST", "/v1/solve"),
    ("POST", "/v1/review"),
    ("POST", "/v1/chances"),
    ("POST", "/v1/grade"),
    ("GET", "/v1/deals/{number}"),
    ("GET", "/v1/daily"),
    ("GET", "/v1/winnable"),
    ("GET", "/v1/about"),
    ("GET", "/healthz"),
]


def test_these_are_all_the_routes(api):
    paths = api.get("/openapi.json").json()["paths"]
    assert [(verb.upper(), path) for path in paths for verb in paths[path]] == OPERATIONS


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_answers_are_never_errors_and_match_the_document(serve, method, path):
    client = serve(max_seconds=0.01)
    operation = schemathesis.openapi.from_dict(client.get("/openapi.json").json())[path][method]
    takes_input = path not in ("/v1/about", "/healthz")
    modes = list(GenerationMode) if takes_input else [GenerationMode.POSITIVE]

    @settings(
        max_examples=40,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]))
    def send(case):
        case.call_and_validate(
            base_url=str(client.base_url),
            timeout=120,
            checks=[checks.not_a_server_error, checks.response_schema_conformance],
        )

    send()
