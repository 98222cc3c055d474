import { describe, StitchJitError } from "./errors";

/** The names of a C enumeration, in its order. */
export class Enumeration<const Name extends string> {
  private readonly codes: Map<unknown, number>;

  constructor(
    private readonly what: string,
    private readonly first: number,
    readonly names: readonly Name[],
  ) {
    this.codes = new Map(names.map((name, i) => [name, first + i]));
  }

  /** The C constant for a name, or 0 for null and undefined. */
  code(name: Name | null | undefined): number {
    const code = name === null || name === undefined ? 0 : this.codes.get(name);
    if (code !== undefined) return code;
    const known = this.names.join(", ");
    throw new StitchJitError("value", `${describe(name)} is no ${this.what}; there are ${known}`);
  }

  name(code: unknown): Name {
    return this.names[(code as number) - this.first] as Name;
  }
}
