package headrace.flink;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;
import org.apache.flink.types.Value;

/** What passes between the stages of a Nexmark query. As a Value it serializes itself. */
public final class Entry implements Value {
  /** The last instant of its pane or window. */
  long last;

  /** An auction or a person. */
  long id;

  /** A count or a price. */
  long amount;

  long bidder; // in q7
  String name; // of a person in q8; else null

  static Entry of(long id, long amount) {
    Entry entry = new Entry();
    entry.id = id;
    entry.amount = amount;
    return entry;
  }

  @Override
  public void write(DataOutputView out) throws IOException {
    out.writeLong(last);
    out.writeLong(id);
    out.writeLong(amount);
    out.writeLong(bidder);
    StringValue.writeString(name, out);
  }

  @Override
  public void read(DataInputView in) throws IOException {
    last = in.readLong();
    id = in.readLong();
    amount = in.readLong();
    bidder = in.readLong();
    name = StringValue.readString(in);
  }
}
