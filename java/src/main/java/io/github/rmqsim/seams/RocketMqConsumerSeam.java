package io.github.rmqsim.seams;

import io.github.rmqsim.rewrite.Before;
import io.github.rmqsim.rewrite.Replaces;
import io.github.rmqsim.rewrite.Seam;
import io.github.rmqsim.runtime.Call;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Fields;
import io.github.rmqsim.runtime.Listener;
import io.github.rmqsim.runtime.Outcome;
import io.github.rmqsim.runtime.Reflection;
import io.github.rmqsim.runtime.Report;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.rocketmq.client.Validators;
import org.apache.rocketmq.client.consumer.DefaultLitePullConsumer;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.consumer.listener.MessageListenerOrderly;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.consumer.ConsumeFromWhere;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.common.message.MessageQueue;

/** Push consumers. Pulls, rebalancing, offsets and send-backs are the simulated client's. */
@Seam
public final class RocketMqConsumerSeam {
  // Their types moved to other packages in 5.1.
  private static final Method MODEL =
      Reflection.method(DefaultMQPushConsumer.class, "getMessageModel", 0);

  private RocketMqConsumerSeam() {}

  @Replaces
  public static void start(DefaultMQPushConsumer self) throws MQClientException {
    if (self.getMessageListener() == null) {
      throw new MQClientException("messageListener is null", null);
    } else if (self.getConsumeFromWhere() == ConsumeFromWhere.CONSUME_FROM_TIMESTAMP) {
      throw refuse(self, "CONSUME_FROM_TIMESTAMP");
    } else if (!self.getAllocateMessageQueueStrategy().getName().equals("AVG")) {
      throw refuse(self, "an AllocateMessageQueueStrategy other than the default");
    }
    Validators.checkGroup(self.getConsumerGroup());
    Map<String, Object> settings = settingsOf(self);
    RocketMqClients.start(self, () -> join(self, tagsByTopic(self), settings));
  }

  private static Error refuse(DefaultMQPushConsumer consumer, String feature) {
    return Current.refuse(
        consumer.getConsumerGroup() + " uses " + feature + ", which is not modelled");
  }

  private static Map<String, String> tagsByTopic(DefaultMQPushConsumer consumer) {
    Map<String, String> tags = new TreeMap<>(consumer.getSubscription());
    Object rebalance =
        Reflection.read(Reflection.read(consumer, "defaultMQPushConsumerImpl"), "rebalanceImpl");
    ((Map<?, ?>) Reflection.read(rebalance, "subscriptionInner"))
        .forEach(
            (topic, subscription) -> {
              if (!"TAG".equals(Reflection.read(subscription, "expressionType"))) {
                throw refuse(consumer, "an SQL92 selector");
              }
              tags.put((String) topic, (String) Reflection.read(subscription, "subString"));
            });
    return tags;
  }

  private static Map<String, Object> settingsOf(DefaultMQPushConsumer consumer) {
    Map<String, Object> settings = RocketMqClients.settingsOf(consumer);
    settings.put("consumeThreadMin", consumer.getConsumeThreadMin());
    settings.put("consumeThreadMax", consumer.getConsumeThreadMax());
    settings.put("consumeTimeout", consumer.getConsumeTimeout());
    settings.put("maxReconsumeTimes", consumer.getMaxReconsumeTimes());
    settings.put("pullBatchSize", consumer.getPullBatchSize());
    settings.put("pullThresholdForQueue", consumer.getPullThresholdForQueue());
    settings.put("consumeConcurrentlyMaxSpan", consumer.getConsumeConcurrentlyMaxSpan());
    settings.put(
        "awaitTerminationMillisWhenShutdown", consumer.getAwaitTerminationMillisWhenShutdown());
    settings.put("orderly", consumer.getMessageListener() instanceof MessageListenerOrderly);
    settings.put("suspendCurrentQueueTimeMillis", consumer.getSuspendCurrentQueueTimeMillis());
    settings.put("messageModel", Reflection.call(MODEL, consumer));
    settings.put("consumeMessageBatchMaxSize", consumer.getConsumeMessageBatchMaxSize());
    if (consumer.getConsumeFromWhere() == ConsumeFromWhere.CONSUME_FROM_FIRST_OFFSET) {
      settings.put("consumeFromWhere", consumer.getConsumeFromWhere()); // the rest mean the last
    }
    Object container =
        Reflection.read(consumer.getMessageListener(), "this$0"); // rocketmq-spring's
    if (Reflection.read(container, "delayLevelWhenNextConsume") instanceof Integer level) {
      settings.put("delayLevelWhenNextConsume", level);
    }
    return settings;
  }

  private static void join(
      DefaultMQPushConsumer consumer, Map<String, String> tags, Map<String, Object> settings)
      throws MQClientException {
    RocketMqClients clients = RocketMqClients.current();
    String group = consumer.getConsumerGroup();
    if (Boolean.TRUE.equals(
        Reflection.read(Reflection.read(consumer, "defaultMQPushConsumerImpl"), "pause"))) {
      throw refuse(consumer, "suspend");
    }
    String instance = clients.admit(consumer, "consumer", group);
    int number = Current.listen(message -> consume(consumer, message));
    clients.started.put(consumer, number);
    tags.forEach(
        (topic, expression) ->
            Call.make(
                Report.START_CONSUMER,
                RocketMqClients.describe(number, group, instance, topic, settings)
                    .text(expression == null ? "" : expression)));
  }

  private static Listener.Answer consume(DefaultMQPushConsumer consumer, Fields fields) {
    List<MessageExt> batch = new ArrayList<>();
    for (int n = fields.index(); n > 0; n--) {
      batch.add(RocketMqClients.message(fields));
    }
    MessageExt first = batch.get(0);
    MessageQueue queue =
        new MessageQueue(first.getTopic(), first.getBrokerName(), first.getQueueId());
    List<MessageExt> messages = Collections.unmodifiableList(batch);
    return consumer.getMessageListener() instanceof MessageListenerOrderly orderly
        ? consumeOrderly(orderly, messages, new ConsumeOrderlyContext(queue))
        : consumeConcurrently(
            (MessageListenerConcurrently) consumer.getMessageListener(),
            messages,
            new ConsumeConcurrentlyContext(queue));
  }

  private static Listener.Answer consumeConcurrently(
      MessageListenerConcurrently listener,
      List<MessageExt> batch,
      ConsumeConcurrentlyContext context) {
    ConsumeConcurrentlyStatus status = null;
    Throwable failure = null;
    try {
      status = listener.consumeMessage(batch, context);
    } catch (Throwable thrown) { // the client still goes by the context
      failure = thrown;
    }
    boolean acknowledged =
        status == ConsumeConcurrentlyStatus.CONSUME_SUCCESS && context.getAckIndex() >= 0;
    return new Listener.Answer(
        acknowledged ? Outcome.ACK : Outcome.RETRY,
        failure,
        context.getDelayLevelWhenNextConsume(),
        context.getAckIndex(),
        0);
  }

  private static Listener.Answer consumeOrderly(
      MessageListenerOrderly listener, List<MessageExt> batch, ConsumeOrderlyContext context) {
    ConsumeOrderlyStatus status = null;
    Throwable failure = null;
    try {
      status = listener.consumeMessage(batch, context);
    } catch (Throwable thrown) {
      failure = thrown;
    }
    boolean suspends =
        status == null || status == ConsumeOrderlyStatus.SUSPEND_CURRENT_QUEUE_A_MOMENT;
    long pause = context.getSuspendCurrentQueueTimeMillis();
    return new Listener.Answer(
        suspends ? Outcome.RETRY : Outcome.ACK,
        failure,
        0,
        Integer.MAX_VALUE,
        pause == -1 ? 0 : Math.max(pause, 1));
  }

  @Replaces
  public static void shutdown(DefaultMQPushConsumer self) {
    if (RocketMqClients.current().started.containsKey(self)) {
      throw RocketMqClients.refuseShutdown();
    }
  }

  @Before(
      method = {"subscribe", "unsubscribe", "suspend"},
      overloads = true)
  public static void change(DefaultMQPushConsumer self) {
    if (RocketMqClients.current().started.containsKey(self)) {
      throw refuse(self, "a change of subscription after its start, or suspend");
    }
  }

  /** RocketMQTemplate starts one if its properties are there, whether or not it is used. */
  @Replaces(method = {"start", "shutdown"})
  public static void startLite(DefaultLitePullConsumer self) {}

  @Before(overloads = true)
  public static void poll(DefaultLitePullConsumer self) {
    throw Current.refuse("pull consumers are not modelled: only DefaultMQPushConsumer is");
  }
}
