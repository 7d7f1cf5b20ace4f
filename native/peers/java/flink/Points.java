package headrace.flink;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.Value;

/** One point, or the skyline of a pane or a window. */
public final class Points implements Value {
  /** The alias of the replica that this copy is for. */
  int tag;

  /** The point's time, or the last of the pane or window. Flink itself carries it over channels. */
  long time;

  /** For each point its coordinates, and then the bits of its time. */
  double[] words;

  @Override
  public void write(DataOutputView out) throws IOException {
    out.writeInt(tag);
    out.writeInt(words.length);
    for (double word : words) out.writeLong(Double.doubleToRawLongBits(word));
  }

  @Override
  public void read(DataInputView in) throws IOException {
    tag = in.readInt();
    words = new double[in.readInt()];
    for (int index = 0; index < words.length; index++) {
      words[index] = Double.longBitsToDouble(in.readLong());
    }
  }
}
