"""The `shop` that the guide's deferred runs import: a tool, and a fake model of each framework.

A model keeps nothing, so that it works across processes. It makes the calls that the prompt lists in JSON,
and its final answer is what it was told about them.
"""

import json
import os
import uuid
from pathlib import Path

import pydantic

SAID = "The parcel never came."


def refund(order: str, amount: int, receipt: str = pydantic.Field(default_factory=lambda: uuid.uuid4().hex)):
    """Refund an order."""
    with Path("refunds").open("a") as refunds:
        print(json.dumps({"order": order, "amount": amount, "receipt": receipt}), file=refunds)
    return f"refunded {amount}"


def calls(prompt):
    return {f"call_{n}": args for n, args in enumerate(json.loads(prompt))}


def final(told):
    return json.dumps([told[each] for each in sorted(told)])


def langchain_model():
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Model(BaseChatModel):
        _llm_type = "fake"

        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, **_):
            made = [
                {"name": "refund", "args": args, "id": id} for id, args in calls(messages[0].text).items()
            ]
            told = {each.tool_call_id: each.text for each in messages[2:]}
            message = AIMessage(final(told)) if told else AIMessage(SAID, tool_calls=made)
            return ChatResult(generations=[ChatGeneration(message=message)])

    return Model()


def openai_model():
    import agents
    from agents.testing import assistant_message, function_call

    class Model(agents.Model):
        stream_response = None

        async def get_response(self, input, **_):
            made = [
                function_call("refund", args, call_id=id) for id, args in calls(input[0]["content"]).items()
            ]
            told = {each["call_id"]: each["output"] for each in input if "output" in each}
            output = [assistant_message(final(told))] if told else [assistant_message(SAID), *made]
            return agents.ModelResponse(output, agents.Usage(), None)

    return Model()


def pydantic_model():
    from pydantic_ai import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
    from pydantic_ai.models.function import FunctionModel

    def respond(messages, _):
        parts = [part for each in messages for part in each.parts]
        made = [ToolCallPart("refund", args, id) for id, args in calls(parts[0].content).items()]
        told = {each.tool_call_id: each.content for each in parts if isinstance(each, ToolReturnPart)}
        return ModelResponse([TextPart(final(told))] if told else [TextPart(SAID), *made])

    return FunctionModel(respond)


def __getattr__(name):
    if name != "model":
        raise AttributeError(name)
    return globals()[os.environ["FAKE_MODEL"]]()
