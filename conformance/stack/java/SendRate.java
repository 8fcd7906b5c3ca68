import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.rocketmq.client.producer.LocalTransactionState;
import org.apache.rocketmq.client.producer.TransactionListener;
import org.apache.rocketmq.client.producer.TransactionMQProducer;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageExt;

/**
 * Prints plain and transactional sends a second, in alternating rounds, so that both meet the same
 * machine. The listener commits at once: the difference is the protocol's alone.
 * Arguments: topic, threads, rounds, milliseconds a round.
 */
public final class SendRate implements TransactionListener {
    private static final int BODY_BYTES = 128;

    private interface Send {
        void run(Message message) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        int threads = Integer.parseInt(args[1]);
        long millis = Long.parseLong(args[3]);
        TransactionMQProducer producer = new TransactionMQProducer("send-rate");
        producer.setNamesrvAddr(System.getProperty("rocketmq.namesrv.addr"));
        producer.setTransactionListener(new SendRate());
        producer.start();
        for (int round = Integer.parseInt(args[2]); round > 0; round--) {
            long plain = rate(args[0], threads, millis, producer::send);
            long transactional = rate(args[0], threads, millis, message -> producer.sendMessageInTransaction(message, null));
            System.out.println(plain + " " + transactional);
        }
        Runtime.getRuntime().halt(0);
    }

    private static long rate(String topic, int threads, long millis, Send send) throws InterruptedException {
        AtomicLong sent = new AtomicLong();
        long end = System.nanoTime() + millis * 1_000_000;
        Runnable loop = () -> {
            while (System.nanoTime() < end) {
                try {
                    send.run(new Message(topic, new byte[BODY_BYTES]));
                    sent.incrementAndGet();
                } catch (Exception refused) {
                    // A busy broker refuses some sends. They don't count.
                }
            }
        };
        for (Thread thread : Stream.generate(() -> new Thread(loop)).limit(threads).peek(Thread::start).toList()) {
            thread.join();
        }
        return sent.get() * 1000 / millis;
    }

    @Override
    public LocalTransactionState executeLocalTransaction(Message message, Object arg) {
        return LocalTransactionState.COMMIT_MESSAGE;
    }

    @Override
    public LocalTransactionState checkLocalTransaction(MessageExt message) {
        return LocalTransactionState.COMMIT_MESSAGE;
    }
}
