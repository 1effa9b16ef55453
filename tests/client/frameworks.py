"""Each real framework with its fake model, behind one interface.

The model makes the given calls in one turn, then stops. `run()` returns what it was told for each call, and
`save()` pauses a run before its tools and returns a function that resumes that one saved state.
"""

import asyncio

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.function import FunctionModel

from hitl_client.adapters import NeedsYouCapability, NeedsYouHooks, NeedsYouMiddleware, guard_tools

FINAL = "That is all."
SAID = "The parcel never came, so I will refund it."


class ChatModel(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


class LangChain:
    def __init__(self, tool, calls, session, client=None, **options):
        self.config = {"configurable": {"thread_id": session}}
        middleware = [NeedsYouMiddleware(client, **options)]
        name = getattr(tool, "name", None) or tool.__name__
        self.agent = create_agent(
            self.model(name, calls), [tool], middleware=middleware, checkpointer=InMemorySaver()
        )

    @staticmethod
    def model(name, calls):
        made = [{"name": name, "args": args, "id": f"call_{n}"} for n, args in enumerate(calls)]
        return ChatModel(
            messages=iter([AIMessage(SAID, tool_calls=made), *(AIMessage(FINAL) for _ in range(2))])
        )

    def invoke(self, given, config, **options):
        return self.agent.invoke(given, config, **options)

    def told(self, state):
        messages = [each for each in state["messages"] if isinstance(each, ToolMessage)]
        return [each.text for each in sorted(messages, key=lambda each: each.tool_call_id)]

    def run(self):
        return self.told(self.invoke({"messages": "Go"}, self.config))

    def save(self):
        self.invoke({"messages": "Go"}, self.config, interrupt_before=["tools"])
        checkpoint = self.agent.get_state(self.config).config
        return lambda: self.told(self.invoke(None, checkpoint))


class LangChainAsync(LangChain):
    def invoke(self, given, config, **options):
        return asyncio.run(self.agent.ainvoke(given, config, **options))


class OpenAIAgents:
    strict = True

    def __init__(self, tool, calls, session, client=None, **options):
        self.config = agents.RunConfig(group_id=session, tracing_disabled=True)
        tool = (
            tool
            if isinstance(tool, agents.FunctionTool)
            else agents.function_tool(tool, strict_mode=self.strict)
        )
        tools = guard_tools([tool], client, **options)
        self.agent = agents.Agent(
            "support", model=self.model(tool.name, calls), tools=tools, hooks=NeedsYouHooks()
        )

    @staticmethod
    def model(name, calls):
        made = [function_call(name, args, call_id=f"call_{n}") for n, args in enumerate(calls)]
        return ScriptedModel(
            [[assistant_message(SAID), *made], *([assistant_message(FINAL)] for _ in range(2))]
        )

    def run(self, given="Go"):
        asyncio.run(agents.Runner.run(self.agent, given, run_config=self.config))
        outputs = [
            each for each in self.agent.model.last_call.input if each.get("type") == "function_call_output"
        ]
        return [str(each["output"]) for each in sorted(outputs, key=lambda each: each["call_id"])]

    def save(self):
        self.agent.tools[0].needs_approval = True
        paused = asyncio.run(agents.Runner.run(self.agent, "Go", run_config=self.config))
        state = paused.to_state()
        for each in paused.interruptions:
            state.approve(each)
        text = state.to_string()
        return lambda: self.run(asyncio.run(agents.RunState.from_string(self.agent, text)))


class PydanticAI:
    def __init__(self, tool, calls, session, client=None, **options):
        self.session = session
        self.agent = pydantic_ai.Agent(
            self.model(tool.__name__, calls),
            tools=[tool],
            capabilities=[NeedsYouCapability(client, **options)],
        )

    @staticmethod
    def model(name, calls):
        def respond(messages, _):
            made = [pydantic_ai.ToolCallPart(name, args, f"call_{n}") for n, args in enumerate(calls)]
            made.insert(0, pydantic_ai.TextPart(SAID))
            return pydantic_ai.ModelResponse(made if len(messages) == 1 else [pydantic_ai.TextPart(FINAL)])

        return FunctionModel(respond)

    def run(self, prompt="Go", **options):
        result = asyncio.run(self.agent.run(prompt, conversation_id=self.session, **options))
        parts = [part for message in result.all_messages()[2:-1] for part in message.parts]
        return [str(part.content) for part in sorted(parts, key=lambda part: part.tool_call_id)]

    def save(self):
        async def until_the_tools():
            async with self.agent.iter("Go", conversation_id=self.session) as run:
                async for node in run:
                    if self.agent.is_call_tools_node(node):
                        return pydantic_ai.ModelMessagesTypeAdapter.dump_json(run.all_messages())

        text = asyncio.run(until_the_tools())
        return lambda: self.run(
            None, message_history=pydantic_ai.ModelMessagesTypeAdapter.validate_json(text)
        )
