"""A config's mistakes are reported all at once, each once."""

import tomllib

import pytest

from tcmqa.core.config import Config, validated
from tcmqa.errors import UsageError

MISTAKES = {
    '[models.a]\nnme = "x"': 'unknown key "models.a.nme". Did you mean "name"?',
    '[models.b]\nname = "x"\nengine = "vlm"': 'models.b: unknown engine "vlm"',
    '[models.c]\nname = "x"\nprotocols = ["resoning"]': 'Did you mean "reasoning"?',
    '[models.d]\nname = "x"\nbudget = 5': "models.d: `budget` is money",
    '[models.e]\nname = "x"\nbudget = 5\nprice = { input = 1 }': "models.e.price.output: is missing",
    '[models.f]\nname = "x"\nprice = { input = 1, ouput = 2 }': 'Did you mean "output"?',
    '[models.g]\nname = "x"\nbudget = 5\nprice = 3': "models.g.price: should be a table",
    '[models.h]\nname = "x"\nbase_url = "https://x/v1?key=1"': "no password or query",
    '[models."i j"]\nname = "x"': "cannot be a model key",
    '[models.k]\nname = "x"\nprotocols = ["tcmqa", 3]': "models.k.protocols.2: should be a valid string",
    '[models.l]\nname = "x"\nprotocols = ["five"]\n[protocols.five]\nbase = "tcmqa"\nshots = 5': 'role = "examples"',
    "[protocols.tcmqq]\nseed = 1": 'Did you mean "tcmqa" itself?',
    '[protocols.p]\nbse = "tcmqa"': 'Did you mean "base"?',
    '[protocols.q]\nbase = "rotation"': "protocols.q.base: should be 'tcmqa' or 'reasoning'",
    '[protocols.r]\nbase = "reasoning"\nreading = "first_token"': "needs thinking = false",
    '[protocols.s]\nbase = "tcmqa"\nprompt = "{question}"': "protocols.s.prompt: must contain {options}",
    '[protocols.rotation]\nbase = "tcmqa"': "no settings of its own",
    '[sources."a.pdf"]\noptions = [4, 11]': "sources.a.pdf.options.2: should be less than or equal to 10",
    '[sources."b.pdf"]\noptions = 1': "sources.b.pdf.options: should be greater than or equal to 2",
    '[sources."c.pdf"]\ncolumns = { questoin = "x" }': "sources.c.pdf.columns.questoin: should be",
    '[hard]\nmodels = ["nobody"]': 'hard.models names "nobody"',
    '[extract]\nmodel = 3\nmode = "llm"': "extract.model: should be a valid string",
    "[stdy]\nitems = 1": 'Did you mean "study"?',
}


def message_for(text):
    with pytest.raises(UsageError) as refused:
        validated(tomllib.loads(text), Config)
    return str(refused.value)


@pytest.mark.parametrize(("text", "expected"), MISTAKES.items())
def test_one_mistake_gets_one_line(text, expected):
    (line,) = message_for(text).splitlines()
    assert expected in line


def test_all_together():
    heading, *lines = message_for("\n".join(MISTAKES)).splitlines()
    assert heading == f"tcmqa.toml has {len(MISTAKES)} mistakes:"
    assert [expected for expected in MISTAKES.values() if not any(expected in line for line in lines)] == []


def test_several_in_one_section():
    message = message_for('[models.a]\nengine = "openai"\ntimeout = 0\napi_key_env = "sk-secret"\nconcurency = 2')
    assert "5 mistakes" in message and "sk-secret" not in message
