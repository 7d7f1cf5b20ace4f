package headrace.flink;

import headrace.common.Outlet;
import headrace.common.Trial;
import java.io.Serializable;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** The sink, of which each replica of the last window operator has one on its own thread. */
final class OutletSink<T> extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<T, Void> {
  interface Delivery<T> extends Serializable {
    void handIn(T result, Outlet outlet);
  }

  private final Delivery<T> delivery;
  private transient Outlet outlet;

  private OutletSink(Delivery<T> delivery) {
    this.delivery = delivery;
  }

  static <T> void attach(SingleOutputStreamOperator<T> results, Delivery<T> delivery) {
    int replicas = results.getParallelism();
    results
        .transform("sink", Types.VOID, new OutletSink<>(delivery))
        .setParallelism(replicas)
        .setMaxParallelism(replicas);
  }

  @Override
  public void open() throws Exception {
    super.open();
    var task = getContainingTask().getEnvironment().getMetricGroup().getIOMetricGroup();
    outlet = Trial.get().newOutlet(task.getNumRecordsInCounter()::getCount);
  }

  @Override
  public void processElement(StreamRecord<T> result) {
    delivery.handIn(result.getValue(), outlet);
  }

  @Override
  public void processWatermark(Watermark watermark) {
    outlet.passed(watermark.getTimestamp() + 1);
  }
}
