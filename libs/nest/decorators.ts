import { planner, specialist, tool } from '#lib/sdk/index.js';
import type {
  Definition,
  InputOf,
  OutputOf,
  PlannerOptions,
  Schema,
  SpecialistOptions,
  ToolOptions,
} from '#lib/sdk/index.js';

type Method = (...args: never[]) => unknown;
type Define = (method: Method) => Definition;
/** It fits only a method that takes what the input schema gives, and returns what the output schema takes. */
type Decorator<Signature> = <M extends Signature>(
  target: object,
  key: string | symbol,
  descriptor: TypedPropertyDescriptor<M>,
) => void;

/** By prototype and name, so that another decorator may wrap the method. */
const decorated = new WeakMap<object, Map<string | symbol, Define>>();

function decorator(define: Define): (target: object, key: string | symbol) => void {
  // Wrong options are refused where they are written, and not when the application starts.
  define(() => undefined);
  return (target, key) =>
    void decorated.set(target, (decorated.get(target) ?? new Map<string | symbol, Define>()).set(key, define));
}

/** Serves a provider's method as a tool. It takes the options of `tool`, but for `run`. */
export function PremiseTool<In extends Schema = Schema, Out extends Schema = Schema>(
  options: Omit<ToolOptions<OutputOf<In>, InputOf<Out>, In, Out>, 'run'>,
): Decorator<Unbound<ToolOptions<OutputOf<In, never>, InputOf<Out>>['run']>> {
  return decorator((run) => tool({ ...(options as ToolOptions<unknown, unknown>), run }));
}

/** Serves a provider's method as a specialist. It takes the options of `specialist`, but for `run`. */
export function PremiseSpecialist<In extends Schema = Schema, Out extends Schema = Schema>(
  options: Omit<SpecialistOptions<unknown, unknown, In, Out>, 'run'>,
): Decorator<Unbound<SpecialistOptions<OutputOf<In, never>, InputOf<Out>>['run']>> {
  return decorator((run) => specialist({ ...(options as SpecialistOptions<unknown, unknown>), run }));
}

/** Serves a provider's method as a planner. It takes the options of `planner`, but for `plan`. */
export function PremisePlanner<In extends Schema = Schema>(
  options: Omit<PlannerOptions<unknown, In>, 'plan'>,
): Decorator<Unbound<PlannerOptions<OutputOf<In, never>>['plan']>> {
  return decorator((plan) => planner({ ...(options as PlannerOptions<unknown>), plan: plan as never }));
}

/** As a function, whose parameters are checked more strictly than a method's. */
type Unbound<M extends Method> = (...args: Parameters<M>) => ReturnType<M>;

/** What is decorated in a class and those that it extends, by the method's name. */
export function decoratedIn(prototype: object | null): Map<string | symbol, Define> {
  if (!prototype) return new Map();
  return new Map([
    ...decoratedIn(Object.getPrototypeOf(prototype) as object | null),
    ...(decorated.get(prototype) ?? []),
  ]);
}
