/** What stands for every value past a label's bound. No tenant or contract can have this name. */
export const OTHER = '(other)';
const VALUE_CHARS = 200;

/** Keeps a label whose values others choose from making series without end. The first values to come keep their names. */
export class BoundedLabel {
  private readonly known = new Set<string>();

  constructor(private readonly most: number) {}

  of(value: string): string {
    if (this.known.has(value)) return value;
    if (this.known.size >= this.most || value.length > VALUE_CHARS) return OTHER;
    this.known.add(value);
    return value;
  }
}

/** Two labels, such as a tenant and a name. Each owner has a bound of its own, so none can crowd out another's names. */
export class BoundedLabelPair {
  private readonly owners: BoundedLabel;
  private readonly names = new Map<string, BoundedLabel>();

  constructor(
    mostOwners: number,
    private readonly mostNames: number,
  ) {
    this.owners = new BoundedLabel(mostOwners);
  }

  of(given: string, name: string): [owner: string, name: string] {
    const owner = this.owners.of(given);
    if (owner === OTHER) return [OTHER, OTHER];
    const names = this.names.get(owner) ?? new BoundedLabel(this.mostNames);
    this.names.set(owner, names);
    return [owner, names.of(name)];
  }
}
