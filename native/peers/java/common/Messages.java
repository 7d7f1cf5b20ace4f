package headrace.common;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** One thread's buffer of messages to the harness: a kind, a count of words, and those words. */
final class Messages {
  // As in native/peers/jvm/process.hpp.
  enum Kind {
    RESULT,
    LAG,
    SOURCE,
    DRAINED
  }

  private final OutputStream pipe;
  private ByteBuffer buffer = allocate(1 << 16);

  Messages(OutputStream pipe) {
    this.pipe = pipe;
  }

  private static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
  }

  /** Returns where the caller must put the words. */
  ByteBuffer begin(Kind kind, int words) {
    int bytes = Math.multiplyExact(2 + words, Long.BYTES);
    if (bytes > buffer.remaining()) flush();
    if (bytes > buffer.capacity()) buffer = allocate(2 * bytes);
    return buffer.putLong(kind.ordinal()).putLong(words);
  }

  void flush() {
    try {
      synchronized (pipe) {
        pipe.write(buffer.array(), 0, buffer.position());
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    buffer.clear();
  }
}
