package checks;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.rmqsim.Simulation;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import javax.sql.DataSource;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.common.message.Message;
import org.junit.jupiter.api.Test;

class KillTest {
  private static final Map<String, String> MEMORY = new HashMap<>();
  private static final ThreadLocal<String> LOCAL = new ThreadLocal<>();
  private static final ScheduledExecutorService TICKER = Executors.newScheduledThreadPool(1);
  private static int count;

  private enum Counter {
    ONLY;

    @SuppressWarnings("ImmutableEnumChecker")
    private int count;
  }

  @Test
  void staticsStartAgain() {
    List<String> seen = new ArrayList<>();
    Plain plain =
        new Plain(
            (database, key) -> {
              MEMORY.put(key, key);
              seen.add(
                  "%d %d %d %s"
                      .formatted(MEMORY.size(), ++count, ++Counter.ONLY.count, LOCAL.get()));
              LOCAL.set(key);
            });
    plain.workload.requests(3).every(Duration.ofSeconds(10)).exact();
    plain.killedAt("15s").run();
    assertThat(seen).containsExactly("1 1 1 null", "2 2 2 null", "1 1 1 null");
    assertThat(count).isZero();
  }

  private static final class Late {
    static final Map<String, String> WEAK = new WeakHashMap<>();
  }

  private static final class Wrapped {
    static final Set<String> WEAK = Collections.newSetFromMap(new WeakHashMap<>());
  }

  private static final class Started {
    static final DefaultMQProducer PRODUCER = new DefaultMQProducer("pg");

    static {
      try {
        PRODUCER.start();
      } catch (MQClientException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  @Test
  void whatCannotBePutBackIsBuiltAnew() {
    List<Object> seen = new ArrayList<>();
    for (Simulation.Handler<DataSource> handler :
        List.<Simulation.Handler<DataSource>>of(
            (database, key) -> seen.add(Late.WEAK.put("last", key) == null),
            (database, key) -> seen.add(Wrapped.WEAK.add("last")),
            (database, key) ->
                seen.add(Started.PRODUCER.send(new Message("t", new byte[1])) != null))) {
      Plain plain = new Plain(handler);
      plain.workload.requests(2).every(Duration.ofSeconds(10)).exact();
      plain.killedAt("5s").run();
    }
    assertThat(seen).containsExactly(true, true, true, true, true, true);
  }

  @Test
  void noCatchOrFinallyRunsAndNothingCommits() {
    List<String> seen = new ArrayList<>();
    Plain plain =
        new Plain(
            (database, key) -> {
              Connection connection = database.getConnection();
              connection.setAutoCommit(false);
              try {
                synchronized (MEMORY) {
                  seen.add("began " + key);
                  if (key.equals("o-1")) {
                    connection
                        .createStatement()
                        .execute("INSERT INTO notes (name) VALUES ('alarm')");
                    SECONDS.sleep(5);
                  }
                }
              } catch (Throwable thrown) {
                seen.add("caught");
              } finally {
                seen.add("finally " + key);
                connection.commit();
                connection.close();
              }
            });
    plain.workload.requests(2).every(Duration.ofSeconds(10)).exact().mayFail();
    plain.killedAt("3s").run();
    assertThat(seen).containsExactly("began o-1", "began o-2", "finally o-2");
  }

  @Test
  void threadsDieWithTheirProcess() {
    List<Long> ticks = new ArrayList<>();
    Plain plain =
        new Plain(
            process -> {
              var unused =
                  TICKER.scheduleAtFixedRate(
                      () -> ticks.add(System.currentTimeMillis() / 1000 % 3600), 10, 10, SECONDS);
            },
            (database, key) -> {});
    plain.workload.start(Duration.ofSeconds(50)).exact();
    plain.killedAt("24500ms").run();
    assertThat(ticks).startsWith(10L, 20L, 35L, 45L);
  }

  @Test
  void exitEndsOnlyTheProcess() {
    List<String> seen = new ArrayList<>();
    Plain plain =
        new Plain(
            process -> seen.add("boot"),
            (database, key) -> {
              if (key.equals("o-1")) {
                System.exit(1);
              }
              seen.add(key);
            });
    plain.workload.requests(2).every(Duration.ofSeconds(10)).exact().mayFail();
    plain.run();
    assertThat(seen).containsExactly("boot", "boot", "o-2");
  }
}
