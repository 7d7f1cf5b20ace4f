package headrace.flink;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.Value;

/** A tuple of sum. As a Value it serializes itself, with no reflection and no boxes. */
public final class Reading implements Value {
  int alias;
  double value;

  // 0 unless it is a sample of latency.
  long due;
  long sent;

  @Override
  public void write(DataOutputView out) throws IOException {
    out.writeInt(sent == 0 ? alias : ~alias);
    out.writeDouble(value);
    if (sent == 0) return;
    out.writeLong(due);
    out.writeLong(sent);
  }

  @Override
  public void read(DataInputView in) throws IOException {
    int marked = in.readInt();
    alias = marked < 0 ? ~marked : marked;
    value = in.readDouble();
    due = marked < 0 ? in.readLong() : 0;
    sent = marked < 0 ? in.readLong() : 0;
  }
}
