import { Controller } from '@nestjs/common';
import { GrpcMethod, Payload } from '@nestjs/microservices';
import { workspaceMethods, type WorkspaceMethodName } from '#lib/contracts/belief-methods.js';
import type {
  ListWorkspacesRequest,
  ListWorkspacesResponse,
} from '#lib/contracts/generated/premise/v1/belief_service.js';
import { addHandler } from '#lib/platform/nest.js';
import { From, type Caller } from './access/caller.js';
import { checked, PositionedPageRules } from './request-rules.js';

const SERVICE = 'BeliefService';

/** The belief service checks each request itself, since workers call it too. */
@Controller()
export class BeliefController {
  @GrpcMethod(SERVICE)
  listWorkspaces(
    @Payload(checked(PositionedPageRules)) request: ListWorkspacesRequest,
    @From() caller: Caller,
  ): Promise<ListWorkspacesResponse> {
    return caller.beliefs.listWorkspaces(request);
  }
}

for (const name of Object.keys(workspaceMethods) as WorkspaceMethodName[]) {
  addHandler(
    BeliefController,
    name,
    [GrpcMethod(SERVICE), Payload(), From()],
    (request: { workspace: string }, caller: Caller) => caller.beliefs.toWorkspace(name, request),
  );
}
