package headrace.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The entries with the highest amount, ties included. */
final class Leaders implements Combiner.Summary<Entry> {
  private final List<Entry> entries = new ArrayList<>();
  private long highest = Long.MIN_VALUE;

  boolean wouldTake(long amount) {
    return amount >= highest;
  }

  @Override
  public void add(Entry entry) {
    if (!wouldTake(entry.amount)) return;
    if (entry.amount > highest) entries.clear();
    highest = entry.amount;
    entries.add(entry);
  }

  @Override
  public void drain(Consumer<Entry> out) {
    entries.forEach(out);
    entries.clear();
    highest = Long.MIN_VALUE;
  }
}
