import os
from typing import Any, NoReturn

from agents import Agent, Model, ModelResponse, OpenAIProvider, RunConfig, Runner, Tool, Usage, function_tool
from agents.items import TResponseOutputItem
from bridge import failures_escape, gated, journaled
from pydantic import TypeAdapter
from shop import look_up, refund

from premise import AsyncAgentContext, specialist


# region agent
def support_agent(tools: list[Tool]) -> Agent:
    return Agent(name="Support", instructions="Refund the order if it is lost.", tools=tools)


# endregion

# region specialist
provider = OpenAIProvider(use_responses=False)
output_items = TypeAdapter(list[TResponseOutputItem])


class JournaledModel(Model):
    def __init__(self, ctx: AsyncAgentContext, model: Model) -> None:
        self.ctx, self.inner = ctx, model

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        async def ask() -> Any:
            response = await self.inner.get_response(*args, **kwargs)
            self.ctx.add_usage(tokens=response.usage.total_tokens)
            return [item.model_dump(mode="json", exclude_unset=True) for item in response.output]

        recorded = await journaled(self.ctx, "model", ask)
        return ModelResponse(output=output_items.validate_python(recorded), usage=Usage(), response_id=None)

    def stream_response(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("a reply is journaled whole: use Runner.run")


@specialist(tools=[look_up, refund])
async def support(task: str, ctx: AsyncAgentContext) -> str:
    model = JournaledModel(ctx, provider.get_model(os.environ["OPENAI_MODEL"]))
    agent = support_agent([function_tool(gated(ctx, each)) for each in (look_up, refund)])
    with failures_escape():
        result = await Runner.run(agent, task, run_config=RunConfig(model=model, tracing_disabled=True))
    return str(result.final_output)


# endregion
