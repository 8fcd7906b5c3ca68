package checks;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.rmqsim.NoVerdictException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.topic.TopicValidator;
import org.junit.jupiter.api.Test;

/** What a library keeps to itself must not change a verdict unseen. */
class LibraryStateTest {
  /** Any static set in a jar would do. */
  private static Plain markingInALibrary() {
    Plain plain =
        new Plain(
            (database, key) -> {
              if (key.equals("o-2") && TopicValidator.isSystemTopic("seen:o-1")) {
                Plain.note(database, "alarm", "the mark has outlived the kill");
              }
              TopicValidator.addSystemTopic("seen:" + key);
            });
    plain.workload.requests(2).every(Duration.ofSeconds(20)).exact();
    return plain.killedAt("10s");
  }

  @Test
  void ordersInAStaticFieldAreRefusedUntilItIsIsolated() {
    assertThatThrownBy(markingInALibrary()::run)
        .isInstanceOf(NoVerdictException.class)
        .hasMessageContaining("TopicValidator keeps orders in a static field")
        .hasMessageContaining("isolate(\"org.apache.rocketmq.common.topic\")");

    markingInALibrary().simulation.isolate("org.apache.rocketmq.common.topic").run();
  }

  @Test
  void soAreSnowflakeIds() {
    String id = "1873456789012345678";
    Plain plain =
        new Plain(
            (database, key) -> {
              start("pg", "").send(new Message("orders", "", id, new byte[1]));
              TopicValidator.addSystemTopic(id);
            });
    assertThatThrownBy(plain::run).hasMessageContaining("TopicValidator keeps orders");
  }

  /** The list stands for a library's static field. */
  @Test
  void aPoolWhoseTasksWouldOutliveAKillIsRefused() {
    List<ExecutorService> shared = new ArrayList<>();
    Plain plain =
        new Plain(
            (database, key) -> {
              if (shared.isEmpty()) {
                shared.add(Executors.newSingleThreadExecutor());
              }
              var unused = shared.get(0).submit(() -> new CountDownLatch(1).await(1, MINUTES));
              shared.get(0).execute(() -> Plain.note(database, "paid", key));
              shared.get(0).execute(() -> Plain.note(database, "shipped", key));
            });
    plain.workload.requests(2).every(Duration.ofSeconds(20)).exact();
    assertThatThrownBy(plain.killedAt("10s")::run)
        .isInstanceOf(NoVerdictException.class)
        .hasMessageContaining("this uses a pool that has threads or tasks of another process");
  }

  private static DefaultMQProducer start(String group, String namespace) throws Exception {
    DefaultMQProducer producer = new DefaultMQProducer(group);
    producer.setNamespaceV2(namespace);
    producer.start();
    return producer;
  }

  private static Plain inNamespaces(String first, String second) {
    return new Plain(
        process -> {
          start("pg-1", first);
          start("pg-2", second);
        },
        (database, key) -> {});
  }

  @Test
  void clientsMustShareANamespace() {
    inNamespaces("live", "live").run();
    assertThatThrownBy(inNamespaces("live", "trial")::run)
        .isInstanceOf(NoVerdictException.class)
        .hasMessageContaining("pg-1 is in the namespace \"live\" and pg-2 in \"trial\"");
  }
}
