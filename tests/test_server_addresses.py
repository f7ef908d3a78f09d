"""Azure's addresses and keys, and stop strings, as they reach a server."""

import pytest

from cabinet import error
from support import configure
from tcmqa.core.project import Project
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions.prompts import decoding_of
from tcmqa.inference.asker import Asker
from tcmqa.inference.engines.interface import Request
from tcmqa.inference.engines.server.address import chat_url
from tcmqa.inference.engines.server.providers import switches_for
from tcmqa.inference.model_pins import pin_model

AZURE, VERSION = "https://lab.openai.azure.com", "?api-version=2024-10-21"
DEPLOYMENT = "/openai/deployments/gpt"


def replies(root, protocol="tcmqa"):
    project = Project(root)
    requests = [Request(f"第{number}题", decoding_of(project.config.prompting, protocol)) for number in range(2)]
    with Asker(project, pin_model(project, "served", project.config.models["served"])) as asker:
        return asker.replies(requests)


@pytest.mark.parametrize(
    "given", [DEPLOYMENT, f"{DEPLOYMENT}/", f"{DEPLOYMENT}/chat/completions", "", "/", "/openai/responses"]
)
def test_each_address_that_the_portal_shows(given):
    assert chat_url(AZURE + given + VERSION, "gpt") == f"{AZURE}{DEPLOYMENT}/chat/completions{VERSION}"
    assert [switch.field for switch in switches_for(AZURE + given + VERSION)] == ["reasoning_effort"]


@pytest.mark.parametrize(
    ("given", "built"),
    [
        (f"{AZURE}/openai/v1/", f"{AZURE}/openai/v1/chat/completions"),
        (f"{AZURE}/openai/v1/responses", f"{AZURE}/openai/v1/chat/completions"),
        (AZURE, f"{AZURE}/openai/v1/chat/completions"),
        (f"https://lab.example/models{VERSION}", f"https://lab.example/models/chat/completions{VERSION}"),
        ("https://lab.example/openai", "https://lab.example/openai/chat/completions"),
        ("https://lab.example/v1/chat/completions", "https://lab.example/v1/chat/completions"),
    ],
)
def test_other_addresses(given, built):
    assert chat_url(given, "gpt") == built


@pytest.mark.parametrize(
    ("key", "sent"), [("0123abcd", ("0123abcd", None)), ("eyJhead.body.mark", (None, "Bearer eyJhead.body.mark"))]
)
def test_a_key_is_sent_as_azure_wants_it_and_shows_in_no_error(root, server, monkeypatch, key, sent):
    monkeypatch.setenv("AZURE_KEY", key)
    configure(root, server.entry(settings='api_key_env = "AZURE_KEY"').replace("/v1", DEPLOYMENT + VERSION))
    server.interfere = lambda body: error(404, f"No deployment for {key}", code="DeploymentNotFound")
    with pytest.raises(ModelError, match=r"No deployment for \[key\].*Check the deployment's name"):
        replies(root)
    server.interfere = lambda body: None
    assert len(replies(root)) == 2
    assert set(server.paths) == {f"{DEPLOYMENT}/chat/completions{VERSION}"}
    assert {(headers["api-key"], headers["Authorization"]) for headers in server.headers} == {sent}


@pytest.mark.parametrize("most", [6, 4, 1, 0])
def test_a_server_gets_as_many_stop_strings_as_it_takes(root, server, most):
    stop = ["。", "；", "解析", "问题", "答案", "\n"]
    configure(root, server.entry() + f'[protocols.short]\nbase = "tcmqa"\nstop = {stop}'.replace("'", '"'))
    server.interfere = lambda body: error(400, "Invalid 'stop': too long") if len(body.get("stop", ())) > most else None
    assert len(replies(root, "short")) == 2
    assert (server.requests[-1].get("stop", []), server.requests[-1]["top_logprobs"]) == (stop[:most], 20)
