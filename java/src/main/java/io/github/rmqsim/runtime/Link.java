package io.github.rmqsim.runtime;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** The pipes to the simulator. Only the thread whose turn it is uses them. */
final class Link {
  private static final int HEADER = Integer.BYTES + Long.BYTES;

  private final DataInputStream in;
  private final OutputStream out;
  private final Frames outbox = new Frames();
  private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);

  /** The virtual time of the simulator's last turn, in nanoseconds since the run began. */
  long now;

  Link(InputStream in, OutputStream out) {
    this.in = new DataInputStream(in);
    this.out = out;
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
      out.flush();
      clear();
      in.readFully(length.array());
      byte[] theirs = new byte[length.getInt(0)];
      in.readFully(theirs);
      Fields fields = new Fields(theirs);
      now = fields.number();
      return fields;
    } catch (IOException e) {
      throw new UncheckedIOException("the simulator has ended: see its standard error", e);
    }
  }
}
