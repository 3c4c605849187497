/** Stores a value as the map's most recent, and drops the least recent one past the limit. */
export function keepRecent<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, limit: number): void {
  map.delete(key);
  map.set(key, value);
  const [oldest] = map.keys();
  if (map.size > limit) map.delete(oldest as Key);
}
