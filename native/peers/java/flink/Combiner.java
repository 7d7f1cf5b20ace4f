package headrace.flink;

import java.io.Serializable;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * The local half of a two-phase aggregation: it sums up each pane on the thread that made its
 * records, so that few of them are serialized. It holds nothing back past a watermark.
 */
final class Combiner<T> extends AbstractStreamOperator<Entry>
    implements OneInputStreamOperator<T, Entry> {
  interface Summary<T> extends Serializable {
    void add(T record);

    /** Leaves it empty. */
    void drain(Consumer<Entry> out);
  }

  private final long pane;
  private final Summary<T> summary;
  private long paneEnd;

  private Combiner(long pane, Summary<T> summary) {
    this.pane = pane;
    this.summary = summary;
  }

  static <T> DataStream<Entry> after(DataStream<T> input, long pane, Summary<T> summary) {
    return input
        .transform("combine", TypeInformation.of(Entry.class), new Combiner<>(pane, summary))
        .setParallelism(input.getParallelism());
  }

  @Override
  public void processElement(StreamRecord<T> record) {
    long time = record.getTimestamp();
    if (time >= paneEnd || time < paneEnd - pane) {
      flush();
      paneEnd = (Math.floorDiv(time, pane) + 1) * pane;
    }
    summary.add(record.getValue());
  }

  @Override
  public void processWatermark(Watermark watermark) throws Exception {
    flush();
    super.processWatermark(watermark);
  }

  private void flush() {
    StreamRecord<Entry> record = new StreamRecord<>(null, paneEnd - 1);
    summary.drain(
        entry -> {
          entry.last = paneEnd - 1;
          output.collect(record.replace(entry));
        });
  }
}
