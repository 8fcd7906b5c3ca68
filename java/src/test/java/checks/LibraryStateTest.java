package checks;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.rmqsim.NoVerdictException;
import java.time.Duration;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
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

  private static void start(String group, String namespace) throws Exception {
    DefaultMQProducer producer = new DefaultMQProducer(group);
    producer.setNamespaceV2(namespace);
    producer.start();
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
