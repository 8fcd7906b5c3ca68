package io.github.rmqsim.seams;

import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.protocol.ServerSession;
import com.mysql.cj.protocol.SocketConnection;
import com.mysql.cj.protocol.SocketFactory;
import io.github.rmqsim.runtime.Call;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Fields;
import io.github.rmqsim.runtime.Frames;
import io.github.rmqsim.runtime.Reply;
import io.github.rmqsim.runtime.Report;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/** Connector/J's socket to the simulated MySQL. */
public final class MySqlSocket extends SimulatedSocket {
  private static final int HEADER = 4;
  private static final byte PING = 0x0e;
  private static final byte PREPARE = 0x16;
  private static final byte RESET_STATEMENT = 0x1a;

  /** The one that was made last. A thread keeps its turn while it connects. */
  static MySqlSocket latest;

  final int id;

  /** A request that the simulator expects, and the reply that it would give. */
  @SuppressWarnings("ArrayRecordComponent") // it is never compared
  private record Foreseen(byte[] request, byte[] reply) {}

  private final Deque<Foreseen> foreseen = new ArrayDeque<>();

  private boolean settingUp = true;
  private boolean marked;

  /** Connector/J makes this by its name. */
  public static final class Factory implements SocketFactory {
    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // the driver asks for a Socket
    public <T extends Closeable> T connect(
        String host, int port, PropertySet properties, int timeout) {
      int id = Current.newId();
      latest =
          new MySqlSocket(id, Call.make(Report.CONNECT_MYSQL, new Frames().number(id)).fields());
      return (T) latest;
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public <T extends Closeable> T performTlsHandshake(
        SocketConnection connection, ServerSession session) throws IOException {
      throw new SocketException("the simulated MySQL has no TLS");
    }
  }

  private MySqlSocket(int id, Fields greeting) {
    super(3306, greeting.bytes());
    this.id = id;
    foresee(greeting);
  }

  private void foresee(Fields f) {
    for (int n = f.index(); n > 0; n--) {
      foreseen.add(new Foreseen(f.bytes(), f.bytes()));
    }
  }

  /** Says that the driver and the pool have set the connection up. */
  void setUp() {
    settingUp = false;
    foreseen.clear();
  }

  @Override
  byte[] exchange(byte[] request) throws IOException {
    Foreseen next = foreseen.poll();
    if (next != null && Arrays.equals(next.request, request)) {
      Current.proceed();
      Current.tell(Report.TELL_MYSQL, new Frames().number(id));
      return next.reply;
    }
    foreseen.clear();
    Frames frame =
        new Frames().number(id).flag(!settingUp && !marked).flag(settingUp || isLocal(request));
    marked = !settingUp;
    Reply reply = Call.make(Report.CALL_MYSQL, frame.bytes(request));
    if (!reply.ok()) {
      throw new SocketException("Connection reset");
    }
    byte[] read = reply.fields().bytes();
    foresee(reply.fields());
    return read;
  }

  /** Whether the last command is one that the driver sends only if it has not cached the answer. */
  private static boolean isLocal(byte[] request) {
    byte command = 0;
    for (int at = 0; at + HEADER < request.length; ) {
      command = request[at + 3] == 0 ? request[at + HEADER] : command;
      at +=
          HEADER
              + ((request[at] & 0xff)
                  | (request[at + 1] & 0xff) << 8
                  | (request[at + 2] & 0xff) << 16);
    }
    return command == PREPARE || command == PING || command == RESET_STATEMENT;
  }
}
