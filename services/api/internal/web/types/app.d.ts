import type { FunctionComponent, JSX, Key, VNode } from "preact";
import type { definitions, paths } from "./openapi.js";

// The OpenAPI file calls every field optional. Answers have them all, but for those that are unset, which views test for.
type Filled<T> = unknown extends T ? any : T extends object ? { [K in keyof T]-?: Filled<Required<T>[K]> } : T;

/** The attributes of the element that "tag.class" makes. */
type AttributesOf<Spec extends string> = Spec extends `${infer Tag}.${string}`
  ? AttributesOf<Tag>
  : Spec extends keyof JSX.IntrinsicElements
    ? JSX.IntrinsicElements[Spec] & { [data: `data-${string}`]: unknown }
    : never;

// Preact's own type lets any object be a child, and so any attribute be misspelt.
type Markup = VNode<any> | string | number | false | null | undefined | Markup[];

declare global {
  /** A message of the API, as an answer has it. */
  type Api<Name extends keyof definitions> = Filled<definitions[Name]>;
  /** The routes that take a method. */
  type Route<Method extends string> = { [P in keyof paths]: Method extends keyof paths[P] ? P : never }[keyof paths];
  type Answer<P extends keyof paths, Method extends string> =
    paths[P] extends Record<Method, { responses: { 200: { schema: infer S } } }> ? Filled<S> : never;
  type Params = Record<string, string | number | boolean | null | undefined>;

  /** What a component draws. A string is always text. */
  type Child = Markup;
  type Attributes<Spec extends string> = AttributesOf<Spec>;
  interface Hyperscript {
    <Props>(component: FunctionComponent<Props>, props?: NoInfer<Omit<Props, "children">> & { key?: Key }, ...children: Child[]): VNode<any>;
    <Spec extends string>(spec: Spec, attributes: NoInfer<AttributesOf<Spec>>, ...children: Child[]): VNode<any>;
    (spec: string, ...children: Child[]): VNode<any>;
  }

  // The types that most views use, so that each need not import them.
  type Draft = import("../static/lib/draft.js").Draft;
  type Loaded<T> = import("../static/lib/load.js").Loaded<T>;
  type List<T> = import("../static/lib/list.js").List<T>;
  type Column<T> = import("../static/ui/table.js").Column<T>;
  type Control<T> = import("../static/ui/form.js").Control<T>;
  type FieldOptions = import("../static/ui/form.js").FieldOptions;

  /** What a page is given. `id` is the part of the path that its route captures. */
  type Visit = { id: string; me: Api<"User"> };
  type Listed<Item> = { items: Item[]; next_cursor?: string };
  /** Labels by value. */
  type Choices = Record<string, string>;
  type Tone = "good" | "bad" | "warn" | "info" | "plain";
}
