package io.github.rmqsim.runtime;

import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The pipes to the simulator. Only the thread whose turn it is uses them. */
final class Link {
  private static final int HEADER = Integer.BYTES + Long.BYTES;
  private static final int USUAL_TURN = 4096;
  private static final Field RAW_IN = Reflection.field(FilterInputStream.class, "in");
  private static final Field RAW_OUT = Reflection.field(FilterOutputStream.class, "out");

  private final InputStream in;
  private final OutputStream out;
  private final Frames outbox = new Frames();
  private final ByteBuffer inbox = ByteBuffer.allocate(USUAL_TURN);

  /** The virtual time of the simulator's last turn, in nanoseconds since the run began. */
  long now;

  /** A turn is read and written whole, so the buffers and locks of the streams are passed by. */
  Link(Process simulator) {
    in = (InputStream) Reflection.get(RAW_IN, simulator.getInputStream());
    out = (OutputStream) Reflection.get(RAW_OUT, simulator.getOutputStream());
    outbox.buffer.position(HEADER);
  }

  /** Begins a frame, which goes with the next turn. */
  Frames report(Report kind) {
    return outbox.kind(kind);
  }

  /** Drops what has not been sent. */
  void clear() {
    outbox.buffer.position(HEADER);
  }

  /** Ends our turn, and waits for the simulator's. */
  Fields exchange(boolean threadsCanRun) {
    ByteBuffer turn = outbox.buffer;
    turn.putInt(0, turn.position() - Integer.BYTES).putLong(Integer.BYTES, threadsCanRun ? 1 : 0);
    try {
      out.write(turn.array(), turn.arrayOffset(), turn.position());
      clear();
      Fields fields = new Fields(receive());
      now = fields.number();
      return fields;
    } catch (IOException e) {
      throw new UncheckedIOException("the simulator has ended: see its standard error", e);
    }
  }

  private byte[] receive() throws IOException {
    int read = fill(inbox.array(), 0, Integer.BYTES);
    byte[] turn = Arrays.copyOfRange(inbox.array(), Integer.BYTES, Integer.BYTES + inbox.getInt(0));
    fill(turn, read - Integer.BYTES, turn.length);
    return turn;
  }

  /** Reads until the array has at least so many bytes, and returns how many it has. */
  private int fill(byte[] array, int has, int least) throws IOException {
    while (has < least) {
      int read = in.read(array, has, array.length - has);
      if (read < 0) {
        throw new EOFException();
      }
      has += read;
    }
    return has;
  }
}
