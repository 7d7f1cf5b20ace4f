package headrace.flink;

import java.util.Arrays;

/**
 * The skyline by Lee and Hwang's BSkyTree: a pivot splits the points into regions, and those of a
 * region are tested only against the skylines of the regions that could dominate them.
 */
final class BSkyTree {
  /** A region has a bit for each dimension in which its points are no smaller than the pivot. */
  private static final class Node {
    private static final Node[] NO_CHILDREN = {};
    private static final int[] NO_REGIONS = {};

    int pivot;
    Node[] children = NO_CHILDREN;
    int[] regions = NO_REGIONS;

    void add(int region, Node child) {
      children = Arrays.copyOf(children, children.length + 1);
      regions = Arrays.copyOf(regions, children.length);
      children[children.length - 1] = child;
      regions[children.length - 1] = region;
    }
  }

  // A point is known by where it starts in `words`.
  private final double[] words;
  private final int dimensions;
  private final int everywhere;
  private final double[] lows;
  private final double[] factors;
  private final double[] skyline;
  private int size;

  /** The region of a point in the high half, and the point in the low one. */
  private final long[] points;

  private BSkyTree(double[] words, int dimensions) {
    this.words = words;
    this.dimensions = dimensions;
    everywhere = (1 << dimensions) - 1;
    lows = new double[dimensions];
    factors = new double[dimensions];
    skyline = new double[words.length];
    points = new long[words.length / (dimensions + 1)];
    Arrays.setAll(points, index -> (long) index * (dimensions + 1));
  }

  /** Takes at least one point, and returns its result, in the layout of {@link Points#words}. */
  static double[] skyline(double[] words, int dimensions) {
    BSkyTree tree = new BSkyTree(words, dimensions);
    tree.build(0, tree.points.length);
    return Arrays.copyOf(tree.skyline, tree.size);
  }

  /** Nothing outside these points may dominate them. */
  private Node build(int from, int until) {
    Node node = new Node();
    node.pivot = until - from == 1 ? (int) points[from] : balancedPivot(from, until);
    int end = from;
    for (int place = from; place < until; place++) {
      int point = (int) points[place];
      long region = region(point, node.pivot);
      if (region != everywhere) {
        points[end++] = region << Integer.SIZE | point;
      } else if (region(node.pivot, point) == everywhere) {
        System.arraycopy(words, point, skyline, size, dimensions + 1);
        size += dimensions + 1;
      }
    }
    // In rising order, each region comes after all that can dominate it.
    Arrays.sort(points, from, end);
    for (int place = from; place < end; ) {
      int region = (int) (points[place] >> Integer.SIZE);
      int first = place;
      int alive = place;
      for (; place < end && points[place] >> Integer.SIZE == region; place++) {
        if (!isUnderChild(node, region, (int) points[place])) points[alive++] = points[place];
      }
      if (alive > first) node.add(region, build(first, alive));
    }
    return node;
  }

  private boolean isUnderChild(Node node, int region, int point) {
    int[] regions = node.regions;
    for (int index = 0; index < regions.length && regions[index] <= region; index++) {
      if ((regions[index] & ~region) != 0) continue;
      Node child = node.children[index];
      int inner = region(point, child.pivot);
      if (inner == everywhere || isUnderChild(child, inner, point)) return true;
    }
    return false;
  }

  /** By the sign of a difference, since a comparison would be a branch. Values are finite. */
  private int region(int point, int pivot) {
    int smaller = 0;
    for (int d = 0; d < dimensions; d++) {
      double difference = words[point + d] - words[pivot + d] + 0.0; // never -0.0
      smaller |= (int) (Double.doubleToRawLongBits(difference) >>> 63) << d;
    }
    return smaller ^ everywhere;
  }

  /** The point nearest to the diagonal. What dominates it is as near, so only ties need a test. */
  private int balancedPivot(int from, int until) {
    findScale(from, until);
    int pivot = (int) points[from];
    double least = Double.POSITIVE_INFINITY;
    for (int place = from; place < until; place++) {
      int point = (int) points[place];
      double worst = Double.NEGATIVE_INFINITY;
      for (int d = 0; d < dimensions; d++) {
        worst = Math.max(worst, (words[point + d] - lows[d]) * factors[d]);
      }
      if (worst < least || (worst == least && region(pivot, point) == everywhere)) {
        least = worst;
        pivot = point;
      }
    }
    return pivot;
  }

  private void findScale(int from, int until) {
    int step = Math.max((until - from) / 64, 1);
    for (int d = 0; d < dimensions; d++) {
      double low = Double.POSITIVE_INFINITY;
      double high = Double.NEGATIVE_INFINITY;
      for (int place = from; place < until; place += step) {
        low = Math.min(low, words[(int) points[place] + d]);
        high = Math.max(high, words[(int) points[place] + d]);
      }
      lows[d] = low;
      factors[d] = high - low > Double.MIN_NORMAL ? 1 / (high - low) : 1;
    }
  }
}
