import { Role } from '#lib/contracts/generated/premise/v1/access_service.js';

/** Whom a credential stands for. */
export interface Identity {
  readonly tenant: string;
  /** Empty without a credential. */
  readonly name: string;
  readonly roles: readonly Role[];
}

const { READER, SUBMITTER, APPROVER, WORKER, ADMIN, OPERATOR } = Role;

/** The roles that each one includes, besides itself. */
const INCLUDED: Partial<Record<Role, readonly Role[]>> = {
  [SUBMITTER]: [READER],
  [APPROVER]: [READER],
  [ADMIN]: [READER, SUBMITTER, APPROVER, WORKER],
  [OPERATOR]: [READER, SUBMITTER, APPROVER, WORKER, ADMIN],
};

export const ROLES: readonly Role[] = [READER, SUBMITTER, APPROVER, WORKER, ADMIN, OPERATOR];

export function hasRole({ roles }: Identity, wanted: Role): boolean {
  return roles.some((role) => role === wanted || INCLUDED[role]?.includes(wanted));
}

export function roleName(role: Role): string {
  return Role[role].toLowerCase();
}
