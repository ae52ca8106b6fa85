import type { ResolveHook } from 'node:module';

/** A .ts file is an ES module, whatever package.json says. As CommonJS it would get a second copy of Premise. */
export const resolve: ResolveHook = async (specifier, context, next) => {
  const resolved = await next(specifier, context);
  return /^file:[^?]*\.tsx?(\?|$)/.test(resolved.url) ? { ...resolved, format: 'module' } : resolved;
};
