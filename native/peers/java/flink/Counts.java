package headrace.flink;

import java.io.Serializable;
import java.util.function.Consumer;

/** A hash table from an id to its count. It boxes nothing. */
final class Counts implements Serializable {
  private long[] ids = new long[16];
  private long[] counts = new long[ids.length]; // 0 in a free slot
  private int[] taken = new int[ids.length / 4];
  private int size;

  void add(long id, long count) {
    int mask = ids.length - 1;
    int slot = (int) ((id * 0x9E3779B97F4A7C15L) >>> 32) & mask;
    while (ids[slot] != id && counts[slot] != 0) slot = (slot + 1) & mask;
    if (counts[slot] != 0) {
      counts[slot] += count;
      return;
    }
    ids[slot] = id;
    counts[slot] = count;
    taken[size++] = slot;
    if (size == taken.length) grow();
  }

  /** Leaves it empty. */
  void drain(Consumer<Entry> out) {
    for (int at = 0; at < size; at++) {
      out.accept(Entry.of(ids[taken[at]], counts[taken[at]]));
      counts[taken[at]] = 0;
    }
    size = 0;
  }

  private void grow() {
    long[] oldIds = ids;
    long[] oldCounts = counts;
    int[] oldTaken = taken;
    ids = new long[2 * ids.length];
    counts = new long[ids.length];
    taken = new int[ids.length / 4];
    size = 0;
    for (int slot : oldTaken) add(oldIds[slot], oldCounts[slot]);
  }
}
