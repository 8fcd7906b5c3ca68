package shop.orders;

import static org.apache.rocketmq.client.producer.LocalTransactionState.COMMIT_MESSAGE;
import static org.apache.rocketmq.client.producer.LocalTransactionState.ROLLBACK_MESSAGE;

import org.apache.rocketmq.client.producer.LocalTransactionState;
import org.apache.rocketmq.client.producer.TransactionListener;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageExt;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** The order and the check compete for one row, so they cannot disagree. */
@Component
public class OrderListener implements TransactionListener {
  private final JdbcTemplate jdbc;

  public OrderListener(JdbcTemplate jdbc) {
    this.jdbc = jdbc;
  }

  @Override
  @Transactional
  public LocalTransactionState executeLocalTransaction(Message message, Object unused) {
    jdbc.update("INSERT INTO outcomes VALUES (?, TRUE)", message.getKeys());
    jdbc.update("INSERT INTO orders VALUES (?)", message.getKeys());
    return COMMIT_MESSAGE;
  }

  @Override
  public LocalTransactionState checkLocalTransaction(MessageExt message) {
    jdbc.update("INSERT IGNORE INTO outcomes VALUES (?, FALSE)", message.getKeys());
    String query = "SELECT committed FROM outcomes WHERE id = ?";
    boolean committed = jdbc.queryForObject(query, Boolean.class, message.getKeys());
    return committed ? COMMIT_MESSAGE : ROLLBACK_MESSAGE;
  }
}
