import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.consumer.listener.MessageListenerOrderly;
import org.apache.rocketmq.client.producer.LocalTransactionState;
import org.apache.rocketmq.client.producer.MessageQueueSelector;
import org.apache.rocketmq.client.producer.SendCallback;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.TransactionListener;
import org.apache.rocketmq.client.producer.TransactionMQProducer;
import org.apache.rocketmq.client.producer.TransactionSendResult;
import org.apache.rocketmq.client.producer.selector.SelectMessageQueueByHash;
import org.apache.rocketmq.common.MixAll;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageAccessor;
import org.apache.rocketmq.common.message.MessageExt;

/**
 * The real Java clients, with every listener forwarded to the parent process.
 * The Go package "bridge" describes the lines on standard input and output.
 */
public final class Bridge {
    private static final int WARM_UP_TRIES = 10;
    private static final PrintStream PARENT = System.out;
    private static final Map<String, TransactionMQProducer> PRODUCERS = new ConcurrentHashMap<>();
    private static final Map<String, CompletableFuture<Properties>> QUESTIONS = new ConcurrentHashMap<>();
    private static final AtomicLong LAST_QUESTION = new AtomicLong();
    private static final List<DefaultMQPushConsumer> CONSUMERS = new CopyOnWriteArrayList<>();
    private static final MessageQueueSelector BY_HASH = (queues, message, shard) -> {
        message.putUserProperty("RMQSIM_QUEUES", Integer.toString(queues.size()));
        return new SelectMessageQueueByHash().select(queues, message, shard);
    };

    public static void main(String[] args) throws Exception {
        System.setOut(System.err);
        // On a busy machine, loading the classes can outlast the first calls' timeouts.
        for (int tries = 1; !warmUp(); tries++) {
            if (tries == WARM_UP_TRIES) {
                Runtime.getRuntime().halt(1);
            }
            Thread.sleep(500);
        }
        write(line("ready", ""));
        ExecutorService threads = Executors.newCachedThreadPool();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String text; (text = in.readLine()) != null;) {
            Properties request = parse(text);
            if (request.get("op").equals("answer")) {
                QUESTIONS.remove(request.getProperty("id")).complete(request);
            } else {
                threads.execute(() -> serve(request));
            }
        }
        Runtime.getRuntime().halt(0);
    }

    /**
     * Loads the client's classes by using a throwaway client instance, so that a later start takes
     * milliseconds, as it does in the simulator. The rig records none of it.
     */
    private static boolean warmUp() throws Exception {
        DefaultMQPushConsumer consumer = new DefaultMQPushConsumer("warm-up");
        consumer.setInstanceName("warm-up-" + System.nanoTime());
        consumer.setHeartbeatBrokerInterval(500); // A 5.5 broker can refuse pulls until the next one.
        consumer.subscribe("warm-up", "*");
        CountDownLatch consumed = new CountDownLatch(1);
        consumer.registerMessageListener((MessageListenerConcurrently) (batch, context) -> {
            consumed.countDown();
            return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        });
        try {
            consumer.start();
            consumer.getDefaultMQPushConsumerImpl().getmQClientFactory().getDefaultMQProducer()
                .send(new Message("warm-up", new byte[1]), 60_000);
            return consumed.await(30, TimeUnit.SECONDS);
        } catch (Exception e) {
            System.err.println(e);
            return false;
        } finally {
            consumer.setAwaitTerminationMillisWhenShutdown(1000);
            consumer.shutdown();
        }
    }

    private static void serve(Properties request) {
        Properties reply = line("done", request.getProperty("id"));
        try {
            switch (request.getProperty("op")) {
                case "producer" -> startProducer(request);
                case "consumer" -> startConsumer(request);
                case "stop" -> stop();
                default -> send(request, reply);
            }
        } catch (Exception e) {
            reply.put("error", e.getCause() == null ? e.toString() : e + ": " + e.getCause());
        }
        write(reply);
    }

    private static void startProducer(Properties request) throws Exception {
        String group = request.getProperty("group");
        TransactionMQProducer producer = new TransactionMQProducer(group);
        MixAll.properties2Object(section(request, "set."), producer);
        if (request.containsKey("topic")) { // The 4.9 client has no such method.
            producer.getClass().getMethod("setTopics", List.class).invoke(producer, List.of(request.get("topic")));
        }
        if (request.containsKey("transactional")) {
            producer.setTransactionListener(new ForwardingListener(group));
        }
        producer.start();
        PRODUCERS.put(group, producer);
    }

    private record ForwardingListener(String group) implements TransactionListener {
        @Override
        public LocalTransactionState executeLocalTransaction(Message message, Object send) {
            Properties question = question("execute", group);
            question.put("send", send);
            return LocalTransactionState.valueOf(ask(question).getProperty("answer"));
        }

        @Override
        public LocalTransactionState checkLocalTransaction(MessageExt message) {
            return LocalTransactionState.valueOf(ask(describe("check", group, List.of(message))).getProperty("answer"));
        }
    }

    private static void startConsumer(Properties request) throws Exception {
        String group = request.getProperty("group");
        DefaultMQPushConsumer consumer = new DefaultMQPushConsumer(group);
        MixAll.properties2Object(section(request, "set."), consumer);
        setEnums(section(request, "set."), consumer);
        consumer.subscribe(request.getProperty("topic"), request.getProperty("tags"));
        if (request.containsKey("set.orderly")) {
            consumer.registerMessageListener(orderlyListener(group));
        } else {
            consumer.registerMessageListener(concurrentListener(group, Integer.parseInt(request.getProperty("set.delayLevelWhenNextConsume", "0"))));
        }
        consumer.start();
        CONSUMERS.add(consumer);
    }

    /** Does what properties2Object leaves out. The enums' packages differ by version. */
    private static void setEnums(Properties settings, Object target) throws Exception {
        for (Method setter : target.getClass().getMethods()) {
            for (String name : settings.stringPropertyNames()) {
                if (setter.getName().equalsIgnoreCase("set" + name) && setter.getParameterTypes()[0].isEnum()) {
                    setter.invoke(target, setter.getParameterTypes()[0].getField(settings.getProperty(name)).get(null));
                }
            }
        }
    }

    private static MessageListenerConcurrently concurrentListener(String group, int delayLevel) {
        return (batch, context) -> {
            context.setDelayLevelWhenNextConsume(delayLevel);
            Properties answer = ask(describe("consume", group, batch));
            context.setAckIndex(Integer.parseInt(answer.getProperty("ackIndex")));
            return ConsumeConcurrentlyStatus.valueOf(answer.getProperty("answer"));
        };
    }

    private static MessageListenerOrderly orderlyListener(String group) {
        return (batch, context) -> {
            Properties answer = ask(describe("consume", group, batch));
            long pause = Long.parseLong(answer.getProperty("suspend"));
            if (pause > 0) {
                context.setSuspendCurrentQueueTimeMillis(pause);
            }
            return switch (answer.getProperty("answer")) {
                case "CONSUME_SUCCESS" -> ConsumeOrderlyStatus.SUCCESS;
                case "RECONSUME_LATER" -> ConsumeOrderlyStatus.SUSPEND_CURRENT_QUEUE_A_MOMENT;
                default -> ConsumeOrderlyStatus.valueOf(answer.getProperty("answer"));
            };
        };
    }

    private static void stop() {
        CONSUMERS.forEach(DefaultMQPushConsumer::shutdown);
        PRODUCERS.values().forEach(TransactionMQProducer::shutdown);
    }

    private static void send(Properties request, Properties reply) throws Exception {
        List<Message> batch = new ArrayList<>();
        while (request.containsKey(batch.size() + ".body")) {
            Properties fields = section(request, batch.size() + ".");
            Message message = new Message(request.getProperty("topic"), fields.getProperty("body").getBytes(UTF_8));
            section(fields, "property.").forEach((name, value) -> MessageAccessor.putProperty(message, (String) name, (String) value));
            batch.add(message);
        }
        TransactionMQProducer producer = PRODUCERS.get(request.getProperty("group"));
        String shard = request.getProperty("shard");
        SendResult result;
        if (request.containsKey("transactional")) {
            TransactionSendResult ended = producer.sendMessageInTransaction(batch.get(0), request.get("send"));
            reply.put("state", ended.getLocalTransactionState().name());
            result = ended;
        } else if (batch.size() > 1) {
            result = shard.isEmpty() ? producer.send(batch)
                : producer.send(batch, BY_HASH.select(producer.fetchPublishMessageQueues(batch.get(0).getTopic()), batch.get(0), shard));
        } else {
            result = sendOne(producer, batch.get(0), shard, request.getProperty("mode"));
        }
        reply.put("status", result == null ? "" : result.getSendStatus().name());
    }

    /** Returns null for a one-way send. */
    private static SendResult sendOne(TransactionMQProducer producer, Message message, String shard, String mode) throws Exception {
        if (mode.isEmpty()) {
            return shard.isEmpty() ? producer.send(message) : producer.send(message, BY_HASH, shard);
        }
        Callback callback = new Callback();
        if (mode.equals("oneway")) {
            callback.complete(null);
            if (shard.isEmpty()) {
                producer.sendOneway(message);
            } else {
                producer.sendOneway(message, BY_HASH, shard);
            }
        } else if (shard.isEmpty()) {
            producer.send(message, callback);
        } else {
            producer.send(message, BY_HASH, shard, callback);
        }
        return callback.get();
    }

    private static final class Callback extends CompletableFuture<SendResult> implements SendCallback {
        @Override
        public void onSuccess(SendResult result) {
            complete(result);
        }

        @Override
        public void onException(Throwable failure) {
            completeExceptionally(failure);
        }
    }

    private static Properties describe(String op, String group, List<MessageExt> batch) {
        Properties question = question(op, group);
        for (int n = 0; n < batch.size(); n++) {
            MessageExt message = batch.get(n);
            question.put(n + ".topic", message.getTopic());
            question.put(n + ".logOffset", message.getCommitLogOffset());
            question.put(n + ".storePort", ((InetSocketAddress) message.getStoreHost()).getPort());
            question.put(n + ".stored", message.getStoreTimestamp());
            question.put(n + ".reconsumeTimes", message.getReconsumeTimes());
        }
        return question;
    }

    private static Properties question(String op, String group) {
        Properties question = line(op, Long.toString(LAST_QUESTION.incrementAndGet()));
        question.put("group", group);
        return question;
    }

    /** Blocks the client's own thread until the parent answers. An answer that is no enum name makes the listener throw. */
    private static Properties ask(Properties question) {
        CompletableFuture<Properties> answer = new CompletableFuture<>();
        QUESTIONS.put(question.getProperty("id"), answer);
        write(question);
        return answer.join();
    }

    private static Properties line(String op, String id) {
        Properties line = new Properties();
        line.put("op", op);
        line.put("id", id);
        return line;
    }

    private static Properties section(Properties line, String prefix) {
        Properties section = new Properties();
        for (String name : line.stringPropertyNames()) {
            if (name.startsWith(prefix)) {
                section.put(name.substring(prefix.length()), line.get(name));
            }
        }
        return section;
    }

    private static Properties parse(String text) {
        Properties line = new Properties();
        for (String pair : text.split("&")) {
            String[] parts = pair.split("=", 2);
            line.put(URLDecoder.decode(parts[0], UTF_8), URLDecoder.decode(parts[1], UTF_8));
        }
        return line;
    }

    private static void write(Properties line) {
        StringJoiner text = new StringJoiner("&");
        line.forEach((name, value) ->
            text.add(URLEncoder.encode(name.toString(), UTF_8) + "=" + URLEncoder.encode(value.toString(), UTF_8)));
        PARENT.println(text);
    }
}
