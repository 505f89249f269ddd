import type { definitions, paths } from "./openapi.js";

// The OpenAPI file calls every field optional. Answers have them all, but for those that are unset, which views test for.
type Filled<T> = unknown extends T ? any : T extends object ? { [K in keyof T]-?: Filled<Required<T>[K]> } : T;

declare global {
  /** A message of the API, as an answer has it. */
  type Api<Name extends keyof definitions> = Filled<definitions[Name]>;
  /** The routes that take a method. */
  type Route<Method extends string> = { [P in keyof paths]: Method extends keyof paths[P] ? P : never }[keyof paths];
  type Answer<P extends keyof paths, Method extends string> =
    paths[P] extends Record<Method, { responses: { 200: { schema: infer S } } }> ? Filled<S> : never;
  type Params = Record<string, string | number | boolean | null | undefined>;

  type Child = Node | string | number | false | null | undefined | Child[];
  type Attributes = Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>;
  /** The element that "tag.class" makes. */
  type Made<Spec extends string> = Spec extends `${infer Tag}.${string}`
    ? Made<Tag>
    : Spec extends keyof HTMLElementTagNameMap
      ? HTMLElementTagNameMap[Spec]
      : never;

  /** What a view is given. `signal` aborts when the user leaves it. */
  type Visit = { id: string; query: URLSearchParams; me: Api<"User">; signal: AbortSignal };
  type View = (visit: Visit) => Promise<Child>;
}
