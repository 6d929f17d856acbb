let queue: Promise<unknown> = Promise.resolve();

/** Runs lazy imports one at a time: Pi's loader hands out half-loaded modules when two of them overlap. */
export function load<T>(importer: () => Promise<T>): Promise<T> {
  const loaded = queue.then(importer);
  queue = loaded.catch(() => undefined);
  return loaded;
}
