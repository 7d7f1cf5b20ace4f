package headrace.flink;

import org.apache.flink.api.common.functions.AggregateFunction;

/** The aggregates of sum. An accumulator holds the fold of the values, and their count. */
enum Aggregate implements AggregateFunction<Reading, double[], Long> {
  SUM(0),
  COUNT(0),
  MEAN(0),
  MIN(Double.POSITIVE_INFINITY),
  MAX(Double.NEGATIVE_INFINITY);

  final double identity;

  Aggregate(double identity) {
    this.identity = identity;
  }

  double fold(double left, double right) {
    return this == MIN ? Math.min(left, right) : this == MAX ? Math.max(left, right) : left + right;
  }

  long bits(double fold, double count) {
    return Double.doubleToRawLongBits(this == COUNT ? count : this == MEAN ? fold / count : fold);
  }

  @Override
  public double[] createAccumulator() {
    return new double[] {identity, 0};
  }

  @Override
  public double[] add(Reading reading, double[] state) {
    state[0] = fold(state[0], reading.value);
    state[1]++;
    return state;
  }

  @Override
  public double[] merge(double[] state, double[] other) {
    return new double[] {fold(state[0], other[0]), state[1] + other[1]};
  }

  @Override
  public Long getResult(double[] state) {
    return bits(state[0], state[1]);
  }
}
