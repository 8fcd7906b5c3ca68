package checks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.rmqsim.Finding;
import io.github.rmqsim.NoVerdictException;
import io.github.rmqsim.Simulation;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import javax.sql.DataSource;
import org.apache.rocketmq.common.message.Message;
import org.junit.jupiter.api.Test;

/** Each line that is to be blamed ends in a comment that names it. */
class RefusalTest {
  private static final Map<String, String> CACHE = new ConcurrentHashMap<>();
  private static final ByteArrayOutputStream UNRESTORED = new ByteArrayOutputStream();

  private static void refused(Simulation.Handler<DataSource> handler, String line, String why) {
    refused(new Plain(handler), line, why);
  }

  private static void refused(Plain plain, String line, String why) {
    assertThatThrownBy(plain::run)
        .isInstanceOf(NoVerdictException.class)
        .hasMessageContaining(Lines.marked(RefusalTest.class, line) + ": " + why);
  }

  @Test
  void nothingReachesTheNetworkEvenIfTheCodeCatchesEverything() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      InetSocketAddress address = (InetSocketAddress) server.getLocalSocketAddress();
      refused(
          (database, key) -> {
            try {
              new Socket().connect(address); // socket
            } catch (Throwable thrown) {
              Plain.note(database, "swallowed", thrown);
            }
          },
          "socket",
          "this opens a real connection to");
      refused((d, k) -> SocketChannel.open(address).close(), "nio", "this opens a real"); // nio
      refused((d, k) -> AsynchronousSocketChannel.open().close(), "aio", "this opens"); // aio
      refused((d, k) -> new DatagramSocket(address).close(), "udp", "this opens a real"); // udp
      server.setSoTimeout(1);
      assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  @Test
  void parallelStream() {
    refused(
        (database, key) -> {
          List.of(1, 2, 3).parallelStream().forEach(n -> Plain.note(database, key, n)); // stream
        },
        "stream",
        "a parallel stream");
  }

  @Test
  void sqlThatIsNotUnderstood() {
    refused(
        (database, key) -> {
          database.getConnection().createStatement().execute("SELEC 1"); // typo
        },
        "typo",
        "");
  }

  @Test
  void countWhereOnlyARowIsAskedFor() {
    Plain plain = new Plain((database, key) -> {});
    plain.simulation.invariant("counted", "SELECT COUNT(*) FROM orders"); // count
    refused(plain, "count", "the ground truth failed: this asks whether there is a row");
  }

  @Test
  void waitThatNothingEnds() {
    refused(
        (database, key) -> {
          new CompletableFuture<>().get(); // future
        },
        "future",
        "this has been blocked for");
  }

  @Test
  void endlessLoop() {
    refused(
        (database, key) -> {
          spin();
        },
        "loop",
        "this has held up the virtual clock");
  }

  private static void spin() {
    while (CACHE.isEmpty()) {} // loop
  }

  private static String load(DataSource database, String key) {
    Plain.note(database, "loaded", key);
    return key;
  }

  @Test
  void queryInsideAMonitorOfTheJdk() {
    Plain plain =
        new Plain(
            (database, key) -> {
              CACHE.computeIfAbsent("one", k -> load(database, k)); // cache
            });
    refused(plain.together(2), "cache", "this waits for a library's monitor");
  }

  private record Parcel(String key) {}

  @Test
  void objectOfAnotherProcess() {
    List<Parcel> shared = List.of(new Parcel("the test's own"));
    refused(
        (database, key) -> {
          Plain.note(database, key, shared.get(0).key()); // parcel
        },
        "parcel",
        "this has an object of another process's copy");
  }

  @Test
  void runsThatDoNotRepeatGiveNoVerdict() {
    Plain plain = new Plain((database, key) -> Thread.sleep(new Object().hashCode() % 100_000));
    assertThatThrownBy(plain::run).hasMessageContaining("two runs of one plan first differ");
  }

  private static boolean isFirstUse() {
    UNRESTORED.write(1);
    return UNRESTORED.size() == 1;
  }

  private static void fail() {
    throw new AssertionError(); // assertion
  }

  @Test
  void assertionOfTheTestInTheBackground() {
    refused(
        (database, key) -> {
          var unused = Executors.newSingleThreadExecutor().submit(RefusalTest::fail);
        },
        "assertion",
        "an assertion failed");
  }

  private static void unlink() {
    throw new NoClassDefFoundError("Absent"); // unlinked
  }

  @Test
  void classThatIsMissingInACompletableFuture() {
    refused(
        (database, key) -> {
          var unused = CompletableFuture.runAsync(RefusalTest::unlink);
        },
        "unlinked",
        "a class cannot be used");
  }

  @Test
  void stateThatOutlivesARunGivesNoVerdict() {
    Simulation.Handler<DataSource> remembers =
        (database, key) -> {
          if (isFirstUse()) {
            Plain.note(database, "alarm", "only a process that is really new gets here");
          }
        };
    assertThatThrownBy(new Plain(remembers)::run)
        .hasMessageContaining("once the application is built anew");
    assertThat(new Plain(remembers).simulation.freshContexts().search())
        .extracting(Finding::kind)
        .containsExactly("no-alarm");
  }

  @Test
  void findingThatOnlyLeakedStateShowsIsNotReported() {
    Plain plain =
        new Plain(
            (database, key) -> {
              if (!isFirstUse()) {
                Plain.note(database, "alarm", "no process that is really new gets here");
              }
            });
    assertThatThrownBy(plain.simulation::search)
        .isInstanceOf(NoVerdictException.class)
        .hasMessageContaining("once the application is built anew");
  }

  @Test
  void lambdaThatCapturesAnObjectThatCanChange() {
    Message message = new Message();
    assertThatThrownBy(() -> new Plain((database, key) -> message.setKeys(key)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("this lambda captures a org.apache.rocketmq.common.message.Message");
  }
}
