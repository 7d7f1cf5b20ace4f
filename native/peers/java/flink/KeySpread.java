package headrace.flink;

import java.io.Serializable;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;

/**
 * Gives key k an alias that Flink sends to replica k mod n. Its own hash would load the replicas
 * unevenly where the keys are few, and leave some of a farm's without any.
 */
final class KeySpread implements Serializable {
  private static final int MOST_TRIES = 65_537;

  private final int keys;
  private final int replicas;
  private final int tries;
  private transient int[] aliases;

  KeySpread(int keys, int replicas) {
    this.keys = keys;
    this.replicas = replicas;
    tries = Math.min(MOST_TRIES, Integer.MAX_VALUE / keys);
  }

  int alias(int key) {
    if (aliases == null) findAliases();
    return aliases[key];
  }

  int key(int alias) {
    return alias / tries;
  }

  /** Makes the replicas, with one key group each. */
  <T> SingleOutputStreamOperator<T> over(SingleOutputStreamOperator<T> operator) {
    return operator.setParallelism(replicas).setMaxParallelism(replicas);
  }

  private void findAliases() {
    aliases = new int[keys];
    for (int key = 0; key < keys; key++) {
      int alias = key * tries;
      while (alias < (key + 1) * tries - 1
          && KeyGroupRangeAssignment.assignToKeyGroup(alias, replicas) != key % replicas) {
        alias++;
      }
      aliases[key] = alias;
    }
  }
}
