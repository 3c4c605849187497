/**
 * Compiles only if every `Declared` value fits `Described`, the type of a schema. `satisfies` checks the other
 * direction, and alone would let a schema lack a member of a union, or require a field that does not exist.
 */
export type IAgreement<Declared extends Described, Described> = Declared;
