package io.github.rmqsim.seams;

import static org.apache.rocketmq.common.message.MessageConst.PROPERTY_DELAY_TIME_LEVEL;
import static org.apache.rocketmq.common.message.MessageConst.PROPERTY_PRODUCER_GROUP;
import static org.apache.rocketmq.common.message.MessageConst.PROPERTY_TRANSACTION_PREPARED;
import static org.apache.rocketmq.common.message.MessageConst.PROPERTY_UNIQ_CLIENT_MESSAGE_ID_KEYIDX;

import io.github.rmqsim.rewrite.Before;
import io.github.rmqsim.rewrite.Replaces;
import io.github.rmqsim.rewrite.Seam;
import io.github.rmqsim.runtime.Call;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Fields;
import io.github.rmqsim.runtime.Frames;
import io.github.rmqsim.runtime.Listener;
import io.github.rmqsim.runtime.Outcome;
import io.github.rmqsim.runtime.Reflection;
import io.github.rmqsim.runtime.Reply;
import io.github.rmqsim.runtime.Report;
import io.github.rmqsim.runtime.Threads;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.rocketmq.client.ClientConfig;
import org.apache.rocketmq.client.Validators;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.client.impl.CommunicationMode;
import org.apache.rocketmq.client.impl.producer.DefaultMQProducerImpl;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.LocalTransactionState;
import org.apache.rocketmq.client.producer.MessageQueueSelector;
import org.apache.rocketmq.client.producer.SendCallback;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.client.producer.TransactionListener;
import org.apache.rocketmq.client.producer.TransactionMQProducer;
import org.apache.rocketmq.client.producer.TransactionSendResult;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageAccessor;
import org.apache.rocketmq.common.message.MessageBatch;
import org.apache.rocketmq.common.message.MessageQueue;
import org.apache.rocketmq.remoting.exception.RemotingTooMuchRequestException;

/** Producers. Routes, retries, checks and end requests are the simulated client's. */
@Seam(
    opaque = {
      "org.apache.rocketmq.client.latency.",
      "org.apache.rocketmq.client.trace.",
      "org.apache.rocketmq.remoting."
    })
public final class RocketMqProducerSeam {
  private static final Field PRODUCER =
      Reflection.field(DefaultMQProducerImpl.class, "defaultMQProducer");
  private static final List<String> TIMER_PROPERTIES =
      List.of("TIMER_DELAY_SEC", "TIMER_DELAY_MS", "TIMER_DELIVER_MS");
  private static final int ASYNC_RETRIES = 2;

  /** Earlier clients drop the delay level of a half. */
  private static final boolean REJECTS_DELAYED_HALF =
      Arrays.stream(DefaultMQProducerImpl.class.getDeclaredMethods())
          .anyMatch(method -> method.getName().equals("ensureNotDelayedForTransactional"));

  private RocketMqProducerSeam() {}

  /** All clients have the same, so names need no prefix. */
  @Replaces
  public static String getNamespace(ClientConfig self) {
    return null;
  }

  @Replaces
  public static void start(DefaultMQProducer self) {
    Map<String, Object> settings = settingsOf(self);
    RocketMqClients.start(self, () -> start(self, settings));
  }

  private static Map<String, Object> settingsOf(DefaultMQProducer producer) {
    Map<String, Object> settings = RocketMqClients.settingsOf(producer);
    settings.put("sendMsgTimeout", producer.getSendMsgTimeout());
    settings.put("retryTimesWhenSendFailed", producer.getRetryTimesWhenSendFailed());
    settings.put("retryAnotherBrokerWhenNotStoreOK", producer.isRetryAnotherBrokerWhenNotStoreOK());
    settings.put("sendLatencyFaultEnable", producer.isSendLatencyFaultEnable());
    if (producer instanceof TransactionMQProducer
        && RocketMqClients.current().ofBinder.contains(producer)) {
      settings.put("late_listener", true);
    }
    if (Reflection.read(Reflection.read(producer, "defaultMQProducerImpl"), "checkExecutor")
        instanceof ThreadPoolExecutor checks) {
      settings.put("checkThreadPoolMinSize", checks.getCorePoolSize());
      settings.put("checkThreadPoolMaxSize", checks.getMaximumPoolSize());
      settings.put("checkRequestHoldMax", checks.getQueue().remainingCapacity());
    }
    return settings;
  }

  private static void start(DefaultMQProducer producer, Map<String, Object> settings)
      throws MQClientException {
    RocketMqClients clients = RocketMqClients.current();
    String group = producer.getProducerGroup();
    Validators.checkGroup(group);
    String instance = clients.admit(producer, "producer", group);
    int number = Current.listen(message -> check(producer, message));
    String topic =
        Reflection.read(producer, "topics") instanceof List<?> topics && !topics.isEmpty()
            ? (String) topics.get(0)
            : "";
    if (!topic.isEmpty()) {
      settings.put("declares_topic", true);
    }
    Call.make(
        Report.START_PRODUCER,
        RocketMqClients.describe(number, group, instance, topic, settings)
            .flag(producer instanceof TransactionMQProducer));
    clients.started.put(producer, number);
  }

  @Replaces
  public static void shutdown(DefaultMQProducer self) {
    if (RocketMqClients.current().started.containsKey(self)) {
      throw RocketMqClients.refuseShutdown();
    }
  }

  @Replaces
  public static void makeSureStateOK(DefaultMQProducerImpl self) throws MQClientException {
    numberOf(producerOf(self));
  }

  /** The real one gives each message an id, from the machine's address and a shared counter. */
  @Replaces
  public static MessageBatch batch(DefaultMQProducer self, Collection<Message> messages)
      throws MQClientException {
    try {
      MessageBatch batch = MessageBatch.generateFromList(messages);
      for (Message message : batch) {
        Validators.checkMessage(message, self);
      }
      batch.setBody(batch.encode());
      return batch;
    } catch (MQClientException | RuntimeException e) {
      throw new MQClientException("Failed to initiate the MessageBatch", e);
    }
  }

  @Replaces
  public static List<MessageQueue> fetchPublishMessageQueues(
      DefaultMQProducerImpl self, String topic) throws MQClientException {
    Reply reply =
        Call.make(Report.LIST_QUEUES, new Frames().number(numberOf(producerOf(self))).text(topic));
    Fields f = reply.fields();
    if (!reply.ok()) {
      throw new MQClientException("No route info for this topic, " + topic + ": " + f.text(), null);
    }
    List<MessageQueue> queues = new ArrayList<>();
    for (int n = f.index(); n > 0; n--) {
      queues.add(new MessageQueue(topic, f.text(), f.index()));
    }
    return queues;
  }

  @Replaces(optional = true, overloads = true)
  public static MessageQueue invokeMessageQueueSelector(
      DefaultMQProducerImpl self, Message message, MessageQueueSelector selector, Object argument)
      throws MQClientException {
    Validators.checkMessage(message, producerOf(self));
    List<MessageQueue> queues = fetchPublishMessageQueues(self, message.getTopic());
    MessageQueue chosen;
    try {
      chosen = selector.select(queues, message, argument);
    } catch (RuntimeException e) {
      throw new MQClientException("select message queue threw exception.", e);
    }
    if (chosen == null) {
      throw new MQClientException("select message queue return null.", null);
    }
    return chosen;
  }

  @Replaces
  public static SendResult sendDefaultImpl(
      DefaultMQProducerImpl self,
      Message message,
      CommunicationMode mode,
      SendCallback callback,
      long timeout)
      throws MQClientException, RemotingTooMuchRequestException {
    return sendKernelImpl(self, message, null, mode, callback, null, timeout);
  }

  @Replaces
  public static SendResult sendSelectImpl(
      DefaultMQProducerImpl self,
      Message message,
      MessageQueueSelector selector,
      Object argument,
      CommunicationMode mode,
      SendCallback callback,
      long timeout)
      throws MQClientException, RemotingTooMuchRequestException {
    MessageQueue queue = invokeMessageQueueSelector(self, message, selector, argument);
    return sendKernelImpl(self, message, queue, mode, callback, null, timeout);
  }

  /** With no queue, the model picks one. */
  @Replaces
  public static SendResult sendKernelImpl(
      DefaultMQProducerImpl self,
      Message message,
      MessageQueue queue,
      CommunicationMode mode,
      SendCallback callback,
      Object route,
      long timeout)
      throws MQClientException, RemotingTooMuchRequestException {
    Frames frame = outgoing(producerOf(self), message, false, mode, queue, timeout);
    SendResult result = new SendResult();
    result.setMessageQueue(queue);
    if (mode == CommunicationMode.SYNC) {
      return resultOf(message, Call.make(Report.SEND, frame), result);
    } else if (mode == CommunicationMode.ONEWAY) {
      throwIfFailed(Call.make(Report.SEND, frame));
    } else {
      Threads.spawn(() -> answer(message, Call.make(Report.SEND, frame), result, callback));
    }
    return null;
  }

  /** A client's own thread makes the send, and there no line of the application is to be seen. */
  @Before(method = "getAsyncSenderExecutor")
  public static void beforeAsyncSend(DefaultMQProducerImpl self) {
    if (producerOf(self).getRetryTimesWhenSendAsyncFailed() != ASYNC_RETRIES) {
      throw Current.refuse(
          "retryTimesWhenSendAsyncFailed is modelled only at its default: set it to "
              + ASYNC_RETRIES
              + " in the test");
    }
  }

  private static void answer(
      Message message, Reply reply, SendResult result, SendCallback callback) {
    if (callback == null) {
      return;
    }
    try {
      resultOf(message, reply, result);
    } catch (MQClientException | RemotingTooMuchRequestException e) {
      callback.onException(e);
      return;
    }
    callback.onSuccess(result);
  }

  @Replaces
  public static TransactionSendResult sendMessageInTransaction(
      DefaultMQProducerImpl self, Message message, Object unused, Object argument)
      throws MQClientException {
    DefaultMQProducer producer = producerOf(self);
    TransactionListener listener = self.getCheckListener();
    if (listener == null) {
      throw new MQClientException("tranExecutor is null", null);
    }
    if (TIMER_PROPERTIES.stream().anyMatch(name -> message.getProperty(name) != null)) {
      throw Current.refuse(
          "a transactional message cannot have a timer: some clients reject it, and with the rest it is never delivered");
    } else if (!REJECTS_DELAYED_HALF) {
      MessageAccessor.clearProperty(message, PROPERTY_DELAY_TIME_LEVEL);
    }
    MessageAccessor.putProperty(message, PROPERTY_TRANSACTION_PREPARED, "true");
    MessageAccessor.putProperty(message, PROPERTY_PRODUCER_GROUP, producer.getProducerGroup());
    TransactionSendResult result = new TransactionSendResult();
    result.setLocalTransactionState(LocalTransactionState.ROLLBACK_MESSAGE);
    Call call =
        Call.begin(
            Report.SEND,
            outgoing(
                producer,
                message,
                true,
                CommunicationMode.SYNC,
                null,
                producer.getSendMsgTimeout()));
    Reply reply = call.await();
    if (reply.status() == Reply.Status.EXECUTES) {
      int scope = reply.fields().index();
      message.setTransactionId(identify(message, reply.fields().text()));
      result.setLocalTransactionState(LocalTransactionState.UNKNOW);
      Current.inScope(
          scope,
          none -> {
            LocalTransactionState state = listener.executeLocalTransaction(message, argument);
            result.setLocalTransactionState(
                Objects.requireNonNullElse(state, LocalTransactionState.UNKNOW));
            return answerOf(state);
          });
      reply = call.await();
    }
    try {
      return resultOf(message, reply, result);
    } catch (MQClientException | RemotingTooMuchRequestException e) {
      throw new MQClientException("send message Exception", e);
    }
  }

  /** With no listener, a check goes unanswered. */
  private static Listener.Answer check(DefaultMQProducer producer, Fields message) {
    TransactionListener listener = ((TransactionMQProducer) producer).getTransactionListener();
    return answerOf(
        listener == null ? null : listener.checkLocalTransaction(RocketMqClients.message(message)));
  }

  private static Listener.Answer answerOf(LocalTransactionState state) {
    if (state == null) {
      return new Listener.Answer(Outcome.NONE);
    }
    return new Listener.Answer(
        state == LocalTransactionState.COMMIT_MESSAGE
            ? Outcome.COMMIT
            : state == LocalTransactionState.ROLLBACK_MESSAGE ? Outcome.ROLLBACK : Outcome.UNKNOWN);
  }

  private static DefaultMQProducer producerOf(DefaultMQProducerImpl implementation) {
    return (DefaultMQProducer) Reflection.get(PRODUCER, implementation);
  }

  private static int numberOf(DefaultMQProducer producer) throws MQClientException {
    Current.catchUp();
    Integer number = RocketMqClients.current().started.get(producer);
    if (number == null) {
      throw new MQClientException("The producer service state not OK, CREATE_JUST", null);
    }
    return number;
  }

  private static Frames outgoing(
      DefaultMQProducer producer,
      Message message,
      boolean transactional,
      CommunicationMode mode,
      MessageQueue queue,
      long timeout)
      throws MQClientException {
    Frames frame = new Frames().number(numberOf(producer)).flag(transactional).kind(mode);
    Validators.checkMessage(message, producer);
    frame.number(
        timeout == producer.getSendMsgTimeout()
            ? 0
            : TimeUnit.MILLISECONDS.toNanos(Math.max(timeout, 1)));
    frame.flag(queue != null);
    if (queue != null) {
      frame.text(queue.getBrokerName()).number(queue.getQueueId());
    }
    List<Message> messages = new ArrayList<>();
    (message instanceof MessageBatch batch ? batch : List.of(message)).forEach(messages::add);
    frame.number(messages.size());
    messages.forEach(each -> write(each, frame));
    return frame;
  }

  private static void write(Message message, Frames frame) {
    Map<String, String> properties = Objects.requireNonNullElse(message.getProperties(), Map.of());
    if (properties.containsKey("__STARTDELIVERTIME")) {
      throw Current.refuse(
          "__STARTDELIVERTIME is not modelled: only delay levels and 5.x's timers are");
    }
    frame
        .text(message.getTopic())
        .bytes(message.getBody())
        .pairs(properties)
        .text(Current.keyOf(message.getTopic(), message.getBody(), properties));
  }

  /** Gives the message the id that the simulated client made, unless it has one. */
  private static String identify(Message message, String id) {
    if (message.getProperty(PROPERTY_UNIQ_CLIENT_MESSAGE_ID_KEYIDX) == null) {
      MessageAccessor.putProperty(message, PROPERTY_UNIQ_CLIENT_MESSAGE_ID_KEYIDX, id);
    }
    return message.getProperty(PROPERTY_UNIQ_CLIENT_MESSAGE_ID_KEYIDX);
  }

  private static void throwIfFailed(Reply reply)
      throws MQClientException, RemotingTooMuchRequestException {
    if (reply.status() == Reply.Status.TIMED_OUT) {
      throw new RemotingTooMuchRequestException("sendDefaultImpl call timeout");
    } else if (!reply.ok()) {
      throw new MQClientException("Send failed: " + reply.fields().text(), null);
    }
  }

  private static <T extends SendResult> T resultOf(Message message, Reply reply, T result)
      throws MQClientException, RemotingTooMuchRequestException {
    throwIfFailed(reply);
    result.setSendStatus(SendStatus.valueOf(reply.fields().text()));
    result.setMsgId(identify(message, reply.fields().text()));
    result.setTransactionId(message.getTransactionId());
    if (result.getMessageQueue() == null) { // the model does not say, and a send to this is refused
      result.setMessageQueue(new MessageQueue(message.getTopic(), "unknown", 0));
    }
    return result;
  }
}
