"""The client and the worker for Premise. `premise.types` has all that the client returns."""

from . import types
from ._async.beliefs import AsyncAgentBeliefs, AsyncWorkspace
from ._async.client import AsyncClient
from ._async.context import AsyncAgentContext, AsyncContext, AsyncTextStream
from ._async.memory import AsyncAgentMemory, AsyncMemoryScope
from ._async.worker import AsyncWorker
from ._context import PastEffect, Repair
from ._runs import Plan
from ._serve import serve
from ._sync.beliefs import AgentBeliefs, Workspace
from ._sync.client import Client
from ._sync.context import AgentContext, Context, TextStream
from ._sync.memory import AgentMemory, MemoryScope
from ._sync.worker import Worker
from .definitions import Definition, Found, Planner, Specialist, Tool, planner, specialist, tool
from .errors import AttemptOver, PremiseError, WorkError
from .types import Ask, Budget, Citation, Progress, Run, Usage

__all__ = [
    "AgentBeliefs",
    "AgentContext",
    "AgentMemory",
    "Ask",
    "AsyncAgentBeliefs",
    "AsyncAgentContext",
    "AsyncAgentMemory",
    "AsyncClient",
    "AsyncContext",
    "AsyncMemoryScope",
    "AsyncTextStream",
    "AsyncWorker",
    "AsyncWorkspace",
    "AttemptOver",
    "Budget",
    "Citation",
    "Client",
    "Context",
    "Definition",
    "Found",
    "MemoryScope",
    "PastEffect",
    "Plan",
    "Planner",
    "PremiseError",
    "Progress",
    "Repair",
    "Run",
    "Specialist",
    "TextStream",
    "Tool",
    "Usage",
    "WorkError",
    "Worker",
    "Workspace",
    "planner",
    "serve",
    "specialist",
    "tool",
    "types",
]
