package io.github.rmqsim.seams;

import io.github.rmqsim.rewrite.Before;
import io.github.rmqsim.rewrite.Seam;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Reflection;
import org.springframework.context.ApplicationContext;
import org.springframework.context.Lifecycle;

/**
 * Spring Cloud Stream's RocketMQ binder runs as it is, on the plain client. Bindings add beans and
 * contexts, which cannot be taken back. So they are made with the context, and only their clients
 * start in each life.
 */
@Seam(isolates = StreamSeam.BINDER, opaque = StreamSeam.BINDER)
public final class StreamSeam {
  static final String BINDER = "com.alibaba.cloud.stream.binder.rocketmq.";

  private StreamSeam() {}

  /** It does nothing in an application that has no such bean. */
  static void bind(ApplicationContext context, String lifecycle) {
    if (context.containsLocalBean(lifecycle)) {
      context.getBean(lifecycle, Lifecycle.class).start();
    }
  }

  /** The binder gives a transactional producer its listener only as it sends. */
  @Before(type = BINDER + "integration.outbound.RocketMQProducerMessageHandler")
  public static void start(Object self) {
    RocketMqClients.current().ofBinder.add(Reflection.read(self, "defaultMQProducer"));
  }

  @Before(
      type = "org.springframework.cloud.stream.binding.BindingService",
      method = {"bindProducer", "bindConsumer"},
      overloads = true)
  public static void bindLater(Object self, Object channel, String name) {
    if (!Current.isBuilding()) {
      Current.spoil(
          "binds "
              + name
              + " only when it is first used (see spring.cloud.stream.output-bindings)");
    }
  }
}
