/** Where a partition's owner listens. One message may carry calls of many tenants. */
export function partitionSubject(service: string, partition: number): string {
  return `premise.call.${service}.${partition}`;
}

/** Where any one replica of a service listens. */
export function serviceSubject(service: string): string {
  return `premise.call.${service}.any`;
}

/** Announces that a partition has a new owner, to whom unanswered calls can be sent at once. */
export function ownerChangedSubject(service: string, partition: number | '*'): string {
  return `premise.owner.${service}.${partition}`;
}

/** Tells a service's replicas that a rebuild has begun. */
export function rebuildSubject(service: string): string {
  return `premise.rebuilding.${service}`;
}
