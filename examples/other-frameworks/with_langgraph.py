import os
from typing import Any

from bridge import failures_escape, gated, journaled
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import BaseTool, tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from shop import look_up, refund

from premise import AsyncAgentContext, specialist


# region graph
def support_graph(model: BaseChatModel, tools: list[BaseTool]) -> Any:
    async def think(state: MessagesState) -> dict[str, list[BaseMessage]]:
        prompt = [SystemMessage("Refund the order if it is lost."), *state["messages"]]
        return {"messages": [await model.bind_tools(tools).ainvoke(prompt)]}

    graph = StateGraph(MessagesState)
    graph.add_node("think", think)
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", tools_condition)
    graph.add_edge("tools", "think")
    return graph.compile()


# endregion


# region specialist
class JournaledChat(ChatOpenAI):
    ctx: Any

    async def _agenerate(self, messages: Any, stop: Any = None, run_manager: Any = None, **kwargs: Any) -> ChatResult:
        async def ask() -> Any:
            reply = (await ChatOpenAI._agenerate(self, messages, stop, run_manager, **kwargs)).generations[0].message
            if isinstance(reply, AIMessage) and reply.usage_metadata:
                self.ctx.add_usage(tokens=reply.usage_metadata["total_tokens"])
            return reply.model_dump(mode="json")

        # The path tells apart the nodes that run at once.
        recorded = await journaled(self.ctx, f"model {run_manager.metadata['langgraph_path']}", ask)
        return ChatResult(generations=[ChatGeneration(message=AIMessage(**recorded))])


@specialist(tools=[look_up, refund])
async def support(task: str, ctx: AsyncAgentContext) -> str:
    model = JournaledChat(ctx=ctx, model=os.environ["OPENAI_MODEL"], disable_streaming=True)
    graph = support_graph(model, [tool(gated(ctx, each)) for each in (look_up, refund)])
    with failures_escape():
        state = await graph.ainvoke({"messages": [HumanMessage(task)]})
    return str(state["messages"][-1].text)


# endregion
