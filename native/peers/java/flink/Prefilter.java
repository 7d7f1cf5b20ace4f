package headrace.flink;

import java.util.Arrays;

/**
 * Drops the points that one of the strongest so far dominates, as the native kernel does before it
 * builds its tree. In place of vector code it tests 64 strong points at once, as bits of a long.
 */
final class Prefilter {
  // Eight octaves of 32 levels each.
  private static final int LEVELS = 256;
  private static final int LEVEL_SHIFT = 47;
  private static final double LOWEST_OCTAVE = 1.0 / 256;
  private static final int LOWEST_LEVEL =
      (int) (Double.doubleToRawLongBits(LOWEST_OCTAVE) >> LEVEL_SHIFT);

  private static final int MOST_GROUPS = 8;
  private static final int FIRST_ROUND = 256;
  private static final int GROWTH = 4;

  private final int dimensions;
  private final int stride;
  private final double[] lows;
  private final double[] factors;

  /** By group of 64, dimension and level: the strong points that are on a lower level. */
  private long[] below = new long[0];

  private double[] kept;
  private int size;
  private long seen;
  private long nextRound = FIRST_ROUND;

  Prefilter(int dimensions) {
    this.dimensions = dimensions;
    stride = dimensions + 1;
    lows = new double[dimensions];
    factors = new double[dimensions];
    kept = new double[FIRST_ROUND * stride];
  }

  /** Takes points in the layout of {@link Points#words}. */
  void add(double[] words) {
    for (int point = 0; point < words.length; point += stride) {
      if (!isDominated(words, point)) {
        if (size == kept.length) kept = Arrays.copyOf(kept, 2 * size);
        System.arraycopy(words, point, kept, size, stride);
        size += stride;
      }
      if (++seen == nextRound) renew();
    }
  }

  /** The points that are left, among which is the whole skyline. */
  double[] candidates() {
    if (seen > FIRST_ROUND) renew();
    return Arrays.copyOf(kept, size);
  }

  private boolean isDominated(double[] words, int point) {
    for (int group = 0; group < below.length; group += dimensions * LEVELS) {
      long dominating = -1;
      for (int d = 0; d < dimensions; d++) {
        dominating &= below[group + d * LEVELS + level(words[point + d], d)];
      }
      if (dominating != 0) return true;
    }
    return false;
  }

  /** About 0 to 1. */
  private double scaled(double value, int d) {
    return (value - lows[d]) * factors[d];
  }

  /**
   * A larger value is never on a lower level. The top bits of a double make the levels finest near
   * the least values, where the skyline is.
   */
  private int level(double value, int d) {
    long bits = Double.doubleToRawLongBits(scaled(value, d) + LOWEST_OCTAVE);
    return Math.max(0, Math.min((int) (bits >> LEVEL_SHIFT) - LOWEST_LEVEL, LEVELS - 1));
  }

  /** Chooses the strong points anew, and drops what they dominate of the points so far. */
  private void renew() {
    findScale();
    nextRound = GROWTH * seen;
    long[] ranked = rankedBySum();
    int strong = Math.min(ranked.length, MOST_GROUPS * Long.SIZE);
    below = new long[(strong + Long.SIZE - 1) / Long.SIZE * dimensions * LEVELS];
    for (int rank = 0; rank < strong; rank++) {
      for (int d = 0; d < dimensions; d++) {
        int above = level(kept[(int) ranked[rank] + d], d) + 1;
        int levels = (rank / Long.SIZE * dimensions + d) * LEVELS;
        if (above < LEVELS) below[levels + above] |= 1L << rank;
      }
    }
    for (int levels = 0; levels < below.length; levels += LEVELS) {
      for (int at = levels + 1; at < levels + LEVELS; at++) below[at] |= below[at - 1];
    }

    int before = size;
    size = 0;
    for (int point = 0; point < before; point += stride) {
      if (isDominated(kept, point)) continue;
      System.arraycopy(kept, point, kept, size, stride);
      size += stride;
    }
  }

  /** A point's scaled sum in the high half, and its place in the low one. */
  private long[] rankedBySum() {
    long[] ranked = new long[size / stride];
    for (int point = 0; point < size; point += stride) {
      double sum = 0;
      for (int d = 0; d < dimensions; d++) sum += scaled(kept[point + d], d);
      ranked[point / stride] = (long) Float.floatToRawIntBits((float) sum) << Integer.SIZE | point;
    }
    Arrays.sort(ranked);
    return ranked;
  }

  private void findScale() {
    for (int d = 0; d < dimensions; d++) {
      double low = Double.POSITIVE_INFINITY;
      double high = Double.NEGATIVE_INFINITY;
      for (int point = 0; point < size; point += stride) {
        if (kept[point + d] < low) low = kept[point + d];
        if (kept[point + d] > high) high = kept[point + d];
      }
      lows[d] = low;
      factors[d] = high - low > Double.MIN_NORMAL ? 1 / (high - low) : 0;
    }
  }
}
