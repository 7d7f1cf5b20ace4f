package headrace.common;

import java.io.IOException;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

/**
 * The rows that one source sends over and over, as the native workload generated them. They are
 * read a block at a time, since an array costs the JVM much less to read than a mapped file.
 */
public final class Lap {
  static final int BLOCK_ROWS = 512;

  final int rows;
  long number;
  private final int wordsPerTuple;
  private final LongBuffer tuples;
  private final IntBuffer keys;
  private final LongBuffer times;

  private final long[] blockTuples;
  final int[] blockKeys = new int[BLOCK_ROWS];
  final long[] blockTimes = new long[BLOCK_ROWS];

  Lap(Setup setup, int source) throws IOException {
    wordsPerTuple = setup.count("tuple_bytes") / Long.BYTES;
    tuples = setup.column("tuples." + source).asLongBuffer();
    keys = setup.column("keys." + source).asIntBuffer();
    times = setup.column("times." + source).asLongBuffer();
    rows = tuples.capacity() / wordsPerTuple;
    blockTuples = new long[BLOCK_ROWS * wordsPerTuple];
  }

  /** How often all the rows have been sent. */
  public long number() {
    return number;
  }

  /** The 8 bytes at {@code index} of the tuple in a row of the block. */
  public long word(int row, int index) {
    return blockTuples[row * wordsPerTuple + index];
  }

  public double real(int row, int index) {
    return Double.longBitsToDouble(word(row, index));
  }

  /** The key under which a row of the block should reach the windows; -1 if it should not. */
  public int key(int row) {
    return blockKeys[row];
  }

  void loadBlock(int first, int count) {
    tuples.get(first * wordsPerTuple, blockTuples, 0, count * wordsPerTuple);
    if (keys.capacity() > 0) keys.get(first, blockKeys, 0, count);
    if (times.capacity() > 0) times.get(first, blockTimes, 0, count);
  }

  /** How many of {@code count} rows come before one that is kept and has reached {@code time}. */
  int rowsBefore(long time, int first, int count) {
    if (times.capacity() == 0 || times.get(first + count - 1) < time) return count;
    int row = first;
    while (row < first + count && (times.get(row) < time || keyInLap(row) < 0)) row++;
    return row - first;
  }

  int[][] rowsByKey(int keyCount) {
    int[] counts = new int[keyCount];
    for (int row = 0; row < rows; row++) counts[keyInLap(row)]++;
    int[][] rowsOfKey = new int[keyCount][];
    for (int key = 0; key < keyCount; key++) rowsOfKey[key] = new int[counts[key]];
    for (int row = rows - 1; row >= 0; row--) {
      rowsOfKey[keyInLap(row)][--counts[keyInLap(row)]] = row;
    }
    return rowsOfKey;
  }

  private int keyInLap(int row) {
    return keys.capacity() == 0 ? 0 : keys.get(row);
  }
}
