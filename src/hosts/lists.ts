/** The items of every page. */
export async function collectPages<T>(pages: AsyncIterable<T[] | undefined>): Promise<T[]> {
  const items: T[][] = [];
  for await (const page of pages) items.push(page ?? []);
  return items.flat();
}

/** The last item for each key. */
export const keepLastByKey = <T>(items: readonly T[], getKey: (item: T) => string): T[] => [
  ...new Map(items.map((item) => [getKey(item), item])).values(),
];
